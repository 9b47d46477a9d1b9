import type { Disc, Vm } from "../../../api/generated/records";
import { ActionButton } from "../../../components/Button";
import { Card, Facts } from "../../../components/Card";
import { Notice } from "../../../components/Notice";
import { datastores } from "../../../state/inventory";
import { capitalised, count, mib } from "../../../text/units";
import { BOOT_DEVICES } from "./BootOrder";
import { planned } from "./ChangeDialog";
import { Disks } from "./Disks";
import { changeDisc, choosePci, editBootOrder, editCompute, switchDevices } from "./machineActions";
import { Nics } from "./Nics";
import { Pending, withPending } from "./rows";

type Props = { vm: Vm };

export function PendingChanges({ vm }: Props) {
  if (vm.pending.length === 0) return null;
  return (
    <Notice tone="info" title="Pending until the next start">
      <ul aria-label="Pending changes">
        {vm.pending.map((change) => (
          <li key={change}>{change}</li>
        ))}
      </ul>
    </Notice>
  );
}

function discName(disc: Disc | null): string {
  if (!disc) return "Empty";
  if (disc.guest_tools) return "Guest tools";
  const images = datastores.value.flatMap((datastore) => datastore.images);
  return images.find(({ id }) => id === disc.image_id)?.name ?? disc.path;
}

function topology({ vcpus, cores_per_socket: cores, threads_per_core: threads }: Vm): string {
  const sockets = Math.ceil(vcpus / (cores * threads));
  return [count(sockets, "socket"), count(cores, "core"), count(threads, "thread")].join(" × ");
}

/** What the VM has now. What it will have is only ever shown as pending. */
export function Hardware({ vm }: Props) {
  return (
    <>
      <PendingChanges vm={vm} />
      <VirtioOffer vm={vm} />
      <div class="columns">
        <Card title="CPU and memory" aside={<ActionButton small action={editCompute(vm)} />}>
          <Facts
            facts={{
              vCPUs: vm.vcpus,
              Topology: topology(vm),
              "CPU model": vm.cpu_model,
              "Pinned CPUs": vm.pinned_cpus.join(", ") || "Not pinned",
              Memory: mib(vm.memory_mib),
            }}
          />
        </Card>
        <Card title="Boot" aside={<ActionButton small action={editBootOrder(vm)} />}>
          <Facts
            facts={{
              Preset: capitalised(vm.preset),
              Firmware: vm.firmware.toUpperCase() + (vm.secure_boot ? " with Secure Boot" : ""),
              TPM: vm.tpm ? "Yes" : "None",
              "Boot order": vm.boot_order.map((each) => BOOT_DEVICES[each]).join(", ") || "Not set",
              "Seed disc": vm.cloud_init ? "For cloud-init or OVF properties" : "None",
            }}
          />
        </Card>
      </div>
      <Disks vm={vm} />
      <Nics vm={vm} />
      <div class="columns">
        <Card title="CD-ROM" aside={<ActionButton small action={changeDisc(vm)} />}>
          <Facts facts={{ Disc: <bdi>{discName(vm.disc)}</bdi> }} />
        </Card>
        <PciDevices vm={vm} />
      </div>
    </>
  );
}

function VirtioOffer({ vm }: Props) {
  const { disks, nics } = planned(vm);
  const emulated =
    disks.some(({ bus }) => !["virtio", "scsi"].includes(bus)) ||
    nics.some(({ model }) => model !== "virtio");
  if (!emulated) return null;
  return (
    <Notice
      tone="info"
      action={<ActionButton small action={{ ...switchDevices(vm), label: "Switch to virtio…" }} />}
    >
      This VM has emulated devices, which need no new drivers. With its drivers, virtio is faster.
    </Notice>
  );
}

function PciDevices({ vm }: Props) {
  const of = (addresses: string[]) => addresses.map((address) => ({ address }));
  const rows = withPending(of(vm.pci_devices), of(planned(vm).pci_devices), (each) => each.address);
  return (
    <Card title="PCI devices" aside={<ActionButton small action={choosePci(vm)} />}>
      {rows.length === 0 && <p class="muted">None is passed through.</p>}
      {rows.map((row) => (
        <p key={row.address} class="row">
          <code>{row.address}</code> <Pending {...row} />
        </p>
      ))}
    </Card>
  );
}
