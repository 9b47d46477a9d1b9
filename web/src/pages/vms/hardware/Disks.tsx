import { Link2, Maximize2, Plus, Trash2, Unlink } from "lucide-preact";
import type { Disk, Vm } from "../../../api/generated/records";
import type { Action } from "../../../components/action";
import { ActionButton } from "../../../components/Button";
import { Card } from "../../../components/Card";
import { actionsColumn } from "../../../components/columns";
import { SizeField, sizeInMib, sizeOf } from "../../../components/Field";
import { ObjectLink } from "../../../components/ObjectLink";
import { Badge } from "../../../components/Status";
import { Table, type Column } from "../../../components/Table";
import { useValue } from "../../../components/value";
import { datastores } from "../../../state/inventory";
import { mib } from "../../../text/units";
import { atOwner, ChangeDialog, hardwareAction, planned, whyFixed } from "./ChangeDialog";
import { DiskFields, diskRequest, FRESH_DISK } from "./DiskFields";
import { switchDevices } from "./machineActions";
import { NONE, Pending, withPending, type Row } from "./rows";

type Props = { vm: Vm; disk: Disk };
type DiskRow = Row<Disk> & { detached?: boolean };

const sizeText = ({ capacity_mib }: Disk) =>
  capacity_mib === null ? "Unknown" : mib(capacity_mib);

function DiskDatastore({ disk }: { disk: Disk }) {
  const datastore = datastores.value.find(({ id }) => id === disk.datastore_id);
  if (datastore) return <ObjectLink kind="datastore" id={datastore.id} name={datastore.name} />;
  return <span class="muted">{disk.datastore_id ? "Unknown" : "None"}</span>;
}

export const DISK_COLUMNS: Column<Disk>[] = [
  { title: "Device", width: 80, cell: ({ device }) => <code>{device}</code> },
  { title: "Size", width: 100, look: "number", cell: sizeText },
  { title: "Bus", width: 70, cell: ({ bus }) => bus },
  { title: "Datastore", width: 140, cell: (disk) => <DiskDatastore disk={disk} /> },
  { title: "File", look: "sentence", cell: ({ path }) => <code class="muted">{path}</code> },
];

function actionsOf(vm: Vm, disk: DiskRow): Action[] {
  const { device } = disk;
  const why = whyFixed(vm) || (!disk.own && "The disk lies outside the VM's folder.");
  const attach = (
    <ChangeDialog vm={vm} title="Attach disk" verb="Attach" change={{ attach_disks: [device] }}>
      <p>
        The guest gets <strong>{device}</strong> back, with its data.
      </p>
    </ChangeDialog>
  );
  const detach = (
    <ChangeDialog vm={vm} title="Detach disk" verb="Detach" change={{ detach_disks: [device] }}>
      <p>
        Unmount <strong>{device}</strong> in the guest first. It keeps its data, and can be attached
        again.
      </p>
    </ChangeDialog>
  );
  const erase = (
    <ChangeDialog vm={vm} title="Erase disk" verb="Erase" danger change={{ erase_disks: [device] }}>
      <p>
        The disk <strong>{device}</strong> ({sizeText(disk)}) and everything on it will be deleted
        for good.
      </p>
    </ChangeDialog>
  );
  if (disk.detached || disk.pending === "detach") {
    return [
      atOwner(vm, { ...hardwareAction(vm, "Attach…", Link2, attach), blocked: why }),
      {
        ...hardwareAction(vm, "Erase…", Trash2, erase),
        danger: true,
        blocked: why || (!disk.detached && "The running guest still has it."),
      },
    ];
  }
  const first = device === planned(vm).disks[0]?.device;
  return [
    { ...hardwareAction(vm, "Grow…", Maximize2, <Grow vm={vm} disk={disk} />), blocked: why },
    {
      ...hardwareAction(vm, "Detach…", Unlink, detach),
      blocked: why || (first && "The first disk cannot be detached."),
    },
  ];
}

export function Disks({ vm }: { vm: Vm }) {
  const next = planned(vm);
  const attached = withPending(vm.disks, next.disks, ({ device }) => device);
  const detached = next.detached_disks
    .filter(({ device }) => !attached.some((disk) => disk.device === device))
    .map((disk) => ({ ...disk, detached: true }));
  const columns: Column<DiskRow>[] = [
    ...DISK_COLUMNS,
    {
      title: "Note",
      width: 150,
      cell: (disk) =>
        disk.detached ? <Badge tone="neutral">Detached</Badge> : <Pending {...disk} />,
    },
    actionsColumn(
      (disk) => disk.device,
      (disk) => actionsOf(vm, disk),
    ),
  ];
  const add = hardwareAction(vm, "Add disk…", Plus, <AddDisk vm={vm} />);
  return (
    <Card
      title="Disks"
      aside={
        <div class="row">
          <ActionButton small action={switchDevices(vm)} />
          <ActionButton small action={add} />
        </div>
      }
      flush
    >
      <Table
        label="Disks"
        rows={[...attached, ...detached]}
        columns={columns}
        keyOf={({ device }) => device}
        empty={NONE}
      />
    </Card>
  );
}

function AddDisk({ vm }: { vm: Vm }) {
  const disk = useValue(FRESH_DISK);
  return (
    <ChangeDialog
      vm={vm}
      title="Add a blank disk"
      verb="Add"
      change={{ add_disks: [diskRequest(disk.value)] }}
    >
      <DiskFields index={0} {...disk} />
    </ChangeDialog>
  );
}

function Grow({ vm, disk }: Props) {
  const size = useValue(sizeOf(disk.capacity_mib ?? 1024));
  const size_mib = sizeInMib(size.value) ?? 0;
  return (
    <ChangeDialog
      vm={vm}
      title={`Grow the disk ${disk.device}`}
      verb="Grow"
      blocked={size_mib <= (disk.capacity_mib ?? 0) && `Give more than ${sizeText(disk)}.`}
      change={{ grow_disks: [{ device: disk.device, size_mib }] }}
    >
      <SizeField
        name="hardware.grow_disks[0].size_mib"
        label="New size"
        hint="A disk never shrinks again. Grow its file system in the guest afterwards."
        {...size}
      />
    </ChangeDialog>
  );
}
