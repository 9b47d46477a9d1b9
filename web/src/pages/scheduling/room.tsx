import type { HostRoom, WouldStayDown } from "../../api/generated/records";
import { ListTable, type ListColumn } from "../../components/ListTable";
import { Meter, share } from "../../components/Meter";
import { ObjectLink } from "../../components/ObjectLink";
import { Sentences } from "../../components/Sentences";
import { Badge, Status, type State } from "../../components/Status";
import { capitalised, mib } from "../../text/units";
import { NO_MEMBERS } from "../clusters/members";

type Affected = Omit<WouldStayDown, "cause" | "reasons">;

const CAUSES: Record<WouldStayDown["cause"], State> = {
  "no-fit": { label: "Does not fit", tone: "bad" },
  tied: { label: "Tied to its host", tone: "warning" },
  unprotected: { label: "Not protected", tone: "neutral" },
};

const STATES: Record<HostRoom["state"], State> = {
  open: { label: "Available", tone: "good" },
  lost: { label: "Assumed lost", tone: "neutral" },
  silent: { label: "Not reporting", tone: "warning" },
  maintenance: { label: "Maintenance", tone: "neutral" },
  quarantined: { label: "Quarantined", tone: "bad" },
  witness: { label: "Witness", tone: "neutral" },
};

export const AFFECTED_COLUMNS: ListColumn<Affected>[] = [
  {
    title: "VM",
    width: 150,
    value: ({ name }) => name,
    cell: (vm) => <ObjectLink kind="vm" {...vm} />,
  },
  { title: "Priority", width: 80, cell: ({ priority }) => capitalised(priority) },
  {
    title: "Memory",
    width: 92,
    look: "number",
    value: ({ memory_mib }) => memory_mib,
    cell: ({ memory_mib }) => mib(memory_mib),
  },
  {
    title: "Host",
    width: 160,
    value: ({ host }) => host,
    cell: ({ host, host_id }) => <ObjectLink kind="host" id={host_id} name={host} />,
  },
];

const DOWN_COLUMNS: ListColumn<WouldStayDown>[] = [
  ...AFFECTED_COLUMNS,
  {
    title: "Cause",
    width: 145,
    value: ({ cause }) => CAUSES[cause].label,
    cell: ({ cause }) => <Badge tone={CAUSES[cause].tone}>{CAUSES[cause].label}</Badge>,
  },
  { title: "Why", look: "sentence", cell: ({ reasons }) => <Sentences of={reasons} /> },
];

export function StayingDown({ label, vms }: { label: string; vms: WouldStayDown[] }) {
  return (
    <ListTable
      label={label}
      rows={vms}
      columns={DOWN_COLUMNS}
      keyOf={({ id }) => id}
      presorted
      empty={null}
    />
  );
}

const taken = ({ state, running_mib, arriving_mib }: HostRoom) =>
  state === "silent" ? null : state === "lost" ? 0 : running_mib + arriving_mib;

function Taking({ room }: { room: HostRoom }) {
  const used = taken(room);
  if (room.state === "lost") return null;
  return (
    <Meter
      label="Memory for VMs"
      percent={used === null ? null : share(used, room.memory_mib)}
      text={`${mib(used ?? 0)} of ${mib(room.memory_mib)}`}
    />
  );
}

const sized = (title: string, size: "protected_mib" | "arriving_mib"): ListColumn<HostRoom> => ({
  title,
  width: 110,
  look: "number",
  value: (room) => room[size],
  cell: (room) => (room[size] ? mib(room[size]) : "None"),
});

const ROOM_COLUMNS: ListColumn<HostRoom>[] = [
  {
    title: "Host",
    width: 170,
    value: ({ name }) => name,
    cell: (room) => <ObjectLink kind="host" {...room} />,
  },
  { title: "State", width: 200, cell: ({ state }) => <Status {...STATES[state]} /> },
  {
    title: "Memory for VMs",
    value: (room) => taken(room) ?? -1,
    cell: (room) => <Taking room={room} />,
  },
];

/** A forecast's meters include what would arrive. */
export function Room({ hosts, forecast }: { hosts: HostRoom[]; forecast?: boolean }) {
  const last = forecast ? sized("Arriving", "arriving_mib") : sized("Protected", "protected_mib");
  return (
    <ListTable
      label="Room on the hosts"
      rows={hosts}
      columns={[...ROOM_COLUMNS, last]}
      keyOf={({ id }) => id}
      isStale={({ state }) => state === "silent"}
      empty={NO_MEMBERS}
    />
  );
}
