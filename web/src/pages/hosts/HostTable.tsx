import { Server } from "lucide-preact";
import type { Host } from "../../api/generated/records";
import { standalone } from "../../api/role";
import { ActionButton } from "../../components/Button";
import { Empty } from "../../components/Empty";
import { ListTable, type ListColumn } from "../../components/ListTable";
import { Menu } from "../../components/Menu";
import { Meter, percentage, share } from "../../components/Meter";
import { ObjectLink } from "../../components/ObjectLink";
import { Age } from "../../components/staleness";
import { providersOf, type Owned } from "../../state/fleet";
import { ESTATE_COLUMN } from "../fleet/gaps";
import { addHost, hostActions } from "./actions";
import { HostStates } from "./HostStates";
import { hostState, loadOf } from "./state";

function loadColumn(title: string, percent: (host: Host) => number | null): ListColumn<Host> {
  return {
    title,
    width: 96,
    value: (host) => percent(host) ?? -1,
    cell: (host) => (
      <Meter label={title} percent={percent(host)} text={percentage(percent(host)) ?? ""} />
    ),
  };
}

/** The first column orders the table, so where there is more than one provider they group it. */
const COLUMNS: ListColumn<Owned<Host>>[] = [
  {
    title: "Provider",
    width: 110,
    value: ({ provider }) => provider,
    cell: ({ provider }) =>
      provider ? <bdi title={provider}>{provider}</bdi> : <span class="muted">None</span>,
  },
  {
    title: "Name",
    width: 168,
    value: ({ name }) => name,
    cell: (host) => <ObjectLink kind="host" {...host} />,
  },
  { ...ESTATE_COLUMN, value: ({ estate }) => estate ?? "" },
  {
    title: "State",
    width: 160,
    look: "sentence",
    value: (host) => hostState(host).label,
    cell: (host) => (
      <HostStates host={host}>
        {host.stale && (
          <small class="truncate">
            <Age seconds={host.age_s} />
          </small>
        )}
      </HostStates>
    ),
  },
  {
    title: "Cluster",
    width: 110,
    value: ({ cluster }) => cluster ?? "",
    cell: ({ cluster, cluster_id }) =>
      cluster ? (
        <ObjectLink kind="cluster" id={cluster_id} name={cluster} />
      ) : (
        <span class="muted">None</span>
      ),
  },
  { title: "Address", width: 112, value: ({ address }) => address, cell: ({ address }) => address },
  loadColumn("CPU", (host) => loadOf(host)?.cpu_percent ?? null),
  loadColumn("Memory", (host) => {
    const load = loadOf(host);
    return load && share(load.memory_used_mib, host.facts.memory_mib);
  }),
  {
    title: "VMs running",
    width: 112,
    look: "number",
    value: (host) => host.running_vm_count,
    cell: (host) => `${host.stale ? "?" : host.running_vm_count} of ${host.vm_count}`,
  },
  {
    title: "Actions",
    width: 52,
    look: "actions",
    cell: (host) =>
      !host.far && (
        <Menu look="dots" label={`Actions for ${host.name}`} actions={hostActions(host)} />
      ),
  },
];

interface Props {
  hosts: Owned<Host>[];
  clusterId?: string;
  filter?: boolean;
}

export function HostTable({ hosts, clusterId, filter }: Props) {
  const empty = (
    <Empty
      icon={Server}
      title="No hosts yet"
      action={<ActionButton tone="primary" action={addHost(clusterId)} />}
    >
      {clusterId
        ? "Choose its members from the hosts that you have, or add a new one."
        : "A host runs the VMs. To add one, you need its address and its admin password."}
    </Empty>
  );
  const grouped = providersOf(hosts).length > 0;
  const merged = hosts.some(({ far }) => far);
  const leftOut = [
    ...(standalone.value ? ["Cluster", "Address", "Actions"] : []),
    clusterId && "Cluster",
    !grouped && "Provider",
    !merged && "Estate",
    // Each of those two takes another's room.
    (grouped || merged) && "Address",
    grouped && merged && "Cluster",
  ];
  return (
    <ListTable
      key={grouped}
      label="Hosts"
      rows={hosts}
      columns={COLUMNS.filter(({ title }) => !leftOut.includes(title))}
      keyOf={({ id }) => id}
      isStale={({ stale }) => stale}
      filter={filter ? "Filter hosts" : undefined}
      empty={empty}
    />
  );
}
