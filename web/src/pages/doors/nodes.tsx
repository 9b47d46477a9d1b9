import { DoorClosed, DoorOpen } from "lucide-preact";
import { useState } from "preact/hooks";
import { api } from "../../api/client";
import type { NodeDoor } from "../../api/generated/records";
import type { Action } from "../../components/action";
import { ActionButton } from "../../components/Button";
import { Card } from "../../components/Card";
import { actionsColumn } from "../../components/columns";
import { openDialog } from "../../components/Dialog";
import { byName, SelectField, TextField } from "../../components/Field";
import { FormDialog } from "../../components/Form";
import { ListTable, type ListColumn } from "../../components/ListTable";
import { removal } from "../../components/removal";
import { Observed, UNKNOWN, type State } from "../../components/Status";
import { hosts } from "../../state/inventory";
import { count } from "../../text/units";
import { certified } from "./shared";

const STATES: Record<NodeDoor["state"], State> = {
  open: { label: "Open", tone: "good" },
  closing: { label: "Closing", tone: "busy" },
  unknown: UNKNOWN,
};

function OpenDoor() {
  const [id, setId] = useState(hosts.value[0]?.id ?? "");
  const [name, setName] = useState("");
  const [address, setAddress] = useState("");
  const choices = hosts.value.map(byName);
  return (
    <FormDialog
      title="Open a node door"
      verb="Open"
      operation="open_node_door"
      onSubmit={() => api.open_node_door({ id, name, address: address.trim() || null })}
    >
      <p>The host gets a certificate, and answers joined estates' nodes on port 8443.</p>
      <SelectField name="id" label="Host" choices={choices} value={id} onChange={setId} />
      <TextField
        name="name"
        label="Name"
        hint="In one of the zones. Its address records are replaced."
        value={name}
        onChange={setName}
      />
      <TextField
        name="address"
        label="IP address"
        placeholder="The one it was paired at"
        optional
        value={address}
        onChange={setAddress}
      />
    </FormDialog>
  );
}

const close = ({ id, host, name }: NodeDoor) =>
  removal(
    "Close the door",
    "",
    "close_node_door",
    () => api.close_node_door({ id }),
    `The name ${name} and its key are erased. Other estates then reach ${host} by the mesh alone.`,
    { icon: DoorClosed },
  );

const COLUMNS: ListColumn<NodeDoor>[] = [
  { title: "Host", cell: (door) => door.host, value: (door) => door.host },
  { title: "Name", width: 220, cell: (door) => door.name },
  { title: "Address", cell: (door) => door.address },
  { title: "State", cell: (door) => <Observed state={STATES[door.state]} /> },
  { title: "Admits", look: "number", cell: (door) => count(door.admits, "node") },
  { title: "Certified until", width: 190, cell: (door) => certified(door.valid_until) },
];
const PROBLEM: ListColumn<NodeDoor> = {
  title: "Problem",
  width: 260,
  look: "sentence",
  cell: (door) => door.problem,
};

export function NodeDoors({ doors }: { doors: NodeDoor[] }) {
  const open: Action = {
    label: "Open a door…",
    icon: DoorOpen,
    operation: "open_node_door",
    blocked: hosts.value.length === 0 && "No host is paired.",
    run: () => openDialog(<OpenDoor />),
  };
  const actions = actionsColumn<NodeDoor>(
    (door) => door.host,
    (door) => [close(door)],
  );
  return (
    <Card title="Node doors" flush aside={<ActionButton small action={open} />}>
      <ListTable
        label="Node doors"
        rows={doors}
        keyOf={(door) => door.id}
        columns={[...COLUMNS, ...(doors.some((door) => door.problem) ? [PROBLEM] : []), actions]}
        empty={
          <p class="card-body muted">
            With a door, joined estates can power a host's VMs when the mesh does not connect.
          </p>
        }
      />
    </Card>
  );
}
