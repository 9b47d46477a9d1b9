import { CircuitBoard, Cpu, Disc3, Gauge, ListOrdered, Wrench } from "lucide-preact";
import type { HardwareChange, Vm } from "../../../api/generated/records";
import {
  choicesOf,
  NumberField,
  SelectField,
  SizeField,
  sizeInMib,
  sizeOf,
} from "../../../components/Field";
import { ifChanged, useValue } from "../../../components/value";
import { imageChoices, isIso, isLost, offered, readableFrom } from "../../datastores/choices";
import { BootOrder } from "./BootOrder";
import { atOwner, ChangeDialog, hardwareAction, planned } from "./ChangeDialog";
import { CpuFields, cpuFormOf, cpuRequest } from "./CpuFields";
import { modelChoices } from "./NicFields";
import { PciChooser } from "./PciChooser";

type Props = { vm: Vm };

const TOOLS = "guest-tools";

export const editCompute = (vm: Vm) =>
  hardwareAction(vm, "Edit CPU and memory…", Cpu, <Compute vm={vm} />);
export const editBootOrder = (vm: Vm) =>
  hardwareAction(vm, "Edit boot order…", ListOrdered, <Boot vm={vm} />);
export const changeDisc = (vm: Vm) => hardwareAction(vm, "Change disc…", Disc3, <Disc vm={vm} />);
export const choosePci = (vm: Vm) =>
  atOwner(vm, hardwareAction(vm, "Choose devices…", CircuitBoard, <Pci vm={vm} />));
export const insertGuestTools = (vm: Vm) =>
  hardwareAction(vm, "Insert guest tools…", Wrench, <Disc vm={vm} initial={TOOLS} />);

export const switchDevices = (vm: Vm) =>
  atOwner(vm, hardwareAction(vm, "Switch devices…", Gauge, <Devices vm={vm} />));

function Devices({ vm }: Props) {
  const bus = useValue<NonNullable<HardwareChange["disk_bus"]> | "">("scsi");
  const model = useValue<NonNullable<HardwareChange["nic_model"]> | "">("virtio");
  const same = "As they are";
  return (
    <ChangeDialog
      vm={vm}
      title="Switch devices"
      verb="Switch"
      blocked={!bus.value && !model.value && "Nothing would change."}
      change={{ disk_bus: bus.value || null, nic_model: model.value || null }}
    >
      <p>
        virtio is the fastest. Install its drivers in the guest first: virtio_scsi in the initramfs
        of Linux, or vioscsi and NetKVM on Windows. If it does not boot, switch back here.
      </p>
      <div class="field-row">
        <SelectField
          name="hardware.disk_bus"
          label="Disks"
          choices={choicesOf({
            "": same,
            scsi: "virtio SCSI",
            sata: "SATA",
            pvscsi: "PVSCSI",
            lsisas: "LSI SAS",
          })}
          {...bus}
        />
        <SelectField
          name="hardware.nic_model"
          label="Adapters"
          choices={modelChoices(same)}
          {...model}
        />
      </div>
    </ChangeDialog>
  );
}

function Compute({ vm }: Props) {
  const before = planned(vm);
  const vcpus = useValue(`${before.vcpus}`);
  const memory = useValue(sizeOf(before.memory_mib));
  const cpu = useValue(cpuFormOf(before));
  const typed = cpuRequest(cpu.value);
  const change = {
    vcpus: ifChanged(Number(vcpus.value), before.vcpus),
    memory_mib: ifChanged(sizeInMib(memory.value), before.memory_mib),
    cores_per_socket: ifChanged(typed.cores_per_socket, before.cores_per_socket),
    threads_per_core: ifChanged(typed.threads_per_core, before.threads_per_core),
    cpu_model: ifChanged(typed.cpu_model, before.cpu_model),
    pinned_cpus: ifChanged(typed.pinned_cpus, before.pinned_cpus),
  };
  const same = Object.values(change).every((value) => value === undefined);
  return (
    <ChangeDialog
      vm={vm}
      title="Edit CPU and memory"
      verb="Save"
      blocked={same && "Nothing has changed."}
      change={change}
    >
      <div class="field-row">
        <NumberField name="hardware.vcpus" label="vCPUs" {...vcpus} />
        <SizeField name="hardware.memory_mib" label="Memory" {...memory} />
      </div>
      <CpuFields {...cpu} />
    </ChangeDialog>
  );
}

function Boot({ vm }: Props) {
  const order = useValue(planned(vm).boot_order);
  return (
    <ChangeDialog
      vm={vm}
      title="Edit the boot order"
      verb="Save"
      change={{ boot_order: order.value }}
    >
      <BootOrder {...order} />
    </ChangeDialog>
  );
}

function Disc({ vm, initial }: Props & { initial?: string }) {
  const { disc } = planned(vm);
  const chosen = useValue(initial ?? (disc?.guest_tools ? TOOLS : (disc?.image_id ?? "")));
  const discs = [
    { value: TOOLS, label: "Guest tools" },
    ...imageChoices(readableFrom(vm.host_id), isIso),
  ];
  const tools = chosen.value === TOOLS;
  const insertion = tools ? { insert_guest_tools: true } : { iso_id: chosen.value };
  return (
    <ChangeDialog
      vm={vm}
      title="Change the disc"
      verb={chosen.value ? "Insert" : "Eject"}
      blocked={
        chosen.value
          ? isLost(discs, chosen.value) && "Choose another disc."
          : !disc && "The drive is empty."
      }
      change={chosen.value ? insertion : { eject: true }}
    >
      <SelectField
        name="hardware.iso_id"
        label="Disc"
        hint={
          tools
            ? "It installs the QEMU guest agent on Linux: mount it in the guest, and run its installer as root."
            : "Upload ISOs on a datastore's page."
        }
        choices={offered("None", discs, chosen.value)}
        {...chosen}
      />
    </ChangeDialog>
  );
}

function Pci({ vm }: Props) {
  const devices = useValue(planned(vm).pci_devices);
  return (
    <ChangeDialog
      vm={vm}
      title="Pass PCI devices through"
      verb="Save"
      wide
      change={{ pci_devices: devices.value }}
    >
      <PciChooser hostId={vm.host_id} vmId={vm.id} {...devices} />
    </ChangeDialog>
  );
}
