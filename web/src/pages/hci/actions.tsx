import { ArrowDownToLine, ArrowUpFromLine, Play, ServerOff, Trash2 } from "lucide-preact";
import { api } from "../../api/client";
import type { ClusterHci, HciDisk, HciHost } from "../../api/generated/records";
import type { Action } from "../../components/action";
import { openDialog } from "../../components/Dialog";
import { TextField } from "../../components/Field";
import { FormDialog } from "../../components/Form";
import { Notice } from "../../components/Notice";
import { Sentences } from "../../components/Sentences";
import { useValue } from "../../components/value";
import { datastores } from "../../state/inventory";
import { follow, underWay } from "../../state/tasks";
import { few } from "../../text/lists";
import { count } from "../../text/units";
import { whyBusy, whyUnchangeable, type Props } from "./state";

const REFUSED = "This is refused if it would leave too few copies or too little room.";

const emptied = ({ state }: HciDisk) => state === "draining" || state === "drained";

export const resumeEnabling = ({ cluster_id, disks, subnet, name }: ClusterHci): Action => ({
  label: "Resume",
  icon: Play,
  operation: "enable_hci",
  run: async () => {
    const confirmed = disks.map(({ host_id, disk_id, serial }) => ({ host_id, disk_id, serial }));
    follow(await api.enable_hci({ id: cluster_id, disks: confirmed, subnet, name }));
  },
});

export const drainDisk = (hci: ClusterHci, disk: HciDisk): Action => ({
  label: "Drain…",
  icon: ArrowUpFromLine,
  operation: "drain_hci_disk",
  blocked: whyUnchangeable(hci) || (emptied(disk) && `It is ${disk.state} already.`),
  run: () =>
    openDialog(
      <FormDialog
        title="Drain a disk"
        verb="Drain"
        operation="drain_hci_disk"
        onSubmit={async () =>
          underWay(await api.drain_hci_disk({ id: hci.cluster_id, disk: disk.id }))
        }
      >
        <p>
          The data on <code>{disk.serial}</code> in <strong>{disk.host}</strong> is copied to the
          other disks while VMs run. It stays in the pool, empty, until you refill or remove it.
        </p>
        <p class="muted">{REFUSED}</p>
      </FormDialog>,
    ),
});

export const refillDisk = (hci: ClusterHci, disk: HciDisk): Action => ({
  label: "Refill",
  icon: ArrowDownToLine,
  operation: "refill_hci_disk",
  blocked: whyUnchangeable(hci) || (!emptied(disk) && "It is not drained."),
  run: async () => follow(await api.refill_hci_disk({ id: hci.cluster_id, disk: disk.id })),
});

export const removeDisk = (hci: ClusterHci, disk: HciDisk): Action => ({
  label: "Remove…",
  icon: Trash2,
  operation: "remove_hci_disk",
  danger: true,
  blocked: whyUnchangeable(hci),
  run: () =>
    openDialog(
      <FormDialog
        title="Remove a disk"
        verb="Remove and erase"
        operation="remove_hci_disk"
        danger
        onSubmit={async () =>
          underWay(await api.remove_hci_disk({ id: hci.cluster_id, disk: disk.id }))
        }
      >
        <p>
          The pool loses the space of <code>{disk.serial}</code> in <strong>{disk.host}</strong>.
          Its data is first copied to the other disks. Then it is erased, if it can still be
          reached.
        </p>
        <p class="muted">{REFUSED}</p>
      </FormDialog>,
    ),
});

export const decommission = (hci: ClusterHci, host: HciHost): Action => ({
  label: "Decommission…",
  icon: ServerOff,
  operation: "decommission_hci_host",
  danger: true,
  blocked: whyUnchangeable(hci),
  run: () => openDialog(<Decommission hci={hci} host={host} />),
});

export const disableHci = (hci: ClusterHci): Action => ({
  label: "Disable HCI…",
  icon: Trash2,
  operation: "disable_hci",
  danger: true,
  blocked: whyBusy(hci),
  run: () => openDialog(<DisableHci hci={hci} />),
});

function Erased({ disks }: { disks: HciDisk[] }) {
  if (disks.length === 0) return null;
  const serialsOf = (host: string) =>
    disks.filter((disk) => disk.host === host).map(({ serial }) => serial);
  const hosts = [...new Set(disks.map(({ host }) => host))];
  return (
    <Notice tone="warning" title={`${count(disks.length, "disk")} will be erased`}>
      <Sentences whole of={hosts.map((host) => `${host}: ${serialsOf(host).join(", ")}`)} />
    </Notice>
  );
}

function Decommission({ hci, host: { host, host_id } }: Props & { host: HciHost }) {
  return (
    <FormDialog
      title="Decommission a host"
      verb="Decommission"
      operation="decommission_hci_host"
      danger
      onSubmit={async () =>
        underWay(await api.decommission_hci_host({ id: hci.cluster_id, host_id }))
      }
    >
      <p>
        The data on <strong>{host}</strong> is copied to the other hosts. It then leaves the pool,
        and can no longer run VMs that are on <strong>{hci.name}</strong>. It stays in the cluster.
      </p>
      <Erased disks={hci.disks.filter((disk) => disk.host_id === host_id)} />
      <p class="muted">{REFUSED}</p>
    </FormDialog>
  );
}

function DisableHci({ hci }: Props) {
  const typed = useValue("");
  const name = typed.value.trim();
  const images = datastores.value.find(({ id }) => id === hci.datastore_id)?.images ?? [];
  return (
    <FormDialog
      title="Disable HCI"
      verb="Erase and disable"
      operation="disable_hci"
      danger
      blocked={name !== hci.name && "Type the datastore's name first."}
      onSubmit={async () => underWay(await api.disable_hci({ id: hci.cluster_id, name }))}
    >
      <p>
        The datastore <strong>{hci.name}</strong> is lost for good, with all that is on it:
        unregistered VMs, disks that no VM has, and{" "}
        {images.length > 0 ? `the images ${few(images.map((each) => each.name))}` : "any image"}.
        This is refused while a VM uses it.
      </p>
      <Erased disks={hci.disks} />
      <TextField name="name" label="Datastore's name" hint="Type it to confirm." {...typed} />
    </FormDialog>
  );
}
