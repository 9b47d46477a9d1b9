import { Layers } from "lucide-preact";
import { api } from "../../api/client";
import type { ClusterHci, StorageNetwork } from "../../api/generated/records";
import type { Action } from "../../components/action";
import { openDialog } from "../../components/Dialog";
import { SelectField, TextField } from "../../components/Field";
import { useValue } from "../../components/value";
import { Wizard } from "../../components/Wizard";
import { underWay } from "../../state/tasks";
import { few } from "../../text/lists";
import { membersOf } from "../clusters/members";
import { DiskChooser, Erasure, Plan, useDiskChoice, usePlan, whyUnready } from "./choosing";

export const enableHci = ({ cluster_id }: ClusterHci): Action => ({
  label: "Enable HCI…",
  icon: Layers,
  operation: "enable_hci",
  blocked: membersOf(cluster_id).length < 2 && "The cluster needs at least two members.",
  run: () => openDialog(<EnableHci id={cluster_id} />),
});

const networkChoice = ({ subnet, name, missing }: StorageNetwork) => ({
  value: subnet,
  label: `${subnet} · ${name}`,
  disabledBecause: missing.length > 0 && `missing on ${few(missing)}`,
});

function EnableHci({ id }: { id: string }) {
  const choice = useDiskChoice(id, () => true);
  const name = useValue("hci");
  const network = useValue("");
  const { disks, found } = choice;
  const subnet = network.value || undefined;
  const plan = usePlan(id, disks, subnet);
  const networks = found.data?.networks.map(networkChoice) ?? [];

  const placing = (
    <>
      <p>
        Every write crosses this network to the other copies, and so does a rebuild. A network of
        its own, at 10 Gbit/s or more, keeps that apart from management and VMs. A host gets a
        storage adapter on its Networking tab.
      </p>
      <SelectField
        name="subnet"
        label="Storage network"
        hint="Automatic takes the storage adapters' network, or else the management network."
        choices={[{ value: "", label: "Automatic" }, ...networks]}
        {...network}
      />
    </>
  );
  const confirming = (
    <>
      <TextField name="name" label="Datastore's name" {...name} />
      <Erasure choice={choice} />
    </>
  );
  return (
    <Wizard
      title="Enable HCI"
      verb="Erase and enable"
      operation="enable_hci"
      danger
      blocked={whyUnready(choice, plan)}
      steps={[
        { title: "Disks", fields: /^disks/, panel: <DiskChooser choice={choice} /> },
        { title: "Network", fields: /^subnet/, panel: placing },
        { title: "Plan", panel: <Plan plan={plan} /> },
        { title: "Confirm", fields: /^name/, panel: confirming },
      ]}
      onSubmit={async () =>
        underWay(await api.enable_hci({ id, disks, subnet, name: name.value.trim() }))
      }
    />
  );
}
