import type { HciHost } from "../../api/generated/records";
import { ActionButton } from "../../components/Button";
import { Card, Facts } from "../../components/Card";
import { actionsColumn } from "../../components/columns";
import { ListTable, type ListColumn } from "../../components/ListTable";
import { Observed, Status } from "../../components/Status";
import { mib } from "../../text/units";
import { memberColumn } from "../clusters/members";
import { decommission } from "./actions";
import { addDisks, addHciHost } from "./adding";
import { HOST_STATES, voteState, type Props } from "./state";

const COLUMNS: ListColumn<HciHost>[] = [
  memberColumn(),
  {
    title: "State",
    look: "sentence",
    value: ({ state }) => state,
    cell: ({ state, fenced }) => (
      <div class="badges">
        <Observed state={HOST_STATES[state]} />
        {fenced && <Status label="Fenced" tone="warning" />}
      </div>
    ),
  },
  {
    title: "Vote",
    cell: ({ votes, in_quorum }) =>
      votes ? <Observed state={voteState(in_quorum)} /> : <span class="muted">None</span>,
  },
  { title: "Address", width: 120, value: (h) => h.address, cell: (h) => h.address },
  {
    title: "Disks working",
    width: 115,
    look: "number",
    cell: ({ state, disks, disks_working }) =>
      disks === 0
        ? "It has none"
        : state === "unknown"
          ? "Unknown"
          : `${disks_working} of ${disks}`,
  },
  {
    title: "Reserved",
    width: 90,
    look: "number",
    cell: (host) => (host.reserved_memory_mib === null ? "Unknown" : mib(host.reserved_memory_mib)),
  },
];

export function Hosts({ hci }: Props) {
  const actions: ListColumn<HciHost> = actionsColumn(
    (host) => host.host,
    (host) => [addDisks(hci, host), decommission(hci, host)],
  );
  return (
    <>
      <Card title="Hosts" aside={<ActionButton small action={addHciHost(hci)} />} flush>
        <ListTable
          label="Pooled hosts"
          rows={hci.hosts}
          columns={[...COLUMNS, actions]}
          keyOf={({ host_id }) => host_id}
          empty={null}
        />
      </Card>
      {hci.witness && (
        <Card title="Witness">
          <Facts
            facts={{
              Vote: <Observed state={voteState(hci.witness.in_quorum)} />,
              Address: hci.witness.address,
              Role: "The controller breaks ties. It holds no data.",
            }}
          />
        </Card>
      )}
      <p class="muted">
        The pool works while more than half of its votes are heard. They are placed automatically.
        {hci.hosts.some(({ fenced }) => fenced) &&
          " A fenced host is refused by the pool after a failover, until it is known to run none of those VMs."}
      </p>
    </>
  );
}
