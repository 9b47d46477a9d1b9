import { ListChecks, X } from "lucide-preact";
import { useState } from "preact/hooks";
import { api } from "../../api/client";
import type { Task } from "../../api/generated/records";
import { machine } from "../../api/role";
import type { Action } from "../../components/action";
import { ActionButton } from "../../components/Button";
import { Card } from "../../components/Card";
import { Empty } from "../../components/Empty";
import { Loaded } from "../../components/Loaded";
import { Progress } from "../../components/Meter";
import { ObjectLink } from "../../components/ObjectLink";
import { useUnobservedSince } from "../../components/staleness";
import { Badge, Status, type Tone } from "../../components/Status";
import { Table, type Column } from "../../components/Table";
import { PAGE_ROWS, Pager } from "../../components/TableTools";
import { useReading } from "../../state/reading";
import { isActive, noteTasks, recentTasks } from "../../state/tasks";
import { duration, moment } from "../../text/times";
import { capitalised } from "../../text/units";
import "./TaskTable.css";

const TONES: Record<Task["state"], Tone> = {
  queued: "neutral",
  running: "busy",
  undoing: "warning",
  succeeded: "good",
  failed: "bad",
  cancelled: "neutral",
};

export function TaskStatus({ task }: { task: Task }) {
  const unobserved = useUnobservedSince() !== null;
  const [label, tone] = [capitalised(task.state), TONES[task.state]];
  // A change of health is something noticed, not work that could succeed or fail.
  if (task.kind.endsWith(".health")) {
    return <Badge tone={tone}>{task.state === "failed" ? "Alert" : "Improved"}</Badge>;
  }
  if (task.state === "succeeded" && task.warning) return <Badge tone="warning">Succeeded</Badge>;
  if (!isActive(task)) return <Badge tone={tone}>{label}</Badge>;
  if (task.state !== "running" || unobserved) return <Status label={label} tone={tone} />;
  return <Progress label={task.title} percent={task.percent} />;
}

const cancel = (task: Task): Action => ({
  label: "Cancel",
  icon: X,
  operation: "cancel_task",
  blocked: !task.cancellable && "This task cannot be stopped at this point.",
  run: async () => noteTasks([await api.cancel_task({ id: task.id })]),
});

function Took({ task }: { task: Task }) {
  if (!task.finished_at) return <ActionButton small action={cancel(task)} />;
  const seconds = (Date.parse(task.finished_at) - Date.parse(task.created_at)) / 1000;
  return <span class="muted">{seconds < 1 ? "< 1 s" : duration(seconds)}</span>;
}

export function Description({ task }: { task: Task }) {
  const detail = task.error?.detail ?? task.message;
  return (
    <>
      <bdi class="task-title truncate" title={task.title}>
        {task.title}
      </bdi>{" "}
      <span class={task.state === "failed" ? "task-detail failed" : "task-detail"}>{detail}</span>
      {task.warning && <span class="task-detail warned">{task.warning}</span>}
    </>
  );
}

const COLUMNS: Column<Task>[] = [
  { title: "Task", look: "sentence", cell: (task) => <Description task={task} /> },
  { title: "Target", width: 160, cell: (task) => <ObjectLink {...task.target} /> },
  { title: "Status", width: 150, cell: (task) => <TaskStatus task={task} /> },
  { title: "By", width: 90, cell: ({ actor }) => <bdi title={actor}>{actor}</bdi> },
  {
    title: "Started",
    width: 110,
    look: "sentence",
    cell: ({ created_at }) => <time dateTime={created_at}>{moment(created_at)}</time>,
  },
  { title: "Took", width: 104, look: "number", cell: (task) => <Took task={task} /> },
];

export function TaskTable({ label, tasks }: { label: string; tasks: Task[] }) {
  const empty = (
    <Empty icon={ListChecks} title="No tasks">
      What operators do, and what the {machine.value} does or notices, appears here as it happens.
    </Empty>
  );
  return (
    <Table label={label} rows={tasks} columns={COLUMNS} keyOf={({ id }) => id} empty={empty} />
  );
}

/** Every task, or those of one object, a page at a time. */
export function TaskHistory({ targetId, active }: { targetId?: string; active?: boolean }) {
  const [offset, setOffset] = useState(0);
  const reading = useReading(
    () => api.list_tasks({ target_id: targetId, active, offset, limit: PAGE_ROWS }),
    [targetId, active, offset],
  );
  // Progress arrives by event, between readings.
  const streamed = new Map(recentTasks.value?.map((task) => [task.id, task]));
  const latest = (task: Task) => (isActive(task) && streamed.get(task.id)) || task;
  return (
    <Card flush>
      <Loaded reading={reading}>
        {({ items, total }) => (
          <>
            <TaskTable label="Tasks" tasks={items.map(latest)} />
            <Pager offset={offset} total={total} onOffset={setOffset} />
          </>
        )}
      </Loaded>
    </Card>
  );
}
