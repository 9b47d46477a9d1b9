import { useMemo } from "preact/hooks";
import type { LogEntry } from "../../api/generated/records";
import { Badge, type Tone } from "../../components/Status";
import { Table, type Column } from "../../components/Table";
import { moment } from "../../text/times";
import "./Logs.css";

/** Only trouble has a colour, so that it stands out. */
const PRIORITIES: Record<LogEntry["priority"], { label: string; tone?: Tone }> = {
  emerg: { label: "Emergency", tone: "bad" },
  alert: { label: "Alert", tone: "bad" },
  crit: { label: "Critical", tone: "bad" },
  err: { label: "Error", tone: "bad" },
  warning: { label: "Warning", tone: "warning" },
  notice: { label: "Notice" },
  info: { label: "Info" },
  debug: { label: "Debug" },
};

export const LOG_COLUMNS: Column<LogEntry>[] = [
  {
    title: "When",
    width: 112,
    look: "sentence",
    cell: ({ unix_time_us }) => {
      const at = new Date(unix_time_us / 1000).toISOString();
      return (
        <time class="muted" dateTime={at} title={at}>
          {moment(at)}
        </time>
      );
    },
  },
  {
    title: "Priority",
    width: 108,
    cell: ({ priority }) => {
      const { label, tone } = PRIORITIES[priority];
      return tone ? <Badge tone={tone}>{label}</Badge> : <span class="muted">{label}</span>;
    },
  },
  { title: "Source", width: 140, cell: ({ source }) => <bdi title={source}>{source}</bdi> },
  { title: "Message", look: "sentence", cell: ({ message }) => <pre>{message}</pre> },
];

/** Every entry is drawn, so that the browser's own search finds it, but only once a reading. */
export function LogTable({ entries }: { entries: LogEntry[] }) {
  return useMemo(
    () => (
      <div class="log">
        <Table
          label="Log entries"
          rows={entries.map((entry, position) => ({ ...entry, position })).reverse()}
          columns={LOG_COLUMNS}
          keyOf={({ position }) => position}
          empty={null}
        />
      </div>
    ),
    [entries],
  );
}
