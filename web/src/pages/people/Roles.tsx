import { Pencil, Plus, ShieldCheck } from "lucide-preact";
import { api, readAll } from "../../api/client";
import type { AccessRole } from "../../api/generated/records";
import type { Action } from "../../components/action";
import { textColumn } from "../../components/columns";
import { openDialog } from "../../components/Dialog";
import { TextField } from "../../components/Field";
import { FormDialog } from "../../components/Form";
import { Listing } from "../../components/Listing";
import { removal } from "../../components/removal";
import { useValue } from "../../components/value";
import { READ } from "../../state/permission";
import { useReading } from "../../state/reading";
import { CapabilityFields } from "./fields";

const create: Action = {
  label: "Create role…",
  icon: Plus,
  operation: "create_role",
  run: () => openDialog(<RoleDialog />),
};

function actionsOf(role: AccessRole): Action[] {
  const blocked = role.built_in && "It is built in.";
  const remove = () => api.delete_role({ id: role.id });
  return [
    {
      label: "Edit…",
      icon: Pencil,
      operation: "edit_role",
      blocked,
      run: () => openDialog(<RoleDialog role={role} />),
    },
    removal(
      "Delete",
      "role",
      "delete_role",
      remove,
      `${role.name} is deleted, unless it is granted.`,
      { blocked },
    ),
  ];
}

export function Roles() {
  return (
    <Listing<AccessRole>
      title="Roles"
      icon={ShieldCheck}
      reading={useReading(() => readAll(api.list_roles), [])}
      columns={[
        textColumn("Name", ({ name }) => name, 180),
        textColumn("Kind", ({ built_in }) => (built_in ? "Built in" : "Custom"), 100),
        textColumn("Capabilities", ({ capabilities }) => capabilities.join(", ")),
      ]}
      create={create}
      nameOf={({ name }) => name}
      actionsOf={actionsOf}
    />
  );
}

function RoleDialog({ role }: { role?: AccessRole }) {
  const name = useValue(role?.name ?? "");
  const capabilities = useValue(role?.capabilities ?? []);

  function submit() {
    const fields = { name: name.value.trim(), capabilities: capabilities.value };
    return role
      ? api.edit_role({ id: role.id, revision: role.revision, ...fields })
      : api.create_role(fields);
  }

  return (
    <FormDialog
      title={role ? "Edit role" : "Create role"}
      verb={role ? "Save" : "Create"}
      operation={role ? "edit_role" : "create_role"}
      onSubmit={submit}
    >
      <TextField
        name="name"
        label="Name"
        hint="Every role can see what it is granted on."
        {...name}
      />
      <CapabilityFields
        offer={(each) => !each.admins_only && each.name !== READ}
        {...capabilities}
      />
    </FormDialog>
  );
}
