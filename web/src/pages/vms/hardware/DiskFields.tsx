import type { NewDisk } from "../../../api/generated/records";
import { choicesOf, SelectField, SizeField, sizeInMib, type Size } from "../../../components/Field";
import { part, type Value } from "../../../components/value";

export type Bus = NonNullable<NewDisk["bus"]> | "";

export interface DiskForm {
  size: Size;
  bus: Bus;
}

export const FRESH_DISK: DiskForm = { size: { amount: "8", unit: "GiB" }, bus: "" };

export const busChoices = (unset: string) =>
  choicesOf<Bus>({
    "": unset,
    virtio: "virtio",
    scsi: "SCSI",
    sata: "SATA",
    pvscsi: "PVSCSI",
    lsisas: "LSI SAS",
  });

export const diskRequest = ({ size, bus }: DiskForm): NewDisk => ({
  size_mib: sizeInMib(size) ?? 0,
  bus: bus || null,
});

export function DiskFields({ index, ...form }: Value<DiskForm> & { index: number }) {
  const name = `hardware.add_disks[${index}]`;
  return (
    <div class="field-row">
      <SizeField name={`${name}.size_mib`} label="Size" {...part(form, "size")} />
      <SelectField
        name={`${name}.bus`}
        label="Bus"
        choices={busChoices("As the first disk")}
        {...part(form, "bus")}
      />
    </div>
  );
}
