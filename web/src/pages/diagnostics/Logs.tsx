import { ScrollText } from "lucide-preact";
import type { Request } from "../../api/client";
import type { Logs as Entries } from "../../api/generated/records";
import { Button } from "../../components/Button";
import { Card } from "../../components/Card";
import { Empty } from "../../components/Empty";
import { Select, type Choice } from "../../components/Field";
import { Refresh, SnapshotAge, Taken } from "../../components/Snapshot";
import { Filter, REAL_PAUSE_MS, useSettled } from "../../components/TableTools";
import { asked, setQuery } from "../../state/location";
import { useSnapshot } from "../../state/snapshot";
import { count, number } from "../../text/units";
import { LogTable } from "./LogTable";
import "./Logs.css";

type LogFilter = Request<"read_controller_logs">;

export const PRIORITIES: Choice<NonNullable<LogFilter["priority"]>>[] = [
  { value: "err", label: "Errors" },
  { value: "warning", label: "Warnings and up" },
  { value: "notice", label: "Notices and up" },
  { value: "info", label: "Info and up" },
  { value: "debug", label: "Debug and up" },
];
const COUNTS = [50, 200, 1000, 5000];

interface Props {
  /** Those to offer. The address may name any other. */
  units: string[];
  read: (filter: LogFilter, stop: AbortSignal) => Promise<Entries>;
  onRefresh?: () => void;
}

/** A machine's journal. The filter is in the address, so that a view can be passed on. */
export function Logs({ units, read, onRefresh }: Props) {
  const unit = asked("unit");
  const priority = PRIORITIES.find(({ value }) => value === asked("priority"))?.value ?? "info";
  const lines = COUNTS.find((each) => each === Number(asked("lines"))) ?? 200;
  const search = useSettled(asked("search"), REAL_PAUSE_MS);
  const logs = useSnapshot(
    (stop) => read({ unit: unit || null, priority, search: search || null, lines }, stop),
    [read, unit, priority, search, lines],
  );
  const again = () => {
    logs.again();
    onRefresh?.();
  };

  const offered = unit && !units.includes(unit) ? [unit, ...units] : units;
  const clear = () => setQuery({ unit: "", priority: "", search: "" });
  const narrowed = Boolean(unit || search || asked("priority"));
  return (
    <Card flush>
      <div class="toolbar log-filter">
        <Filter
          label="Search messages"
          value={asked("search")}
          onChange={(search) => setQuery({ search })}
        />
        <Select
          aria-label="Unit"
          choices={[
            { value: "", label: "All units" },
            ...offered.map((name) => ({ value: name, label: name })),
          ]}
          value={unit}
          onChange={(unit) => setQuery({ unit })}
        />
        <Select
          aria-label="Priority"
          choices={PRIORITIES}
          value={priority}
          onChange={(priority) => setQuery({ priority })}
        />
        <Select
          aria-label="Count"
          choices={COUNTS.map((each) => ({ value: `${each}`, label: `Last ${number(each)}` }))}
          value={`${lines}`}
          onChange={(lines) => setQuery({ lines })}
        />
        <div class="push">
          <Refresh snapshot={{ ...logs, again }} />
        </div>
      </div>
      <Taken snapshot={logs}>
        {({ entries }) => (
          <>
            <p class="log-count row">
              <small class="muted">{count(entries.length, "entry", "entries")}, newest first</small>
              <SnapshotAge snapshot={logs} />
            </p>
            {entries.length > 0 ? (
              <LogTable entries={entries} />
            ) : (
              <Empty
                icon={ScrollText}
                title="No entries"
                action={narrowed && <Button onClick={clear}>Clear the filter</Button>}
              >
                The journal has nothing that matches. Try another unit, or a lower priority.
              </Empty>
            )}
          </>
        )}
      </Taken>
    </Card>
  );
}
