import type { Request } from "../../../api/client";
import type { Hardware } from "../../../api/generated/records";
import { sizeInMib, type Size } from "../../../components/Field";
import { folderPath } from "../../../text/lists";
import type { Protection } from "../../availability/protection";
import type { BootDevice } from "../hardware/BootOrder";
import { AUTOMATIC_CPU, cpuRequest } from "../hardware/CpuFields";
import { diskRequest, type Bus, type DiskForm } from "../hardware/DiskFields";
import { FRESH_NIC, nicRequest } from "../hardware/NicFields";
import { cloudInitRequest, NO_CLOUD_INIT } from "./CloudInitFields";

/** An empty choice is left to the preset, or to placement. */
export const BLANK_FORM = {
  name: "",
  folder: "",
  preset: "linux" as Hardware["preset"],
  hostId: "",
  datastoreId: "",
  imageId: "",
  isoId: "",
  vcpus: "1",
  memory: null as Size | null,
  disk: null as Size | null,
  start: false,
  protection: { protected: false, priority: "normal" } as Protection,
  cpu: AUTOMATIC_CPU,
  bus: "" as Bus,
  disks: [] as DiskForm[],
  nics: [FRESH_NIC],
  firmware: "" as "" | "bios" | "uefi" | "secure",
  tpm: "" as "" | "yes" | "no",
  bootOrder: ["disk", "cdrom"] as BootDevice[],
  pci: [] as string[],
  cloudInit: NO_CLOUD_INIT,
};

export type VmForm = typeof BLANK_FORM;

/** Sizes follow the preset and the image until they are typed. Windows 11 refuses less. */
export function sizesOf({
  preset,
  imageId,
  memory,
  disk,
}: VmForm): Record<"memory" | "disk", Size> {
  const windows = preset === "windows";
  return {
    memory: memory ?? { amount: windows ? "4096" : "512", unit: "MiB" },
    disk: disk ?? { amount: imageId ? "" : windows ? "64" : "8", unit: "GiB" },
  };
}

export function createRequest(form: VmForm): Request<"create_vm"> {
  const { firmware, tpm } = form;
  const { memory, disk } = sizesOf(form);
  return {
    name: form.name.trim(),
    folder: folderPath(form.folder),
    host_id: form.hostId || null,
    datastore_id: form.datastoreId || null,
    image_id: form.imageId || null,
    vcpus: Number(form.vcpus),
    memory_mib: sizeInMib(memory) ?? 0,
    disk_mib: sizeInMib(disk),
    start: form.start,
    ...form.protection,
    hardware: {
      ...cpuRequest(form.cpu),
      preset: form.preset,
      iso_id: form.isoId || null,
      disk_bus: form.bus || null,
      add_disks: form.disks.map(diskRequest),
      nics: form.nics.map(nicRequest),
      firmware: firmware === "secure" ? "uefi" : firmware || null,
      secure_boot: firmware ? firmware === "secure" : null,
      tpm: tpm ? tpm === "yes" : null,
      boot_order: form.bootOrder,
      pci_devices: form.pci,
    },
    cloud_init: cloudInitRequest(form.cloudInit),
  };
}
