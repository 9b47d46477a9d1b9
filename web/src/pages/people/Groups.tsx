import { Pencil, Plus, UsersRound } from "lucide-preact";
import { api, readAll } from "../../api/client";
import type { Group } from "../../api/generated/records";
import type { Action } from "../../components/action";
import { textColumn } from "../../components/columns";
import { openDialog } from "../../components/Dialog";
import { Checkbox, LinesField, TextField } from "../../components/Field";
import { FormDialog } from "../../components/Form";
import { Listing } from "../../components/Listing";
import { Loaded } from "../../components/Loaded";
import { removal } from "../../components/removal";
import { among, useValue } from "../../components/value";
import { useReading } from "../../state/reading";
import { useSnapshot } from "../../state/snapshot";
import { itemsOf } from "../../text/lists";
import { grantRole, rolesOf } from "./Grants";

const create: Action = {
  label: "Create group…",
  icon: Plus,
  operation: "create_group",
  run: () => openDialog(<GroupDialog />),
};

const actionsOf = (group: Group): Action[] => [
  grantRole(`group_id ${group.id}`),
  {
    label: "Edit…",
    icon: Pencil,
    operation: "edit_group",
    run: () => openDialog(<GroupDialog group={group} />),
  },
  removal(
    "Delete",
    "group",
    "delete_group",
    () => api.delete_group({ id: group.id }),
    `The members of ${group.name} lose the roles that it is granted.`,
  ),
];

export function Groups() {
  const reading = useReading(async () => {
    const [groups, grants] = await Promise.all([
      readAll(api.list_groups),
      readAll(api.list_grants),
    ]);
    return groups.map((group) => ({ ...group, roles: rolesOf(grants, [group.id]) }));
  }, []);
  return (
    <Listing<Group & { roles: string }>
      title="Groups"
      icon={UsersRound}
      advice="Create one to give many users a role at once, or to map a directory's group to a role."
      reading={reading}
      columns={[
        textColumn("Name", ({ name }) => name, 180),
        textColumn("Members", ({ members }) => members.map(({ name }) => name).join(", ")),
        textColumn("External groups", ({ external_groups }) => external_groups.join("; ")),
        textColumn("Roles", ({ roles }) => roles),
      ]}
      create={create}
      nameOf={({ name }) => name}
      actionsOf={actionsOf}
    />
  );
}

function GroupDialog({ group }: { group?: Group }) {
  const users = useSnapshot(() => readAll(api.list_users), []);
  const name = useValue(group?.name ?? "");
  const external = useValue(group?.external_groups.join("\n") ?? "");
  const members = useValue(group?.members.flatMap(({ id, mapped }) => (mapped ? [] : id)) ?? []);
  const isMapped = (id: string) => group?.members.some((each) => each.id === id && each.mapped);

  function submit() {
    const fields = {
      name: name.value.trim(),
      member_ids: members.value,
      external_groups: itemsOf(external.value, "\n"),
    };
    return group
      ? api.edit_group({ id: group.id, revision: group.revision, ...fields })
      : api.create_group(fields);
  }

  return (
    <FormDialog
      title={group ? "Edit group" : "Create group"}
      verb={group ? "Save" : "Create"}
      operation={group ? "edit_group" : "create_group"}
      onSubmit={submit}
    >
      <TextField name="name" label="Name" {...name} />
      <LinesField
        name="external_groups"
        label="External groups"
        hint="One a line, as the directory or the provider names them. Their members join as they sign in."
        {...external}
      />
      <h3>Members</h3>
      <Loaded reading={users}>
        {(all) => (
          <div class="stack" role="group" aria-label="Members">
            {all.map(({ id, name }) => (
              <Checkbox
                key={id}
                label={name}
                hint={isMapped(id) ? "A member anyway, through an external group." : undefined}
                {...among(members, id)}
              />
            ))}
          </div>
        )}
      </Loaded>
    </FormDialog>
  );
}
