import { Archive } from "lucide-preact";
import { useState } from "preact/hooks";
import { api } from "../../api/client";
import type { Backup, Vm } from "../../api/generated/records";
import { Card } from "../../components/Card";
import { actionsColumn } from "../../components/columns";
import { Empty } from "../../components/Empty";
import { Loaded } from "../../components/Loaded";
import { Badge } from "../../components/Status";
import { Table, type Column } from "../../components/Table";
import {
  Filter,
  NoMatch,
  PAGE_ROWS,
  Pager,
  useOffset,
  useSettled,
} from "../../components/TableTools";
import { useReading } from "../../state/reading";
import { moment } from "../../text/times";
import { bytes } from "../../text/units";
import { pointActions } from "./restoring";

const OF_ITS_VM: Column<Backup> = { title: "VM", cell: ({ vm }) => <bdi title={vm}>{vm}</bdi> };

export const TestOutcome = ({ booted }: { booted: boolean }) => (
  <Badge tone={booted ? "good" : "bad"}>{booted ? "Booted" : "Failed"}</Badge>
);

const COLUMNS: Column<Backup>[] = [
  {
    title: "Taken",
    width: 190,
    cell: ({ taken_at }) => <time dateTime={taken_at}>{moment(taken_at)}</time>,
  },
  { title: "Repository", cell: ({ repository }) => <bdi>{repository}</bdi> },
  { title: "Job", cell: ({ job }) => <bdi>{job ?? "None"}</bdi> },
  { title: "Quiesced", width: 84, cell: ({ quiesced }) => (quiesced ? "Yes" : "No") },
  {
    title: "Added",
    width: 130,
    look: "number",
    cell: ({ added_bytes, data_bytes, why_full }) => (
      <span data-tip={`Of ${bytes(data_bytes)}. ${why_full || "Only changes were read."}`}>
        {bytes(added_bytes) + (why_full && ", full")}
      </span>
    ),
  },
  {
    title: "Test",
    width: 96,
    cell: ({ booted }) =>
      booted === null ? <span class="muted">Untested</span> : <TestOutcome booted={booted} />,
  },
  actionsColumn(
    (point) => `the backup of ${point.vm} from ${moment(point.taken_at)}`,
    pointActions,
  ),
];

/** Every restore point, or those of one VM, a page at a time. */
export function Points({ vm }: { vm?: Vm }) {
  const [text, setText] = useState("");
  const search = useSettled(text).trim() || undefined;
  const [offset, setOffset] = useOffset(search ?? "");
  const vm_id = vm?.id;
  const reading = useReading(
    (stop) => api.list_backups({ vm_id, search, offset, limit: PAGE_ROWS }, stop),
    [vm_id, search, offset],
  );
  const none = (
    <Empty icon={Archive} title="No restore points">
      {vm ? "Back it up now" : "Back a VM up from its Backups tab"}, create a job, or attach a
      repository that has some.
    </Empty>
  );
  return (
    <Card title={vm && "Restore points"} flush>
      {!vm && (
        <div class="toolbar">
          <Filter label="Filter by VM" value={text} onChange={setText} />
        </div>
      )}
      <Loaded reading={reading}>
        {({ items, total }) => (
          <>
            <Table
              label="Restore points"
              rows={items}
              columns={vm ? COLUMNS : [OF_ITS_VM, ...COLUMNS]}
              keyOf={({ id }) => id}
              empty={search ? <NoMatch onClear={() => setText("")} /> : none}
            />
            <Pager offset={offset} total={total} onOffset={setOffset} />
          </>
        )}
      </Loaded>
    </Card>
  );
}
