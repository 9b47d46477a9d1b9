import { api } from "../../api/client";
import type { Datastore, StoredDisk, StoredVm } from "../../api/generated/records";
import { ActionButton } from "../../components/Button";
import { Card } from "../../components/Card";
import { ListTable, type ListColumn } from "../../components/ListTable";
import { Notice } from "../../components/Notice";
import { Retake, Taken } from "../../components/Snapshot";
import { hosts } from "../../state/inventory";
import { useSnapshot } from "../../state/snapshot";
import { moment } from "../../text/times";
import { bytes, sum } from "../../text/units";
import { filesPage } from "./Files";
import { registerVm } from "./RegisterVm";

const used = ({ disks }: StoredVm) => sum(disks, (disk) => disk.used_bytes);

function note({ problem, host_id }: StoredVm): string {
  if (problem || !host_id) return problem;
  const host = hosts.value.find(({ id }) => id === host_id);
  return `Its record says that ${host?.name ?? "an unknown host"} has it registered.`;
}

export function Orphans({ datastore }: { datastore: Datastore }) {
  const { id } = datastore;
  const found = useSnapshot((stop) => api.list_orphans({ id }, stop), [id]);
  const vmColumns: ListColumn<StoredVm>[] = [
    {
      title: "Name",
      value: ({ name }) => name,
      cell: (vm) => <bdi title={vm.id}>{vm.name || vm.id}</bdi>,
    },
    { title: "On disk", width: 100, look: "number", value: used, cell: (vm) => bytes(used(vm)) },
    { title: "Note", look: "sentence", cell: note },
    {
      title: "Actions",
      width: 140,
      look: "actions",
      cell: (vm) => <ActionButton small action={registerVm(datastore, vm)} />,
    },
  ];
  const diskColumns: ListColumn<StoredDisk>[] = [
    {
      title: "File",
      look: "sentence",
      value: ({ path }) => path,
      cell: ({ path }) => (
        <a href={filesPage(id, path.replace(/\/?[^/]*$/, ""))}>
          <code>{path}</code>
        </a>
      ),
    },
    {
      title: "On disk",
      width: 100,
      look: "number",
      value: (disk) => disk.used_bytes,
      cell: (disk) => bytes(disk.used_bytes),
    },
    {
      title: "Modified",
      width: 190,
      value: (disk) => disk.modified_at,
      cell: (disk) => moment(disk.modified_at * 1000),
    },
  ];
  const none = <p class="card-body muted">None was found.</p>;
  return (
    <>
      <div class="row">
        <span class="muted">What lies on this datastore, and no known host uses.</span>
        <div class="push row">
          <Retake snapshot={found} />
        </div>
      </div>
      <Taken snapshot={found}>
        {({ vms, disks, unsure_of }) => (
          <>
            {unsure_of.length > 0 && (
              <Notice tone="warning" title="Some of these may be in use">
                There is no current report from {unsure_of.join(", ")}.
              </Notice>
            )}
            <Card title="Unregistered VMs" flush>
              <ListTable
                label="Unregistered VMs"
                rows={vms}
                columns={vmColumns}
                keyOf={({ id }) => id}
                empty={none}
              />
            </Card>
            <Card title="Orphaned disks" flush>
              <ListTable
                label="Orphaned disks"
                rows={disks}
                columns={diskColumns}
                keyOf={({ path }) => path}
                empty={none}
              />
            </Card>
          </>
        )}
      </Taken>
    </>
  );
}
