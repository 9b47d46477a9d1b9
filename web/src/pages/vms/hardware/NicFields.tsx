import type { NewNic } from "../../../api/generated/records";
import { choicesOf, SelectField, TextField } from "../../../components/Field";
import { part, type Value } from "../../../components/value";
import { networkLabel, networksOn } from "../../networking/state";

export interface NicForm {
  network: string;
  model: NonNullable<NewNic["model"]> | "";
  mac: string;
}

export const FRESH_NIC: NicForm = { network: "management", model: "", mac: "" };

export const modelChoices = (unset: string) =>
  choicesOf<NicForm["model"]>({
    "": unset,
    virtio: "virtio",
    e1000e: "e1000e",
    e1000: "e1000",
    vmxnet3: "vmxnet3",
  });

export const nicRequest = ({ network, model, mac }: NicForm): NewNic => ({
  network,
  model: model || null,
  mac: mac.trim() || null,
});

interface Props extends Value<NicForm> {
  /** The API's name for this adapter. */
  name: string;
  /** Without one, the networks of every host are offered. */
  hostId?: string;
}

export function NicFields({ name, hostId, ...form }: Props) {
  // By name, which means the same on whichever host is chosen in the end.
  const labels = new Map(networksOn(hostId).map((each) => [each.name, networkLabel(each)]));
  const { network } = form.value;
  if (!labels.has(network)) labels.set(network, `${network} · not on the host`);
  return (
    <div class="field-row">
      <SelectField
        name={`${name}.network`}
        label="Network"
        choices={[...labels].map(([value, label]) => ({ value, label }))}
        {...part(form, "network")}
      />
      <SelectField
        name={`${name}.model`}
        label="Model"
        choices={modelChoices("As the preset")}
        {...part(form, "model")}
      />
      <TextField
        name={`${name}.mac`}
        label="MAC address"
        optional
        placeholder="Generated"
        {...part(form, "mac")}
      />
    </div>
  );
}
