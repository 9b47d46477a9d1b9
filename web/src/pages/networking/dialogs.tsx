import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { api, type Request } from "../../api/client";
import type {
  AdapterState,
  MemberAdapter,
  Networking,
  NetworkState,
  SwitchState,
} from "../../api/generated/records";
import { byName, SelectField, TextField } from "../../components/Field";
import { FormDialog } from "../../components/Form";
import { Notice } from "../../components/Notice";
import { useValue } from "../../components/value";
import {
  AdapterFields,
  FRESH_SHAPE,
  inSlots,
  ShapeFields,
  UplinkFields,
  VlanField,
  vlanOf,
} from "./fields";
import { isForeign } from "./owners";
import { MANAGEMENT_SWITCH } from "./state";

const TRIAL_S = 60;

/** A host's networking as it was when the dialog opened: its revision finds out later edits. */
export interface Wired extends Networking {
  hostId: string;
  /** Takes the host's reply to a change. */
  onChanged: (now: Networking) => void;
}

interface Props {
  on: Wired;
  title: string;
  verb: string;
  danger?: boolean;
  wide?: boolean;
  /** The host will undo it unless it is kept. */
  trial?: boolean;
  change: Omit<Request<"change_networking">, "id">;
  children: ComponentChildren;
}

export function NetworkingDialog({ on, change, trial, children, ...dialog }: Props) {
  const { hostId: id, revision } = on;
  const save = () =>
    api
      .change_networking({ id, revision, confirm_within_s: TRIAL_S, ...change })
      .then(on.onChanged);
  return (
    <FormDialog {...dialog} operation="change_networking" onSubmit={save}>
      {children}
      {trial && (
        <Notice tone="info">
          This could cut the host off, so it goes on trial. Press <strong>Keep</strong> within{" "}
          {TRIAL_S} seconds, or the host undoes it.
        </Notice>
      )}
    </FormDialog>
  );
}

/** Made once, so that a second try cannot add a second object. */
const useIdOf = (old?: { id: string }) => useState(() => old?.id ?? crypto.randomUUID())[0];

const wording = (noun: string, old: unknown) =>
  old ? { title: `Edit ${noun}`, verb: "Save" } : { title: `Add ${noun}`, verb: "Add" };

export function SwitchDialog({ on, old }: { on: Wired; old?: SwitchState }) {
  const id = useIdOf(old);
  const name = useValue(old?.name ?? "");
  const shape = useValue(
    old ? { slots: `${old.uplinks.length || 1}`, bond: old.bond, mtu: `${old.mtu}` } : FRESH_SHAPE,
  );
  const chosen = useValue(old?.uplinks ?? []);
  const { slots, bond, mtu } = shape.value;
  const uplinks = inSlots(chosen.value, Number(slots));
  const management = id === MANAGEMENT_SWITCH;
  return (
    <NetworkingDialog
      on={on}
      {...wording(management ? "the management switch" : "switch", old)}
      wide
      trial={management}
      change={{ switches: [{ id, name: name.value.trim(), uplinks, bond, mtu: Number(mtu) }] }}
    >
      {!management && <TextField name="switches[0].name" label="Name" {...name} />}
      <ShapeFields prefix="switches[0]." {...shape} />
      <UplinkFields
        name="switches[0].uplinks"
        nics={on.nics}
        switches={on.switches}
        switchId={id}
        firstFixed={management && "This NIC is chosen at the host's console."}
        value={uplinks}
        onChange={chosen.onChange}
      />
    </NetworkingDialog>
  );
}

export function NetworkDialog(props: { on: Wired; old?: NetworkState; switchId: string | null }) {
  const { on, old } = props;
  const id = useIdOf(old);
  const name = useValue(old?.name ?? "");
  const switchId = useValue(props.switchId ?? "");
  const vlan = useValue(`${old?.vlan ?? ""}`);
  const switches = on.switches.map((each) => ({
    value: each.id,
    label: each.name,
    disabledBecause: isForeign(each) && "distributed",
  }));
  const place = switchId.value ? { switch_id: switchId.value, vlan: vlanOf(vlan.value) } : {};
  return (
    <NetworkingDialog
      on={on}
      {...wording("network", old)}
      change={{ networks: [{ id, name: name.value.trim(), ...place }] }}
    >
      <TextField name="networks[0].name" label="Name" {...name} />
      <div class="field-row">
        <SelectField
          name="networks[0].switch_id"
          label="Switch"
          hint={!switchId.value && "Its VMs reach each other, and nothing outside the host."}
          choices={[...switches, { value: "", label: "None: host-only" }]}
          {...switchId}
        />
        {switchId.value && <VlanField name="networks[0].vlan" {...vlan} />}
      </div>
    </NetworkingDialog>
  );
}

export function AdapterDialog({ on, old }: { on: Wired; old?: AdapterState }) {
  const id = useIdOf(old);
  const migrates = on.adapters.some(({ purpose }) => purpose === "migration");
  const form = useValue<MemberAdapter>({
    purpose: old?.purpose ?? (migrates ? "storage" : "migration"),
    network_id: old?.network_id ?? on.networks[0]?.id ?? "",
    address: old?.address ?? "",
  });
  const networks = on.networks.map(byName);
  return (
    <NetworkingDialog
      on={on}
      {...wording("adapter", old)}
      wide
      trial
      change={{ adapters: [{ id, ...form.value }] }}
    >
      <p>An adapter gives the host an address of its own, in a subnet that no other one uses.</p>
      <AdapterFields name="adapters[0]" networks={networks} {...form} />
    </NetworkingDialog>
  );
}
