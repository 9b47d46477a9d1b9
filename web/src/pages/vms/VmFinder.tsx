import { useState } from "preact/hooks";
import { api } from "../../api/client";
import type { NamedVm } from "../../api/generated/records";
import { Checkbox } from "../../components/Field";
import { Loaded } from "../../components/Loaded";
import { Filter, PAGE_ROWS, useSettled } from "../../components/TableTools";
import type { Value } from "../../components/value";
import { useReading } from "../../state/reading";
import { count } from "../../text/units";

interface Props extends Value<NamedVm[]> {
  label: string;
  clusterId?: string;
  /** Choosing one lets go of the other. */
  single?: boolean;
}

/** Chooses among VMs, which are too many to list. Those chosen stay in sight whatever is typed. */
export function VmFinder({ label, clusterId: cluster_id, single, value, onChange }: Props) {
  const [text, setText] = useState("");
  const search = useSettled(text).trim() || undefined;
  const found = useReading(
    (stop) => api.list_vms({ cluster_id, search, limit: PAGE_ROWS }, stop),
    [cluster_id, search],
  );
  const among = (vms: NamedVm[], { id }: NamedVm) => vms.some((vm) => vm.id === id);
  const choose = ({ id, name }: NamedVm, on: boolean) =>
    onChange(on ? [...(single ? [] : value), { id, name }] : value.filter((vm) => vm.id !== id));
  return (
    <fieldset class="field">
      <legend>{label}</legend>
      <Filter label="Find a VM" value={text} onChange={setText} />
      <Loaded reading={found}>
        {({ items, total }) => (
          <div class="dialog-list">
            {[...value.filter((vm) => !among(items, vm)), ...items].map((vm) => (
              <Checkbox
                key={vm.id}
                label={vm.name}
                value={among(value, vm)}
                onChange={(on) => choose(vm, on)}
              />
            ))}
            {total === 0 && <p class="muted">No VM was found{cluster_id && " in this cluster"}.</p>}
            {total > items.length && (
              <p class="muted">Type to find among {count(total - items.length, "more VM")}.</p>
            )}
          </div>
        )}
      </Loaded>
    </fieldset>
  );
}
