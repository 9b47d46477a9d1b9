import type { Request } from "../../../api/client";
import type {
  ImportPlan,
  PackageSource,
  PlannedVm,
  VmChoice,
} from "../../../api/generated/records";
import { sizeInMib, sizeOf, type Size } from "../../../components/Field";
import { folderPath } from "../../../text/lists";
import type { Bus } from "../hardware/DiskFields";
import { descriptorOf, isImportable, mainOf } from "./packageFiles";

/** With no `datastoreId`, the package is among `files`. */
export interface SourceForm {
  datastoreId: string;
  path: string;
  files: File[];
  /** Tells one choice of files from another, which as JSON all look alike. */
  pickedAt?: number;
  configuration: string;
  format: NonNullable<PackageSource["format"]> | "";
}

export interface VmForm {
  wanted: boolean;
  name: string;
  vcpus: string;
  memory: Size;
  firmware: PlannedVm["firmware"];
  bus: Bus;
  windows: boolean;
}

/** Only what the operator has changed. `properties` go by VM, and then by key. */
export interface Choices {
  vms: Record<string, VmForm>;
  networks: Record<string, string>;
  properties: Record<string, Record<string, string>>;
  keepMacs: boolean;
}

export interface Place {
  hostId: string;
  datastoreId: string;
  folder: string;
}

export const NO_SOURCE: SourceForm = {
  datastoreId: "",
  path: "",
  files: [],
  configuration: "",
  format: "",
};
export const NO_CHOICES: Choices = { vms: {}, networks: {}, properties: {}, keepMacs: true };

/** The keys are a package's text, and so may be `constructor`. */
export const own = <T>(record: Record<string, T> | undefined, key: string) =>
  record && Object.hasOwn(record, key) ? record[key] : undefined;

export const vmForm = (choices: Choices, vm: PlannedVm): VmForm =>
  own(choices.vms, vm.source) ?? {
    wanted: true,
    name: vm.name,
    vcpus: `${vm.vcpus}`,
    memory: sizeOf(vm.memory_mib),
    firmware: vm.firmware,
    bus: "",
    windows: vm.windows,
  };

export const wantedVms = (choices: Choices, { vms }: ImportPlan) =>
  vms.filter((vm) => vmForm(choices, vm).wanted);

export const isChosen = ({ datastoreId, path, files, format }: SourceForm) =>
  datastoreId ? isImportable(path) || format !== "" : files.length > 0;

export async function sourceRequest(form: SourceForm): Promise<Request<"import_vms">> {
  const how = { configuration: form.configuration || null, format: form.format || null };
  const main = mainOf(form.files);
  if (form.datastoreId || !main) {
    return { source: { datastore_id: form.datastoreId, path: form.path, ...how } };
  }
  const files = form.files.map(({ name, size }) => ({ name, size_bytes: size }));
  return {
    source: { path: main.name, files, ...how },
    descriptor: await descriptorOf(main),
  };
}

export function choicesRequest(choices: Choices, place: Place, plan: ImportPlan) {
  const vms = wantedVms(choices, plan).map((vm): VmChoice => {
    const { name, vcpus, memory, bus, ...form } = vmForm(choices, vm);
    const sizes = { vcpus: Number(vcpus), memory_mib: sizeInMib(memory) };
    const devices = { firmware: form.firmware, windows: form.windows, disk_bus: bus || null };
    return { source: vm.source, name: name.trim(), ...sizes, ...devices };
  });
  const networks = Object.entries(choices.networks).map(([source, network]) => ({
    source,
    network,
  }));
  const properties = Object.entries(choices.properties).flatMap(([vm, values]) =>
    Object.entries(values).map(([key, value]) => ({ vm, key, value })),
  );
  return {
    choices: { vms, networks, properties, keep_macs: choices.keepMacs },
    host_id: place.hostId || null,
    datastore_id: place.datastoreId || null,
    folder: folderPath(place.folder),
  };
}
