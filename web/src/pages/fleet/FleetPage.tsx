import { Bell, ListChecks, Network, Server, type LucideIcon } from "lucide-preact";
import { api, readAll, type Page as Items } from "../../api/client";
import type { FleetAlarm, FleetTask, FleetVersion, Gap, Target } from "../../api/generated/records";
import { Card } from "../../components/Card";
import { Empty } from "../../components/Empty";
import { Loaded } from "../../components/Loaded";
import { KIND_ICONS, ObjectLink } from "../../components/ObjectLink";
import { Page } from "../../components/Page";
import { Age } from "../../components/staleness";
import { Badge, Status } from "../../components/Status";
import { Table, type Column } from "../../components/Table";
import { Filter, PAGE_ROWS, Pager, useSettled } from "../../components/TableTools";
import { fleet } from "../../state/fleet";
import { asked, askOffset, offsetAsked, pageOf, setQuery } from "../../state/location";
import { mayCall } from "../../state/permission";
import { useReading } from "../../state/reading";
import { moment } from "../../text/times";
import { capitalised, count, number } from "../../text/units";
import { fold, isOpen, TONES } from "../monitoring/state";
import { Description, TaskStatus } from "../records/TaskTable";
import { ESTATE_COLUMN, estateAsked, EstateFilter, Gaps } from "./gaps";
import { LogSearch } from "./LogSearch";

interface Row {
  id: string;
  estate_id: string;
  far: boolean;
  stale: boolean;
  age_s: number;
}

/** A far target's own `far_id` is relative to its estate, so it leads nowhere from here. */
function TargetLink({ far, estate_id, target }: Row & { target: Target }) {
  if (!far) return <ObjectLink {...target} />;
  const Icon = KIND_ICONS[target.kind];
  const paged = target.kind === "vm" && target.id && !target.far_id;
  return (
    <a class="object-link" href={paged ? pageOf("vm", `${estate_id}/${target.id}`) : undefined}>
      <Icon />
      <bdi class="truncate">{target.name}</bdi>
    </a>
  );
}

const staleFor = ({ stale, age_s }: Row) => (stale ? age_s : undefined);

const ALARMS: Column<FleetAlarm>[] = [
  {
    title: "Severity",
    width: 190,
    cell: (alarm) => (
      <Status
        label={alarm.cause_id ? "Consequence" : capitalised(alarm.severity)}
        tone={alarm.cause_id ? "neutral" : TONES[alarm.severity]}
        staleFor={staleFor(alarm)}
      />
    ),
  },
  ESTATE_COLUMN,
  { title: "Object", width: 150, cell: (alarm) => <TargetLink {...alarm} /> },
  {
    title: "What is wrong",
    look: "sentence",
    cell: ({ message, remedy, acknowledged, silenced }) => (
      <>
        {message} <span class="muted">{remedy}</span>{" "}
        {acknowledged && <Badge tone="neutral">Acknowledged</Badge>}
        {silenced && <Badge tone="neutral">Silenced</Badge>}
      </>
    ),
  },
  { title: "Since", width: 110, look: "sentence", cell: ({ since }) => since && moment(since) },
];

const TASKS: Column<FleetTask>[] = [
  { title: "Task", look: "sentence", cell: (task) => <Description task={task} /> },
  ESTATE_COLUMN,
  { title: "Target", width: 150, cell: (task) => <TargetLink {...task} /> },
  {
    title: "Status",
    width: 150,
    cell: (task) =>
      task.stale && !task.finished_at ? (
        <Status label={capitalised(task.state)} tone="neutral" staleFor={task.age_s} />
      ) : (
        <TaskStatus task={task} />
      ),
  },
  { title: "By", width: 110, cell: ({ actor }) => <bdi title={actor}>{actor}</bdi> },
  { title: "Started", width: 110, look: "sentence", cell: (task) => moment(task.created_at) },
];

const VERSIONS: Column<FleetVersion>[] = [
  { ...ESTATE_COLUMN, width: 180 },
  { title: "Machine", cell: ({ name }) => <bdi title={name}>{name}</bdi> },
  { title: "Kind", cell: ({ kind }) => capitalised(kind) },
  {
    title: "Version",
    cell: ({ version, stale, age_s }) => (
      <>
        {version}{" "}
        {stale && (
          <small>
            as of <Age seconds={age_s} /> ago
          </small>
        )}
      </>
    ),
  },
];

interface ListProps<R> {
  noun: string;
  icon: LucideIcon;
  columns: Column<R>[];
  list: (request: {
    estate_id?: string;
    search?: string;
    offset: number;
    limit: number;
  }) => Promise<Items<R> & { gaps: Gap[] }>;
}

function Merged<R extends Row>({ noun, icon, columns, list }: ListProps<R>) {
  const search = useSettled(asked("search")).trim() || undefined;
  const [estate_id, offset] = [estateAsked(), offsetAsked()];
  const reading = useReading(
    () => list({ estate_id, search, offset, limit: PAGE_ROWS }),
    [list, estate_id, search, offset],
  );
  return (
    <Card flush>
      <div class="toolbar">
        <Filter
          label={`Filter ${noun}s`}
          value={asked("search")}
          onChange={(search) => setQuery({ search, offset: "" })}
        />
        <EstateFilter />
        <span class="muted">{reading.data && count(reading.data.total, noun)}</span>
      </div>
      <Loaded reading={reading}>
        {({ items, total, gaps }) => (
          <>
            <Gaps of={gaps} />
            <Table
              label={`${capitalised(noun)}s`}
              rows={items}
              columns={columns}
              keyOf={({ estate_id, id }) => `${estate_id}/${id}`}
              isStale={({ stale }) => stale}
              empty={
                <Empty icon={icon} title={`No ${noun}s`}>
                  {search ? "None has that text." : "No estate that was read has any."}
                </Empty>
              }
            />
            <Pager offset={offset} total={total} onOffset={askOffset} />
          </>
        )}
      </Loaded>
    </Card>
  );
}

/** All estates together. Their VMs and hosts are on the pages of those names. */
export function FleetPage() {
  const panels = {
    Alarms: <Merged noun="alarm" icon={Bell} columns={ALARMS} list={api.list_fleet_alarms} />,
    Tasks: <Merged noun="task" icon={ListChecks} columns={TASKS} list={api.list_fleet_tasks} />,
    Versions: (
      <Merged noun="machine" icon={Server} columns={VERSIONS} list={api.list_fleet_versions} />
    ),
    ...(mayCall("search_fleet_logs") && { Logs: <LogSearch /> }),
  };
  return <Page icon={Network} title="Fleet" tabs={{ href: "/fleet", panels }} />;
}

/** Other estates' alarms. Ours are counted on the Alarms link. */
export function FarAlarmCount() {
  const far = fleet.value.estates.flatMap(({ far, id }) => (far ? id : [])).join(" ");
  const { data } = useReading(async () => {
    const read = (estate_id: string) =>
      readAll((page) => api.list_fleet_alarms({ ...page, estate_id }));
    return (await Promise.all(far.split(" ").map(read))).flatMap(fold);
  }, [far]);
  if (!data?.length) return null;
  const open = data.filter(isOpen).map(({ severity }) => severity);
  const worst = open.includes("critical") ? "critical" : (open[0] ?? "");
  return <span class={`alarm-count ${worst}`}>{number(data.length)}</span>;
}
