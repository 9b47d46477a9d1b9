import { ArrowRightLeft, Scale } from "lucide-preact";
import { api } from "../../api/client";
import type { Balance, MemberLoad, Recommendation } from "../../api/generated/records";
import type { Action } from "../../components/action";
import { ActionButton } from "../../components/Button";
import { Card, Facts } from "../../components/Card";
import { Empty } from "../../components/Empty";
import { ListTable, type ListColumn } from "../../components/ListTable";
import { Loaded } from "../../components/Loaded";
import { Meter, percentage } from "../../components/Meter";
import { Notice } from "../../components/Notice";
import { ObjectLink } from "../../components/ObjectLink";
import { Sentences } from "../../components/Sentences";
import { Status } from "../../components/Status";
import { Table, type Column } from "../../components/Table";
import { useReading } from "../../state/reading";
import { underWay } from "../../state/tasks";
import { duration } from "../../text/times";
import { memberColumn, MemberState, NO_MEMBERS } from "../clusters/members";
import { editBalance, MODES, settingsOf } from "./BalanceSettings";

const apply = (id: string, { vm_id, destination_id }: Recommendation): Action => ({
  label: "Apply",
  icon: ArrowRightLeft,
  operation: "apply_recommendation",
  run: async () => underWay(await api.apply_recommendation({ id, vm_id, destination_id })),
});

const moveColumns = (id: string): Column<Recommendation>[] => [
  {
    title: "VM",
    width: 150,
    cell: ({ vm, vm_id }) => <ObjectLink kind="vm" id={vm_id} name={vm} />,
  },
  {
    title: "From",
    width: 160,
    cell: ({ source, source_id }) => <ObjectLink kind="host" id={source_id} name={source} />,
  },
  {
    title: "To",
    width: 160,
    cell: (move) => <ObjectLink kind="host" id={move.destination_id} name={move.destination} />,
  },
  { title: "Why", look: "sentence", cell: ({ reason }) => reason },
  {
    title: "Actions",
    width: 104,
    look: "actions",
    cell: (move) => <ActionButton small action={apply(id, move)} />,
  },
];

function loadColumn(title: string, cause: "cpu" | "memory"): ListColumn<MemberLoad> {
  const percent = (load: MemberLoad) => (load.stale ? null : load[`${cause}_percent`]);
  return {
    title,
    look: "sentence",
    value: (load) => percent(load) ?? -1,
    cell: (load) => (
      <>
        <Meter label={title} percent={percent(load)} text={percentage(percent(load)) ?? ""} />
        {load.overloaded.includes(cause) && <Status label="Overloaded" tone="warning" />}
      </>
    ),
  };
}

const LOAD_COLUMNS: ListColumn<MemberLoad>[] = [
  memberColumn(),
  { title: "State", width: 200, look: "sentence", cell: (load) => <MemberState {...load} /> },
  loadColumn("CPU", "cpu"),
  loadColumn("Memory", "memory"),
  {
    title: "VMs running",
    width: 116,
    look: "number",
    value: ({ running_vms }) => running_vms,
    cell: ({ running_vms, stale }) => (stale ? "?" : running_vms),
  },
];

export function ClusterBalance({ id }: { id: string }) {
  const reading = useReading((stop) => api.get_balance({ id }, stop), [id]);
  return <Loaded reading={reading}>{(read) => <BalanceView id={id} balance={read} />}</Loaded>;
}

function BalanceView({ id, balance }: { id: string; balance: Balance }) {
  const { mode, threshold_percent, margin_percent, window_s, rest_s } = settingsOf(balance);
  const none = (
    <Empty icon={Scale} title={mode === "off" ? "Balancing is off" : "No move is recommended"}>
      {mode === "off"
        ? "Choose a mode in the settings, to have moves recommended or made."
        : balance.waiting.join(" ") ||
          "A move appears here when it would relieve an overloaded host, or mend a broken rule."}
    </Empty>
  );
  return (
    <>
      {balance.notes.length > 0 && (
        <Notice tone="warning" title="No move would mend this">
          <Sentences of={balance.notes} />
        </Notice>
      )}
      <Card title="Settings" aside={<ActionButton small action={editBalance(id, balance)} />}>
        <Facts
          facts={{
            Mode: MODES[mode],
            Overloaded: `CPU or memory over ${threshold_percent}% for ${duration(window_s)}`,
            "A move": `Must gain ${margin_percent}%, and its VM then rests for ${duration(rest_s)}`,
          }}
        />
      </Card>
      <Card title="Recommendations" flush>
        <Table
          label="Recommendations"
          rows={balance.recommendations}
          columns={moveColumns(id)}
          keyOf={({ vm_id }) => vm_id}
          empty={none}
        />
      </Card>
      <Card title="What running VMs take" flush>
        <ListTable
          label="Load of the members"
          rows={balance.hosts}
          columns={LOAD_COLUMNS}
          keyOf={({ host_id }) => host_id}
          isStale={({ stale }) => stale}
          empty={NO_MEMBERS}
        />
      </Card>
    </>
  );
}
