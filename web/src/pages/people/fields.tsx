import { api } from "../../api/client";
import type { Capability } from "../../api/generated/records";
import { standalone } from "../../api/role";
import { byName, Checkbox, SelectField, TextField } from "../../components/Field";
import { Loaded } from "../../components/Loaded";
import { among, part, type Value } from "../../components/value";
import { clusters, folders } from "../../state/inventory";
import { may, type Place } from "../../state/permission";
import { useSnapshot } from "../../state/snapshot";
import { folderPath } from "../../text/lists";

export const WHOLE_FLEET = { cluster: "", folder: "" };
type ScopeForm = typeof WHOLE_FLEET;

export const scopeRequest = ({ cluster, folder }: ScopeForm) => ({
  cluster_id: cluster || null,
  folder: folderPath(folder),
});

export function scopeName({ cluster_id, folder }: Place): string {
  const cluster = clusters.value.find(({ id }) => id === cluster_id)?.name ?? cluster_id;
  if (folder) return `Folder ${folder}` + (cluster ? ` in ${cluster}` : "");
  return cluster ? `Cluster ${cluster}` : "The fleet";
}

export function ScopeFields(form: Value<ScopeForm>) {
  if (standalone.value) return null;
  const choices = clusters.value.map(byName);
  return (
    <div class="field-row">
      <SelectField
        name="cluster_id"
        label="Cluster"
        choices={[{ value: "", label: "The whole fleet" }, ...choices]}
        {...part(form, "cluster")}
      />
      <TextField
        name="folder"
        label="Folder"
        hint="Only the VMs in it and its subfolders."
        optional
        placeholder="Any"
        suggestions={folders.value.data?.map(({ path }) => path)}
        {...part(form, "folder")}
      />
    </div>
  );
}

export function CapabilityFields(
  props: Value<string[]> & { offer: (each: Capability) => boolean },
) {
  const reading = useSnapshot(() => api.list_capabilities({}), []);
  return (
    <Loaded reading={reading}>
      {({ items }) => (
        <div class="stack" role="group" aria-label="Capabilities">
          {items.filter(props.offer).map(({ name, meaning, scoped }) => (
            <Checkbox
              key={name}
              label={name}
              hint={`${meaning}.${scoped ? "" : " Counts only on the whole fleet."}`}
              disabledBecause={!may(name) && "You do not hold it."}
              {...among(props, name)}
            />
          ))}
        </div>
      )}
    </Loaded>
  );
}
