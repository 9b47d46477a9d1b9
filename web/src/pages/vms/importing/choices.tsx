import type { ImportPlan, PlannedVm } from "../../../api/generated/records";
import {
  Checkbox,
  choicesOf,
  NumberField,
  SelectField,
  SizeField,
  TextField,
} from "../../../components/Field";
import { part, type Value } from "../../../components/value";
import { networkLabel, networksOn } from "../../networking/state";
import { busChoices } from "../hardware/DiskFields";
import { own, vmForm, wantedVms, type Choices } from "./form";

type Props = Value<Choices> & { plan: ImportPlan };

export function Machines({ plan, ...choices }: Props) {
  return plan.vms.map((vm, index) => {
    const form = { ...part(part(choices, "vms"), vm.source), value: vmForm(choices.value, vm) };
    const name = `choices.vms[${index}]`;
    return (
      <div key={vm.source} class="stack" role="group" aria-label={vm.name}>
        {plan.vms.length > 1 && <Checkbox label={`Import ${vm.name}`} {...part(form, "wanted")} />}
        {form.value.wanted && (
          <>
            <div class="field-row">
              <TextField name={`${name}.name`} label="Name" {...part(form, "name")} />
              <NumberField name={`${name}.vcpus`} label="vCPUs" {...part(form, "vcpus")} />
              <SizeField name={`${name}.memory_mib`} label="Memory" {...part(form, "memory")} />
            </div>
            <div class="field-row">
              <SelectField
                name={`${name}.firmware`}
                label="Firmware"
                choices={choicesOf({ bios: "BIOS", uefi: "UEFI" })}
                {...part(form, "firmware")}
              />
              <SelectField
                name={`${name}.disk_bus`}
                label="Disk bus"
                choices={busChoices("The nearest to its own")}
                {...part(form, "bus")}
              />
            </div>
            <Checkbox label="The guest is Windows" {...part(form, "windows")} />
          </>
        )}
      </div>
    );
  });
}

export function Networks({ plan, hostId, ...choices }: Props & { hostId: string }) {
  const nics = wantedVms(choices.value, plan).flatMap((vm) => vm.nics);
  const theirs = new Map(nics.map((nic) => [nic.source_network, nic.network]));
  const ours = new Map(networksOn(hostId).map((each) => [each.name, networkLabel(each)]));
  if (nics.length === 0) return <p class="muted">There is no network adapter.</p>;
  return (
    <>
      {[...theirs].map(([source, network]) => (
        <SelectField
          key={source}
          name="choices.networks"
          label={source || "With no network"}
          choices={[...ours].map(([value, label]) => ({ value, label }))}
          {...part(part(choices, "networks"), source)}
          value={own(choices.value.networks, source) ?? network}
        />
      ))}
      <Checkbox
        label="Keep MAC addresses"
        hint="Leave this off if the source will go on running on the same network."
        {...part(choices, "keepMacs")}
      />
    </>
  );
}

const settable = (vm: PlannedVm) => vm.properties.filter(({ configurable }) => configurable);

export function Properties({ plan, ...choices }: Props) {
  const vms = wantedVms(choices.value, plan).filter((vm) => settable(vm).length > 0);
  if (vms.length === 0) return <p class="muted">The package has no property to set.</p>;
  return vms.map((vm) => {
    const given = own(choices.value.properties, vm.source) ?? {};
    const values = { ...part(part(choices, "properties"), vm.source), value: given };
    return (
      <div key={vm.source} class="stack" role="group" aria-label={vm.name}>
        {plan.vms.length > 1 && <strong>{vm.name}</strong>}
        {settable(vm).map(({ key, label, description, value, secret }) => (
          <TextField
            key={key}
            name={key}
            label={label || key}
            hint={description}
            optional
            secret={secret}
            {...part(values, key)}
            value={own(given, key) ?? value}
          />
        ))}
      </div>
    );
  });
}
