import { KeyRound, Plus, UserRound, UserRoundCheck, UserRoundX } from "lucide-preact";
import { api, readAll, session } from "../../api/client";
import type { Person } from "../../api/generated/records";
import type { Action } from "../../components/action";
import { textColumn } from "../../components/columns";
import { openDialog } from "../../components/Dialog";
import { TextField } from "../../components/Field";
import { FormDialog } from "../../components/Form";
import { Listing } from "../../components/Listing";
import { removal } from "../../components/removal";
import { Status } from "../../components/Status";
import { useValue } from "../../components/value";
import { useReading } from "../../state/reading";
import { useNewPassword } from "../access/newPassword";
import { grantRole, rolesOf } from "./Grants";

const SOURCES = { local: "Local", ldap: "Directory", oidc: "Single sign-on" };

const create: Action = {
  label: "Create user…",
  icon: Plus,
  operation: "create_user",
  run: () => openDialog(<CreateUser />),
};

function actionsOf(user: Person): Action[] {
  const { id, name, disabled, source } = user;
  const own = name === session.value?.username;
  return [
    grantRole(`user_id ${id}`),
    {
      label: "Reset password…",
      icon: KeyRound,
      operation: "edit_user",
      blocked: own
        ? "Change your own on the Account page."
        : source !== "local" && "It is not kept here.",
      run: () => openDialog(<ResetPassword {...user} />),
    },
    disabled
      ? {
          label: "Enable",
          icon: UserRoundCheck,
          operation: "edit_user",
          run: () => api.edit_user({ id, disabled: false }),
        }
      : removal(
          "Disable",
          "user",
          "edit_user",
          () => api.edit_user({ id, disabled: true }),
          `${name} is signed out, and their password and tokens are refused until you enable them.`,
          { icon: UserRoundX },
        ),
    removal(
      "Delete",
      "user",
      "delete_user",
      () => api.delete_user({ id }),
      `${name} is deleted, with their grants, sessions and tokens.` +
        (source === "local" ? "" : " They can still sign in if a group of theirs has a role."),
    ),
  ];
}

export function Users() {
  const reading = useReading(async () => {
    const [users, groups, grants] = await Promise.all([
      readAll(api.list_users),
      readAll(api.list_groups),
      readAll(api.list_grants),
    ]);
    return users.map((user) => {
      const theirs = groups.filter(({ name }) => user.groups.includes(name)).map(({ id }) => id);
      return { ...user, roles: rolesOf(grants, [user.id, ...theirs]) };
    });
  }, []);
  return (
    <Listing<Person & { roles: string }>
      title="Users"
      icon={UserRound}
      reading={reading}
      columns={[
        textColumn("Name", ({ name }) => name, 180),
        {
          title: "State",
          width: 110,
          cell: ({ disabled }) =>
            disabled ? (
              <Status label="Disabled" tone="neutral" />
            ) : (
              <Status label="Enabled" tone="good" />
            ),
        },
        textColumn("Source", ({ source }) => SOURCES[source], 120),
        textColumn("Groups", ({ groups }) => groups.join(", ")),
        textColumn("Roles", ({ roles }) => roles),
      ]}
      create={create}
      nameOf={({ name }) => name}
      actionsOf={actionsOf}
    />
  );
}

function CreateUser() {
  const name = useValue("");
  const password = useNewPassword("password", "Password");
  const submit = async () =>
    api.create_user({ name: name.value.trim(), password: password.confirmed() });
  return (
    <FormDialog title="Create user" verb="Create" operation="create_user" onSubmit={submit}>
      <TextField name="name" label="Name" hint="They see nothing until granted a role." {...name} />
      {password.fields}
    </FormDialog>
  );
}

function ResetPassword({ id, name }: Person) {
  const password = useNewPassword("password");
  const submit = async () => api.edit_user({ id, password: password.confirmed() });
  return (
    <FormDialog title="Reset password" verb="Reset" operation="edit_user" danger onSubmit={submit}>
      <p>
        <strong>{name}</strong> is signed out, and their API tokens are revoked.
      </p>
      {password.fields}
    </FormDialog>
  );
}
