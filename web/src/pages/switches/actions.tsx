import { Pencil, Plus, RefreshCw, Trash2 } from "lucide-preact";
import { api } from "../../api/client";
import type {
  Cluster,
  DeclaredNetwork,
  DistributedSwitch,
  SwitchWork,
} from "../../api/generated/records";
import type { Action } from "../../components/action";
import { openDialog } from "../../components/Dialog";
import { Checkbox, NumberField, TextField } from "../../components/Field";
import { FormDialog } from "../../components/Form";
import { removal } from "../../components/removal";
import { ifChanged, part, useValue, type Value } from "../../components/value";
import { leave, navigate, pageOf } from "../../state/location";
import { follow } from "../../state/tasks";
import { count } from "../../text/units";
import { FRESH_SHAPE, ShapeFields, VlanField, vlanOf, type Shape } from "../networking/fields";

type Props = { declared: DistributedSwitch };

/** The declaration has changed by now. Each host's task goes on in the dock. */
export const realize = async (work: Promise<SwitchWork>) =>
  (await work).tasks.forEach((task) => follow(task));

export const whyNoMember = ({ members }: DistributedSwitch) =>
  members.length === 0 && "No host is attached.";

export const createSwitch = (cluster: Cluster): Action => ({
  label: "Create switch…",
  icon: Plus,
  operation: "create_switch",
  run: () => openDialog(<CreateSwitch cluster={cluster} />),
});

export const applySwitch = (declared: DistributedSwitch): Action => ({
  label: "Apply again",
  icon: RefreshCw,
  operation: "apply_switch",
  blocked: whyNoMember(declared),
  run: () => realize(api.apply_switch({ id: declared.id })),
});

export const editSwitch = (declared: DistributedSwitch): Action => ({
  label: "Edit…",
  icon: Pencil,
  operation: "edit_switch",
  run: () => openDialog(<EditSwitch declared={declared} />),
});

export const deleteSwitch = (declared: DistributedSwitch): Action => ({
  label: "Delete…",
  icon: Trash2,
  operation: "delete_switch",
  danger: true,
  blocked:
    declared.members.length > 0 && `Detach its ${count(declared.members.length, "host")} first.`,
  run: () => openDialog(<DeleteSwitch declared={declared} />),
});

export const addNetwork = (declared: DistributedSwitch): Action => ({
  label: "Add network…",
  icon: Plus,
  operation: "add_network",
  run: () => openDialog(<NetworkDialog declared={declared} />),
});

export const networkActions = (declared: DistributedSwitch, old: DeclaredNetwork): Action[] => [
  {
    label: "Edit…",
    icon: Pencil,
    operation: "edit_network",
    run: () => openDialog(<NetworkDialog declared={declared} old={old} />),
  },
  removal(
    "Remove",
    "network",
    "remove_network",
    () => realize(api.remove_network({ id: declared.id, network_id: old.id })),
    <>
      Every member loses <strong>{old.name}</strong>. This is refused while a VM or an adapter is on
      it.
    </>,
  ),
];

const shapeRequest = ({ slots, bond, mtu }: Shape) => ({
  slots: Number(slots),
  bond,
  mtu: Number(mtu),
});

const ExpectedMtu = (shape: Value<Shape>) => (
  <NumberField
    name="mtu"
    label="MTU"
    hint="It is only checked. Set it on each host's management switch."
    {...part(shape, "mtu")}
  />
);

function CreateSwitch({ cluster }: { cluster: Cluster }) {
  const name = useValue("");
  const onManagement = useValue(false);
  const shape = useValue(FRESH_SHAPE);
  async function create() {
    const { id } = await api.create_switch({
      cluster_id: cluster.id,
      name: name.value.trim(),
      ...(onManagement.value
        ? { on_management: true, mtu: Number(shape.value.mtu) }
        : shapeRequest(shape.value)),
    });
    navigate(pageOf("switch", id));
  }
  return (
    <FormDialog
      title="Create a distributed switch"
      verb="Create"
      operation="create_switch"
      wide
      onSubmit={create}
    >
      <TextField
        name="name"
        label="Name"
        hint="No host changes yet. You add its networks and attach hosts next."
        {...name}
      />
      <Checkbox
        label="Use each host's management switch"
        hint="Its networks share the management uplinks, and need no NICs of their own."
        {...onManagement}
      />
      {onManagement.value ? <ExpectedMtu {...shape} /> : <ShapeFields {...shape} />}
    </FormDialog>
  );
}

function EditSwitch({ declared }: Props) {
  const { id, revision, on_management, members } = declared;
  const name = useValue(declared.name);
  const shape = useValue({
    slots: `${declared.slots}`,
    bond: declared.bond,
    mtu: `${declared.mtu}`,
  });
  const { slots, bond, mtu } = shapeRequest(shape.value);
  const save = () =>
    realize(
      api.edit_switch({
        id,
        revision,
        name: ifChanged(name.value.trim(), declared.name),
        slots: ifChanged(slots, declared.slots),
        bond: ifChanged(bond, declared.bond),
        mtu: ifChanged(mtu, declared.mtu),
      }),
    );
  return (
    <FormDialog title="Edit switch" verb="Save" operation="edit_switch" wide onSubmit={save}>
      <TextField name="name" label="Name" {...name} />
      {on_management ? <ExpectedMtu {...shape} /> : <ShapeFields {...shape} />}
      {members.length > 0 && (
        <p class="muted">Saving takes the change to {count(members.length, "host")}.</p>
      )}
    </FormDialog>
  );
}

function DeleteSwitch({ declared: { id, name, networks, cluster_id } }: Props) {
  async function remove() {
    await api.delete_switch({ id });
    leave(pageOf("switch", id), `${pageOf("cluster", cluster_id)}/switches`);
  }
  return (
    <FormDialog
      title="Delete switch"
      verb="Delete"
      operation="delete_switch"
      danger
      onSubmit={remove}
    >
      <p>
        No host is attached to <strong>{name}</strong>.
        {networks.length > 0 &&
          ` Its networks are deleted with it: ${networks.map((each) => each.name).join(", ")}.`}
      </p>
    </FormDialog>
  );
}

function NetworkDialog({ declared: { id, revision }, old }: Props & { old?: DeclaredNetwork }) {
  const name = useValue(old?.name ?? "");
  const vlan = useValue(`${old?.vlan ?? ""}`);
  const network = { id, name: name.value.trim(), vlan: vlanOf(vlan.value) };
  const save = () =>
    realize(
      old
        ? api.edit_network({ ...network, network_id: old.id, revision })
        : api.add_network(network),
    );
  return (
    <FormDialog
      title={old ? "Edit network" : "Add network"}
      verb={old ? "Save" : "Add"}
      operation={old ? "edit_network" : "add_network"}
      onSubmit={save}
    >
      <div class="field-row">
        <TextField name="name" label="Name" {...name} />
        <VlanField name="vlan" {...vlan} />
      </div>
    </FormDialog>
  );
}
