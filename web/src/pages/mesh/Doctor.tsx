import { api } from "../../api/client";
import type { Diagnosis, DoctorFinding } from "../../api/generated/records";
import { Card } from "../../components/Card";
import { ListTable, type ListColumn } from "../../components/ListTable";
import { Retake, Taken } from "../../components/Snapshot";
import { Badge, type Tone } from "../../components/Status";
import { useSnapshot } from "../../state/snapshot";
import { capitalised, count } from "../../text/units";

const TONES: Record<DoctorFinding["outcome"], Tone> = {
  failed: "bad",
  passed: "good",
  skipped: "neutral",
};

const COLUMNS: ListColumn<DoctorFinding>[] = [
  {
    title: "Outcome",
    width: 110,
    value: ({ outcome }) => outcome,
    cell: ({ outcome }) => <Badge tone={TONES[outcome]}>{capitalised(outcome)}</Badge>,
  },
  { title: "Node", width: 140, value: ({ node }) => node, cell: ({ node }) => node },
  {
    title: "Check",
    width: 130,
    value: ({ check }) => check,
    cell: ({ check }) => (check === "dns" ? "DNS" : capitalised(check)),
  },
  { title: "Found", look: "sentence", value: ({ detail }) => detail, cell: ({ detail }) => detail },
];

function Found({ findings, pairs }: Diagnosis) {
  const failed = findings.filter(({ outcome }) => outcome === "failed").length;
  const verdict = failed > 0 ? `${count(failed, "check")} failed` : "No check failed";
  return (
    <ListTable
      label="Findings"
      rows={findings}
      columns={COLUMNS}
      keyOf={(finding) => `${findings.indexOf(finding)}`}
      filter="Filter findings"
      tools={`${verdict}; ${count(pairs, "path")} tried`}
      empty={null}
    />
  );
}

export function Doctor() {
  const snapshot = useSnapshot((stop) => api.run_doctor({}, stop), []);
  const aside = <Retake snapshot={snapshot} />;
  return (
    <Card title="Doctor" aside={aside} flush>
      <Taken snapshot={snapshot} waiting="Trying every pair of nodes…">
        {(diagnosis) => <Found {...diagnosis} />}
      </Taken>
    </Card>
  );
}
