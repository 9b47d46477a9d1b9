import { api } from "../../api/client";
import type { Difference, Tally } from "../../api/generated/records";
import { Card } from "../../components/Card";
import { Notice } from "../../components/Notice";
import { Refresh, Taken } from "../../components/Snapshot";
import { Table, type Column } from "../../components/Table";
import { useSnapshot } from "../../state/snapshot";
import { capitalised, number } from "../../text/units";

const TONES = { merged: "good", differs: "warning", unread: "info" } as const;

const kindName = (kind: string) => (kind === "vm" ? "VM" : capitalised(kind.replace("-", " ")));

const counted = (title: string, field: Exclude<keyof Tally, "kind">): Column<Tally> => ({
  title,
  look: "number",
  cell: (tally) => number(tally[field]),
});

const TALLIES: Column<Tally>[] = [
  { title: "Kind", cell: ({ kind }) => kindName(kind) },
  counted("Ours", "ours"),
  counted("Theirs", "theirs"),
  counted("Merged", "merged"),
  counted("Different", "differ"),
];

const DIFFERENCES: Column<Difference>[] = [
  {
    title: "Record",
    look: "sentence",
    cell: ({ kind, name, id }) => (
      <span title={id}>
        {kindName(kind)} <bdi>{name}</bdi>
      </span>
    ),
  },
  { title: "Field", look: "sentence", cell: ({ field }) => <code>{field}</code> },
  { title: "Ours", look: "sentence", cell: ({ ours }) => <code>{ours}</code> },
  { title: "Theirs", look: "sentence", cell: ({ theirs }) => <code>{theirs}</code> },
];

/** How an estate's records compare with those of ours that have the same ids. */
export function Verdict({ id }: { id: string }) {
  const verdict = useSnapshot(() => api.get_verdict({ id }), [id]);
  return (
    <Taken snapshot={verdict}>
      {({ outcome, summary, tallies, differences }) => (
        <div class="stack">
          <Notice tone={TONES[outcome]} action={<Refresh snapshot={verdict} />}>
            {summary}
          </Notice>
          {differences.length > 0 && (
            <Card flush>
              <Table
                label="Differences"
                rows={differences}
                columns={DIFFERENCES}
                keyOf={({ kind, id, field }) => `${kind} ${id} ${field}`}
                empty={null}
              />
            </Card>
          )}
          {tallies.length > 0 && (
            <Card flush>
              <Table
                label="Records"
                rows={tallies}
                columns={TALLIES}
                keyOf={({ kind }) => kind}
                empty={null}
              />
            </Card>
          )}
        </div>
      )}
    </Taken>
  );
}
