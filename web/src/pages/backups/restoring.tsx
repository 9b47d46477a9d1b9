import { CopyPlus, FlaskConical, History, Trash2 } from "lucide-preact";
import { api } from "../../api/client";
import type { Backup, BackupDetails, Vm } from "../../api/generated/records";
import type { Action } from "../../components/action";
import { openDialog } from "../../components/Dialog";
import { byName, Checkbox, SelectField, TextField } from "../../components/Field";
import { FormDialog } from "../../components/Form";
import { Loaded } from "../../components/Loaded";
import { Notice } from "../../components/Notice";
import { useValue, type Value } from "../../components/value";
import { clusters, hosts } from "../../state/inventory";
import { useSnapshot } from "../../state/snapshot";
import { follow, underWay } from "../../state/tasks";
import { few, folderPath } from "../../text/lists";
import { moment } from "../../text/times";
import { bytes, count, mib } from "../../text/units";
import { datastoreChoice, offered, readableFrom } from "../datastores/choices";
import { FolderField } from "../vms/folders";

type Props = { point: Backup };

export const pointActions = (point: Backup): Action[] => [
  {
    label: "Restore as a new VM…",
    icon: CopyPlus,
    operation: "restore_backup",
    run: () => openDialog(<AsNew point={point} />),
  },
  {
    label: "Test that it boots",
    icon: FlaskConical,
    operation: "boot_backup",
    run: async () => follow(await api.boot_backup({ id: point.id })),
  },
  {
    label: "Restore in place…",
    icon: History,
    operation: "restore_backup_in_place",
    danger: true,
    run: async () => {
      const vm = await api.get_vm({ id: point.vm_id });
      openDialog(<InPlace point={point} vm={vm} />);
    },
  },
  {
    label: "Delete…",
    icon: Trash2,
    operation: "delete_backup",
    danger: true,
    run: () => openDialog(<Delete point={point} />),
  },
];

/** What is left out of it is as the backup has it. */
interface Destination {
  folder?: string;
  cluster?: string;
  host?: string;
  datastore?: string;
  networks?: string[];
  original?: boolean;
}

function AsNew({ point }: Props) {
  const details = useSnapshot(() => api.get_backup({ id: point.id }), [point.id]);
  const name = useValue(`${point.vm} restored`);
  const to = useValue<Destination>({});
  const start = useValue(false);

  async function restore() {
    const { folder, cluster, host, datastore, networks, original } = to.value;
    const task = await api.restore_backup({
      id: point.id,
      name: name.value.trim(),
      folder: folder && folderPath(folder),
      cluster_id: cluster || null,
      host_id: host || null,
      datastore_id: datastore || null,
      networks,
      as_original: original,
      start: start.value,
    });
    await underWay(task);
  }

  return (
    <FormDialog
      title="Restore as a new VM"
      verb="Restore"
      operation="restore_backup"
      onSubmit={restore}
    >
      <TextField name="name" label="Name" maxLength={128} {...name} />
      <Loaded reading={details}>{(of) => <DestinationFields of={of} {...to} />}</Loaded>
      <Checkbox label="Start it afterwards" {...start} />
    </FormDialog>
  );
}

function DestinationFields({ of, value, onChange }: Value<Destination> & { of: BackupDetails }) {
  const { backup, contents } = of;
  const { cluster = "", host = "", datastore = "", networks = contents.networks } = value;
  const set = (change: Destination) => onChange({ ...value, ...change });

  const members = hosts.value.filter(({ cluster_id }) => !cluster || cluster_id === cluster);
  const there = members.filter(({ id }) => !host || id === host);
  const known = new Map(there.flatMap((each) => each.networks.map(({ key, name }) => [key, name])));
  const choices = [...known].map(([value, label]) => ({ value: value ?? "", label }));
  const stores = readableFrom(host).filter(({ mounts }) =>
    mounts.some(({ host_id }) => there.some(({ id }) => id === host_id)),
  );
  return (
    <>
      <p class="muted">
        From {moment(backup.taken_at)}: {count(contents.vcpus, "vCPU")}, {mib(contents.memory_mib)}{" "}
        of memory, and {bytes(backup.data_bytes)} on {count(contents.disk_bytes.length, "disk")}.
      </p>
      <div class="field-row">
        <SelectField
          name="cluster_id"
          label="Cluster"
          choices={offered(
            of.cluster_id ? "The original's" : "Any",
            clusters.value.map(byName),
            "",
          )}
          value={cluster}
          onChange={(cluster) => set({ cluster, host: "", datastore: "" })}
        />
        <SelectField
          name="host_id"
          label="Host"
          choices={offered("Automatic", members.map(byName), host)}
          value={host}
          onChange={(host) => set({ host })}
        />
      </div>
      <div class="field-row">
        <SelectField
          name="datastore_id"
          label="Datastore"
          choices={offered("Automatic", stores.map(datastoreChoice), datastore)}
          value={datastore}
          onChange={(datastore) => set({ datastore })}
        />
        <FolderField value={value.folder ?? of.folder} onChange={(folder) => set({ folder })} />
      </div>
      {networks.map((network, index) => (
        <SelectField
          key={index}
          name="networks"
          label={`Network of NIC ${index + 1}`}
          choices={
            known.has(network)
              ? choices
              : [{ value: network, label: "Not there: choose" }, ...choices]
          }
          value={network}
          onChange={(chosen) => set({ networks: networks.with(index, chosen) })}
        />
      ))}
      <Checkbox
        label="Keep the original's id and MAC addresses"
        hint="Only if the original runs nowhere else."
        disabledBecause={of.vm_exists && "The original is still here."}
        value={value.original ?? false}
        onChange={(original) => set({ original })}
      />
    </>
  );
}

function InPlace({ point, vm }: Props & { vm: Vm }) {
  const force = vm.state !== "stopped";
  const start = useValue(vm.state === "running");
  const restore = async () =>
    underWay(await api.restore_backup_in_place({ id: point.id, force, start: start.value }));
  return (
    <FormDialog
      title="Restore in place"
      verb={force ? "Power off and restore" : "Restore"}
      operation="restore_backup_in_place"
      danger
      onSubmit={restore}
    >
      <p>
        <strong>
          <bdi>{vm.name}</bdi>
        </strong>{" "}
        goes back to {moment(point.taken_at)}. All that it has written since, and later changes to
        its hardware, will be lost. Its present disks stay until the restored ones are verified.
      </p>
      {vm.snapshots.length > 0 && (
        <Notice tone="warning">
          Its snapshots will be lost too: <bdi>{few(vm.snapshots.map(({ name }) => name))}</bdi>.
        </Notice>
      )}
      <Checkbox label="Start it afterwards" {...start} />
    </FormDialog>
  );
}

function Delete({ point }: Props) {
  const remove = async () => underWay(await api.delete_backup({ id: point.id }));
  return (
    <FormDialog
      title="Delete backup"
      verb="Delete"
      operation="delete_backup"
      danger
      onSubmit={remove}
    >
      <p>
        <strong>
          <bdi>{point.vm}</bdi>
        </strong>{" "}
        can then never be restored to {moment(point.taken_at)}. Its other backups stay whole.
      </p>
    </FormDialog>
  );
}
