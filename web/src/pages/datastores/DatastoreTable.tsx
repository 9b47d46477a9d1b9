import { Database } from "lucide-preact";
import type { Datastore, Host } from "../../api/generated/records";
import { ActionButton } from "../../components/Button";
import { Card } from "../../components/Card";
import { actionsColumn } from "../../components/columns";
import { Empty } from "../../components/Empty";
import { ListTable, type ListColumn } from "../../components/ListTable";
import { Loaded } from "../../components/Loaded";
import { Meter, percentage, share } from "../../components/Meter";
import { ObjectLink } from "../../components/ObjectLink";
import { Status } from "../../components/Status";
import { inventory } from "../../state/inventory";
import { count, mib } from "../../text/units";
import { addDatastore, removeDatastore, renameDatastore, uploadImage } from "./actions";
import { datastoreState, fullName, isReady, KINDS, spaceOf } from "./state";

function percentUsed(datastore: Datastore): number | null {
  const space = spaceOf(datastore);
  return space && share(space.capacity_mib - space.free_mib, space.capacity_mib);
}

function sizeColumn(title: string, field: "free_mib" | "capacity_mib"): ListColumn<Datastore> {
  const size = (datastore: Datastore) => spaceOf(datastore)?.[field];
  return {
    title,
    width: 88,
    look: "number",
    value: (datastore) => size(datastore) ?? -1,
    cell: (datastore) => (size(datastore) === undefined ? "–" : mib(size(datastore)!)),
  };
}

const COLUMNS: ListColumn<Datastore>[] = [
  {
    title: "Name",
    value: fullName,
    cell: (store) => <ObjectLink kind="datastore" id={store.id} name={store.name} />,
  },
  {
    title: "State",
    width: 216,
    value: (store) => datastoreState(store).label,
    cell: (store) => <Status {...datastoreState(store)} />,
  },
  { title: "Kind", width: 124, value: ({ kind }) => KINDS[kind], cell: ({ kind }) => KINDS[kind] },
  {
    title: "Hosts",
    value: ({ mounts }) => mounts.length,
    cell: ({ mounts: [first, ...others] }) =>
      first && others.length === 0 ? (
        <ObjectLink kind="host" id={first.host_id} name={first.host} />
      ) : (
        count(others.length + (first ? 1 : 0), "host")
      ),
  },
  {
    title: "Used",
    value: (store) => percentUsed(store) ?? -1,
    cell: (store) => (
      <Meter
        label="Used"
        percent={percentUsed(store)}
        text={percentage(percentUsed(store)) ?? ""}
      />
    ),
  },
  sizeColumn("Free", "free_mib"),
  sizeColumn("Capacity", "capacity_mib"),
];

/** The datastores of one host, each with only that host's view of it. */
function seenFrom(host: Host, all: Datastore[]): Datastore[] {
  return all.flatMap((datastore) => {
    const mount = datastore.mounts.find(({ host_id }) => host_id === host.id);
    return mount ? [{ ...datastore, mounts: [mount], stale: !isReady(mount) }] : [];
  });
}

export function DatastoreTable({ host, title }: { host?: Host; title?: string }) {
  const actions: ListColumn<Datastore> = actionsColumn(fullName, (store) => [
    uploadImage(store),
    renameDatastore(store),
    removeDatastore(store, host && store.mounts[0]),
  ]);
  const empty = (
    <Empty
      icon={Database}
      title="No datastores"
      action={<ActionButton tone="primary" action={addDatastore(host)} />}
    >
      A datastore is a directory, a disk or an NFS export that holds VMs' disks, and the images that
      they are made from. {addDatastore(host).blocked}
    </Empty>
  );
  return (
    <Card title={title} flush>
      <Loaded reading={inventory.value}>
        {({ datastores }) => (
          <ListTable
            label="Datastores"
            rows={host ? seenFrom(host, datastores) : datastores}
            columns={[...COLUMNS.filter((column) => !host || column.title !== "Hosts"), actions]}
            keyOf={({ id }) => id}
            isStale={({ stale }) => stale}
            filter={title ? undefined : "Filter datastores"}
            tools={host && <ActionButton action={addDatastore(host)} />}
            empty={empty}
          />
        )}
      </Loaded>
    </Card>
  );
}
