import { Activity } from "lucide-preact";
import { useState } from "preact/hooks";
import { api } from "../../api/client";
import type { Crossing, DistributedSwitch, NetworkHealth } from "../../api/generated/records";
import { Button } from "../../components/Button";
import { Card } from "../../components/Card";
import { Empty } from "../../components/Empty";
import { Sentences } from "../../components/Sentences";
import { SnapshotAge, Taken } from "../../components/Snapshot";
import { Badge } from "../../components/Status";
import { Table, type Column } from "../../components/Table";
import { whyNot } from "../../state/permission";
import { useSnapshot } from "../../state/snapshot";
import { vlanText } from "../networking/state";
import { whyNoMember } from "./actions";

const faultText = ({ sender, receiver, largest }: Crossing) =>
  `From ${sender} to ${receiver}: nothing ${largest > 0 ? `above ${largest} bytes ` : ""}arrived.`;

const COLUMNS: Column<NetworkHealth>[] = [
  { title: "Network", width: 170, cell: ({ name }) => <bdi title={name}>{name}</bdi> },
  { title: "VLAN", width: 100, cell: ({ vlan }) => vlanText(vlan) },
  { title: "MTU", width: 70, look: "number", cell: ({ mtu }) => mtu },
  {
    title: "Outcome",
    width: 125,
    cell: ({ proven, faults }) => (
      <Badge tone={proven ? "good" : faults.length > 0 ? "bad" : "neutral"}>
        {proven ? "Proven" : "Not proven"}
      </Badge>
    ),
  },
  {
    title: "Detail",
    look: "sentence",
    cell: ({ summary, faults }) => (
      <>
        {summary}
        <Sentences tone="bad" of={faults.map(faultText)} />
      </>
    ),
  },
];

/** It sends real traffic, so it runs only when asked. */
export function HealthCheck({ declared }: { declared: DistributedSwitch }) {
  const [asked, setAsked] = useState(false);
  if (asked) return <Report id={declared.id} />;
  const run = (
    <Button
      tone="primary"
      disabledBecause={whyNot("check_switch") ?? whyNoMember(declared)}
      onClick={() => setAsked(true)}
    >
      Run the check
    </Button>
  );
  return (
    <Card flush>
      <Empty icon={Activity} title="Prove each VLAN and the MTU" action={run}>
        The members send each other real frames, small and full-sized, on every network. This finds
        a port of a physical switch that lacks a VLAN or drops large frames.
      </Empty>
    </Card>
  );
}

function Report({ id }: { id: string }) {
  const report = useSnapshot((stop) => api.check_switch({ id }, stop), [id]);
  const aside = (
    <>
      <SnapshotAge snapshot={report} />
      <Button small busy={report.busy} onClick={report.again}>
        Run it again
      </Button>
    </>
  );
  return (
    <Card title="Health check" aside={aside} flush>
      <Taken snapshot={report} waiting="Sending frames between the members…">
        {({ hosts, left_out, networks }) => (
          <>
            <div class="toolbar">
              <div>
                {hosts.length > 0 ? `Took part: ${hosts.join(", ")}.` : "No host took part."}
                <Sentences tone="warning" of={left_out} />
              </div>
            </div>
            <Table
              label="Health of the networks"
              rows={networks}
              columns={COLUMNS}
              keyOf={({ network_id }) => network_id}
              empty={<p class="card-body muted">The switch has no network to check.</p>}
            />
          </>
        )}
      </Taken>
    </Card>
  );
}
