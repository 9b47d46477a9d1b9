import { byName, SelectField } from "../../components/Field";
import { clusters } from "../../state/inventory";

/** Chooses a host's cluster by id. The empty string is none. */
export function ClusterField(props: { value: string; onChange: (id: string) => void }) {
  const choices = [{ value: "", label: "None" }, ...clusters.value.map(byName)];
  return <SelectField name="cluster_id" label="Cluster" choices={choices} {...props} />;
}
