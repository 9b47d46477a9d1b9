import { Pencil, Shield, ShieldOff } from "lucide-preact";
import { api, readAll } from "../../api/client";
import type { NicFilter, Vm } from "../../api/generated/records";
import type { Action } from "../../components/action";
import { openDialog } from "../../components/Dialog";
import { Checkbox, choicesOf, SelectField, TextField } from "../../components/Field";
import { FormDialog } from "../../components/Form";
import { Notice } from "../../components/Notice";
import { removal } from "../../components/removal";
import { Repeated } from "../../components/Repeated";
import { Taken } from "../../components/Snapshot";
import { part, useValue } from "../../components/value";
import { useSnapshot } from "../../state/snapshot";
import { succeeded } from "../../state/tasks";
import { itemsOf } from "../../text/lists";
import { whyStale } from "../vms/state";
import { ACTIONS } from "./rules";

const MAX_SETS = 8;

export const filterOn = (vm: Vm, mac: string) => vm.filters.find((each) => each.mac === mac);

/** With what the API takes for a field that is left out. */
export const inFull = (filter: NicFilter): Required<NicFilter> => ({
  rule_set_ids: [],
  inbound: "drop",
  outbound: "allow",
  pin_mac: true,
  addresses: [],
  ...filter,
});

/** The NIC's own filter goes first, so that a complaint about it names `filters[0]`. */
async function save({ id, revision, filters }: Vm, mac: string, own: NicFilter[]) {
  const others = filters.filter((each) => each.mac !== mac);
  await succeeded(await api.set_firewall({ id, revision, filters: [...own, ...others] }));
}

export const editFilter = (vm: Vm, mac: string): Action => ({
  ...(filterOn(vm, mac) ? { label: "Edit…", icon: Pencil } : { label: "Filter…", icon: Shield }),
  operation: "set_firewall",
  blocked: whyStale(vm),
  run: () => openDialog(<EditFilter vm={vm} mac={mac} />),
});

export const removeFilter = (vm: Vm, mac: string): Action =>
  removal(
    "Remove",
    "the filter",
    "set_firewall",
    () => save(vm, mac, []),
    <>
      All traffic will pass to and from <code>{mac}</code>, and the guest can send from any address.
    </>,
    { icon: ShieldOff, blocked: whyStale(vm) },
  );

function EditFilter({ vm, mac }: { vm: Vm; mac: string }) {
  const old = inFull(filterOn(vm, mac) ?? { mac });
  const form = useValue({ ...old, addresses: old.addresses.join(", ") });
  const sets = useSnapshot(() => readAll(api.list_rule_sets), []);
  const { rule_set_ids, inbound, addresses } = form.value;
  const submit = () => save(vm, mac, [{ ...form.value, addresses: itemsOf(addresses) }]);
  return (
    <FormDialog title={`Filter ${mac}`} verb="Save" operation="set_firewall" wide onSubmit={submit}>
      <Taken snapshot={sets}>
        {(listed) => {
          // A VM that came from elsewhere carries sets that are not listed here.
          const all = new Map([...vm.rule_sets, ...listed].map(({ id, name }) => [id, name]));
          const choices = [...all].map(([value, label]) => ({ value, label }));
          const fresh = choices.find(({ value }) => !rule_set_ids.includes(value))?.value ?? "";
          if (all.size === 0) return <p class="muted">There are no rule sets yet: see Firewall.</p>;
          return (
            <Repeated
              noun="rule set"
              ordered
              most={Math.min(MAX_SETS, all.size)}
              fresh={fresh}
              {...part(form, "rule_set_ids")}
            >
              {(set, index) => (
                <div class="field-row">
                  <SelectField
                    name={`filters[0].rule_set_ids[${index}]`}
                    label={index === 0 ? "First rule set" : "Then"}
                    choices={choices}
                    {...set}
                  />
                </div>
              )}
            </Repeated>
          );
        }}
      </Taken>
      <div class="field-row">
        <SelectField
          name="filters[0].inbound"
          label="Other inbound traffic"
          hint="Replies to the guest pass."
          choices={choicesOf(ACTIONS)}
          {...part(form, "inbound")}
        />
        <SelectField
          name="filters[0].outbound"
          label="Other outbound traffic"
          choices={choicesOf(ACTIONS)}
          {...part(form, "outbound")}
        />
      </div>
      <TextField
        name="filters[0].addresses"
        label="The guest's IP addresses"
        optional
        placeholder="Any"
        hint="What it sends from another address is dropped. Up to 16 addresses or networks."
        {...part(form, "addresses")}
      />
      <Checkbox label="Drop what it sends from another MAC address" {...part(form, "pin_mac")} />
      {inbound === "drop" && rule_set_ids.length === 0 && (
        <Notice tone="warning">With no rule set, nobody can connect to the guest here.</Notice>
      )}
    </FormDialog>
  );
}
