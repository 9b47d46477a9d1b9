import { Camera, CornerDownRight } from "lucide-preact";
import type { Snapshot, Vm } from "../../../api/generated/records";
import { ActionButton } from "../../../components/Button";
import { Card } from "../../../components/Card";
import { actionsColumn } from "../../../components/columns";
import { Empty } from "../../../components/Empty";
import { Badge } from "../../../components/Status";
import { Table, type Column } from "../../../components/Table";
import { moment } from "../../../text/times";
import { deleteSnapshot, revertSnapshot, takeSnapshot } from "./actions";
import "./Snapshots.css";

type Row = Snapshot & { depth: number; parent?: string };

/** Each after its parent and its elder siblings. */
function inTreeOrder(snapshots: Snapshot[]): Row[] {
  const byAge = snapshots.toSorted((a, b) => a.taken_at - b.taken_at);
  const branch = (snapshot: Snapshot, depth: number, parent?: string): Row[] => [
    { ...snapshot, depth, parent },
    ...byAge
      .filter(({ parent_id }) => parent_id === snapshot.id)
      .flatMap((child) => branch(child, depth + 1, snapshot.name)),
  ];
  return byAge
    .filter(({ parent_id }) => !snapshots.some(({ id }) => id === parent_id))
    .flatMap((root) => branch(root, 0));
}

const contents = ({ memory, quiesced }: Snapshot) =>
  memory ? "Disks and memory" : quiesced ? "Disks, quiesced" : "Disks";

export function Snapshots({ vm }: { vm: Vm }) {
  const columns: Column<Row>[] = [
    {
      title: "Name",
      cell: ({ id, name, depth, parent }) => (
        <div class="row snapshot-name" style={{ "--depth": `${Math.max(0, depth - 1)}` }}>
          {parent && (
            <CornerDownRight role="img" aria-hidden={false} aria-label={`Child of ${parent}:`} />
          )}
          <bdi class="truncate" title={name}>
            {name}
          </bdi>
          {id === vm.snapshot_id && <Badge tone="busy">Current</Badge>}
        </div>
      ),
    },
    { title: "Taken", width: 190, cell: ({ taken_at }) => moment(taken_at * 1000) },
    { title: "Holds", width: 145, cell: contents },
    {
      title: "Description",
      width: 200,
      look: "sentence",
      cell: ({ description }) => <bdi>{description}</bdi>,
    },
    actionsColumn(
      (snapshot) => snapshot.name,
      (snapshot) => [revertSnapshot(vm, snapshot), deleteSnapshot(vm, snapshot)],
    ),
  ];
  const empty = (
    <Empty icon={Camera} title="No snapshots">
      Take one before a risky change, and revert to it if the change goes wrong.
    </Empty>
  );
  return (
    <Card title="Snapshots" aside={<ActionButton small action={takeSnapshot(vm)} />} flush>
      <Table
        label="Snapshots"
        rows={inTreeOrder(vm.snapshots)}
        columns={columns}
        keyOf={({ id }) => id}
        empty={empty}
      />
    </Card>
  );
}
