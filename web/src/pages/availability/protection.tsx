import { ArrowDown, ArrowUp, ShieldAlert, ShieldCheck } from "lucide-preact";
import { estateOf } from "../../api/far";
import type { Vm } from "../../api/generated/records";
import { standalone } from "../../api/role";
import { Checkbox, choicesOf, SelectField } from "../../components/Field";
import { Sentences } from "../../components/Sentences";
import { part, type Value } from "../../components/value";
import { clusters, datastores, hosts } from "../../state/inventory";
import "./protection.css";

export type Protection = Pick<Vm, "protected" | "priority">;

const PRIORITIES: Record<Vm["priority"], string> = { high: "High", normal: "Normal", low: "Low" };

function whyNoHa(clusterId: string | null): string | false {
  if (!clusterId) return "Its host is in no cluster, so nothing would restart it.";
  const cluster = clusters.value.find(({ id }) => id === clusterId);
  return (
    cluster?.ha_enabled === false && `HA is off in ${cluster.name}, so nothing would restart it.`
  );
}

function whyTied(datastoreIds: (string | null)[]): string | false {
  const local = (id: string | null) =>
    id === null || datastores.value.find((each) => each.id === id)?.kind === "local";
  return datastoreIds.some(local) && "It has a local disk, so no other host could restart it.";
}

/** Why protection would not bring this VM back if its host died. Only its owner knows. */
export function whyInVain(vm: Vm): string[] {
  if (estateOf(vm.id)) return [];
  const stores = vm.disks.map(({ datastore_id }) => datastore_id);
  return [whyNoHa(vm.cluster_id), whyTied(stores)].filter((why) => why !== false);
}

/** The same for a VM that is being made, as far as its place is chosen. */
export function whyInVainAt(hostId: string, datastoreId: string): string[] {
  const host = hosts.value.find(({ id }) => id === hostId);
  const off = host
    ? whyNoHa(host.cluster_id)
    : !clusters.value.some(({ ha_enabled }) => ha_enabled) &&
      "HA is on in no cluster, so nothing would restart it.";
  return [off, whyTied(datastoreId ? [datastoreId] : [])].filter((why) => why !== false);
}

interface FieldsProps extends Value<Protection> {
  inVain: string[];
  disabledBecause?: string | false;
}

export function ProtectionFields({ inVain, disabledBecause, ...form }: FieldsProps) {
  if (standalone.value) return null;
  const on = form.value.protected;
  return (
    <>
      <Checkbox
        label="Protect it"
        hint="HA brings it back when it crashes, or when its host dies."
        disabledBecause={disabledBecause}
        {...part(form, "protected")}
      />
      {on && <Sentences tone="warning" of={inVain} />}
      {on && (
        <SelectField
          name="priority"
          label="Priority"
          hint="Higher ones restart first, and get the room if it is short."
          choices={choicesOf(PRIORITIES)}
          {...part(form, "priority")}
        />
      )}
    </>
  );
}

export function ProtectionFact({ vm }: { vm: Vm }) {
  if (!vm.protected) return <>No</>;
  return (
    <>
      Yes, with {vm.priority} priority
      <Sentences tone="warning" of={whyInVain(vm)} />
    </>
  );
}

/** For a table's cell. */
export function ProtectionMark({ vm }: { vm: Vm }) {
  if (!vm.protected) return null;
  const inVain = whyInVain(vm).join(" ");
  const Icon = inVain ? ShieldAlert : ShieldCheck;
  const words = `Protected, with ${vm.priority} priority. ${inVain}`.trim();
  return (
    <span class="protection row" role="img" aria-label={words} data-tip={words}>
      <Icon class={inVain ? "in-vain" : undefined} />
      {vm.priority === "high" && <ArrowUp />}
      {vm.priority === "low" && <ArrowDown />}
    </span>
  );
}
