import { Unplug } from "lucide-preact";
import { api } from "../../../api/client";
import type { GuestFileSystem, GuestInterface, Vm } from "../../../api/generated/records";
import { ActionButton } from "../../../components/Button";
import { Card, Facts } from "../../../components/Card";
import { Empty } from "../../../components/Empty";
import { Loaded } from "../../../components/Loaded";
import { Meter, share } from "../../../components/Meter";
import { Table, type Column } from "../../../components/Table";
import { useReading } from "../../../state/reading";
import { mib } from "../../../text/units";
import { insertGuestTools } from "../hardware/machineActions";
import { whyNoAgent } from "../state";
import { copyFileIn, copyFileOut } from "./GuestFiles";

const said = (text: string | null) =>
  text ? <bdi>{text}</bdi> : <span class="muted">Not reported</span>;

const INTERFACE_COLUMNS: Column<GuestInterface>[] = [
  { title: "Name", width: 160, cell: ({ name }) => <bdi>{name}</bdi> },
  { title: "MAC address", width: 180, cell: ({ mac }) => mac && <code>{mac}</code> },
  {
    title: "Addresses",
    look: "sentence",
    cell: ({ addresses }) =>
      addresses.length > 0 ? <code>{addresses.join(", ")}</code> : <span class="muted">None</span>,
  },
];

function Usage({ mount_point, used_mib, capacity_mib }: GuestFileSystem) {
  if (used_mib === null || capacity_mib === null) return said(null);
  const text = `${mib(used_mib)} of ${mib(capacity_mib)}`;
  return (
    <Meter label={`Used on ${mount_point}`} percent={share(used_mib, capacity_mib)} text={text} />
  );
}

const FILE_SYSTEM_COLUMNS: Column<GuestFileSystem>[] = [
  { title: "Mounted at", cell: ({ mount_point }) => <code>{mount_point}</code> },
  { title: "Type", width: 120, cell: ({ type }) => type },
  { title: "Used", width: 300, cell: (each) => <Usage {...each} /> },
];

export function Guest({ vm }: { vm: Vm }) {
  const why = whyNoAgent(vm);
  if (!why) return <Report vm={vm} />;
  return (
    <Card flush>
      <Empty
        icon={Unplug}
        title="The guest cannot be asked"
        action={
          !vm.stale && vm.state === "running" && <ActionButton action={insertGuestTools(vm)} />
        }
      >
        {why}
      </Empty>
    </Card>
  );
}

function Report({ vm }: { vm: Vm }) {
  const { id } = vm;
  const copying = [copyFileIn(vm), copyFileOut(vm)].map((action) => (
    <ActionButton key={action.label} small action={action} />
  ));
  const reading = useReading(() => api.get_guest({ id }), [id]);
  return (
    <Loaded reading={reading}>
      {({ hostname, os, kernel, agent_version, interfaces, file_systems }) => (
        <>
          <Card title="As the guest reports it" aside={copying}>
            <Facts
              facts={{
                "Host name": said(hostname),
                System: said(os),
                Kernel: said(kernel),
                Agent: said(agent_version),
              }}
            />
          </Card>
          <Rows title="Interfaces" rows={interfaces} columns={INTERFACE_COLUMNS} />
          <Rows title="File systems" rows={file_systems} columns={FILE_SYSTEM_COLUMNS} />
        </>
      )}
    </Loaded>
  );
}

function Rows<Row>({
  title,
  rows,
  columns,
}: {
  title: string;
  rows: Row[] | null;
  columns: Column<Row>[];
}) {
  const none = <p class="card-body muted">{rows ? "It has none." : "Its agent does not say."}</p>;
  return (
    <Card title={title} flush>
      <Table
        label={title}
        rows={rows ?? []}
        columns={columns}
        keyOf={(row) => rows!.indexOf(row)}
        empty={none}
      />
    </Card>
  );
}
