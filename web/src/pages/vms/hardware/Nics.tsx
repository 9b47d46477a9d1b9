import { Cable, Plus, Trash2 } from "lucide-preact";
import type { Nic, Vm } from "../../../api/generated/records";
import { ActionButton } from "../../../components/Button";
import { Card } from "../../../components/Card";
import { SelectField } from "../../../components/Field";
import { Table, type Column } from "../../../components/Table";
import { useValue } from "../../../components/value";
import { networkLabel, networkName, networksOn } from "../../networking/state";
import { atOwner, ChangeDialog, hardwareAction, planned } from "./ChangeDialog";
import { FRESH_NIC, NicFields, nicRequest } from "./NicFields";
import { NONE, Pending, withPending, type Row } from "./rows";

export const nicColumns = (vm: Vm): Column<Nic>[] => [
  { title: "Network", cell: ({ network }) => <bdi>{networkName(vm.host_id, network)}</bdi> },
  { title: "MAC address", width: 160, cell: ({ mac }) => <code>{mac}</code> },
  { title: "Model", width: 90, cell: ({ model }) => model },
];

const removeNic = (vm: Vm, { mac, network }: Nic) =>
  hardwareAction(
    vm,
    "Remove…",
    Trash2,
    <ChangeDialog
      vm={vm}
      title="Remove network adapter"
      verb="Remove"
      danger
      change={{ remove_nics: [mac] }}
    >
      <p>
        The guest loses <code>{mac}</code>, and its connections through it to{" "}
        <bdi>{networkName(vm.host_id, network)}</bdi>.
      </p>
    </ChangeDialog>,
  );

const connectNic = (vm: Vm, { mac }: Nic) =>
  atOwner(vm, hardwareAction(vm, "Connect…", Cable, <ConnectNic vm={vm} mac={mac} />));

export function Nics({ vm }: { vm: Vm }) {
  const columns: Column<Row<Nic>>[] = [
    ...nicColumns(vm),
    { title: "Note", width: 150, cell: (nic) => <Pending {...nic} /> },
    {
      title: "Actions",
      width: 230,
      look: "actions",
      cell: (nic) =>
        nic.pending !== "detach" && (
          <>
            <ActionButton small action={connectNic(vm, nic)} />{" "}
            <ActionButton small action={removeNic(vm, nic)} />
          </>
        ),
    },
  ];
  const add = atOwner(vm, hardwareAction(vm, "Add adapter…", Plus, <AddNic vm={vm} />));
  return (
    <Card title="Network adapters" aside={<ActionButton small action={add} />} flush>
      <Table
        label="Network adapters"
        rows={withPending(vm.nics, planned(vm).nics, ({ mac }) => mac)}
        columns={columns}
        keyOf={({ mac }) => mac}
        empty={NONE}
      />
    </Card>
  );
}

function ConnectNic({ vm, mac }: { vm: Vm; mac: string }) {
  const before = planned(vm).nics.find((nic) => nic.mac === mac)?.network ?? "";
  const network = useValue(before);
  const choices = networksOn(vm.host_id).map((each) => ({
    value: each.key,
    label: networkLabel(each),
  }));
  const gone = choices.some(({ value }) => value === before)
    ? []
    : [{ value: before, label: `${before} · not on the host` }];
  return (
    <ChangeDialog
      vm={vm}
      title="Connect to another network"
      verb="Connect"
      blocked={network.value === before && "Choose another network."}
      change={{ connect_nics: [{ mac, network: network.value }] }}
    >
      <SelectField
        name="hardware.connect_nics[0].network"
        label="Network"
        hint={`${mac} keeps its MAC address and its filter.`}
        choices={[...choices, ...gone]}
        {...network}
      />
    </ChangeDialog>
  );
}

function AddNic({ vm }: { vm: Vm }) {
  const nic = useValue(FRESH_NIC);
  return (
    <ChangeDialog
      vm={vm}
      title="Add a network adapter"
      verb="Add"
      wide
      change={{ add_nics: [nicRequest(nic.value)] }}
    >
      <NicFields name="hardware.add_nics[0]" hostId={vm.host_id} {...nic} />
    </ChangeDialog>
  );
}
