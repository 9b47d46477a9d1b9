import { BadgeCheck } from "lucide-preact";
import { api, readAll } from "../../api/client";
import type { Grant } from "../../api/generated/records";
import type { Action } from "../../components/action";
import { textColumn } from "../../components/columns";
import { openDialog } from "../../components/Dialog";
import { byName, SelectField } from "../../components/Field";
import { FormDialog } from "../../components/Form";
import { Listing } from "../../components/Listing";
import { Loaded } from "../../components/Loaded";
import { removal } from "../../components/removal";
import { useValue } from "../../components/value";
import { useReading } from "../../state/reading";
import { useSnapshot } from "../../state/snapshot";
import { ScopeFields, scopeName, scopeRequest, WHOLE_FLEET } from "./fields";

const described = (grant: Grant) =>
  `${grant.role} on ${scopeName(grant).replace(/^./, (first) => first.toLowerCase())}`;

/** Those of some users and groups, in words. */
export const rolesOf = (grants: Grant[], holders: string[]) =>
  grants
    .filter(({ user_id, group_id }) => holders.includes(user_id ?? group_id!))
    .map(described)
    .join("; ") || "None";

/** `holder` is the request's field and its id, with a space between. */
export const grantRole = (holder = ""): Action => ({
  label: "Grant role…",
  icon: BadgeCheck,
  operation: "create_grant",
  run: () => openDialog(<GrantRole first={holder} />),
});

export function Grants() {
  return (
    <Listing<Grant>
      title="Grants"
      icon={BadgeCheck}
      advice="Grant a role to a user or a group."
      reading={useReading(() => readAll(api.list_grants), [])}
      columns={[
        textColumn("Who", ({ holder }) => holder),
        textColumn("Kind", ({ group_id }) => (group_id ? "Group" : "User"), 100),
        textColumn("Role", ({ role }) => role),
        textColumn("On", scopeName),
      ]}
      create={grantRole()}
      nameOf={(grant) => `${grant.holder}, ${described(grant)}`}
      actionsOf={(grant) => [
        removal(
          "Withdraw",
          "grant",
          "delete_grant",
          () => api.delete_grant({ id: grant.id }),
          `${grant.holder} loses ${described(grant)}. Consoles that needed it are closed.`,
        ),
      ]}
    />
  );
}

function GrantRole({ first }: { first: string }) {
  const known = useSnapshot(
    () => Promise.all([readAll(api.list_users), readAll(api.list_groups), readAll(api.list_roles)]),
    [],
  );
  const holder = useValue(first);
  const role = useValue("");
  const scope = useValue(WHOLE_FLEET);
  const choose = { value: "", label: "Choose…" };

  function submit() {
    const [field, id] = holder.value.split(" ");
    return api.create_grant({ [field!]: id, role_id: role.value, ...scopeRequest(scope.value) });
  }

  return (
    <FormDialog
      title="Grant role"
      verb="Grant"
      operation="create_grant"
      blocked={!(holder.value && role.value) && "Choose who, and a role."}
      onSubmit={submit}
    >
      <Loaded reading={known}>
        {([users, groups, roles]) => (
          <div class="field-row">
            <SelectField
              name="user_id"
              label="Who"
              choices={[
                choose,
                ...groups.map(({ id, name }) => ({
                  value: `group_id ${id}`,
                  label: `${name} (group)`,
                })),
                ...users.map(({ id, name }) => ({ value: `user_id ${id}`, label: name })),
              ]}
              {...holder}
            />
            <SelectField
              name="role_id"
              label="Role"
              choices={[choose, ...roles.map(byName)]}
              {...role}
            />
          </div>
        )}
      </Loaded>
      <ScopeFields {...scope} />
    </FormDialog>
  );
}
