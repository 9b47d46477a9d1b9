import { Magnet } from "lucide-preact";
import { api } from "../../api/client";
import type { AffinityRule } from "../../api/generated/records";
import { ActionButton } from "../../components/Button";
import { Card } from "../../components/Card";
import { actionsColumn } from "../../components/columns";
import { Empty } from "../../components/Empty";
import { ListTable, type ListColumn } from "../../components/ListTable";
import { Loaded } from "../../components/Loaded";
import { ObjectLink } from "../../components/ObjectLink";
import { Sentences } from "../../components/Sentences";
import { Status, type State } from "../../components/Status";
import { useReading } from "../../state/reading";
import { createRule, KINDS, ruleActions } from "./ruleActions";

function ruleState({ met, hard, unsatisfiable }: AffinityRule): State {
  if (unsatisfiable) return { label: "Unsatisfiable", tone: hard ? "bad" : "warning" };
  if (met === null) return { label: "Unknown", tone: "neutral" };
  return met ? { label: "Met", tone: "good" } : { label: "Broken", tone: hard ? "bad" : "warning" };
}

const COLUMNS: ListColumn<AffinityRule>[] = [
  {
    title: "Name",
    width: 160,
    value: ({ name }) => name,
    cell: ({ name }) => <bdi title={name}>{name}</bdi>,
  },
  {
    title: "State",
    width: 130,
    value: (rule) => ruleState(rule).label,
    cell: (rule) => <Status {...ruleState(rule)} />,
  },
  {
    title: "Rule",
    width: 200,
    value: ({ kind }) => KINDS[kind],
    cell: ({ kind, hard }) => `${KINDS[kind]}, ${hard ? "hard" : "soft"}`,
  },
  {
    title: "Applies to",
    look: "sentence",
    value: ({ vms, hosts }) => [...vms, ...hosts].map(({ name }) => name).join(" "),
    cell: ({ vms, hosts, violations, unsatisfiable, hard }) => (
      <>
        <span class="badges">
          {vms.map((vm) => (
            <ObjectLink key={vm.id} kind="vm" {...vm} />
          ))}
          {hosts.length > 0 && "on"}
          {hosts.map((host) => (
            <ObjectLink key={host.id} kind="host" {...host} />
          ))}
        </span>
        <Sentences
          tone={hard ? "bad" : "warning"}
          of={
            unsatisfiable ? [...violations, `No host can satisfy it. ${unsatisfiable}`] : violations
          }
        />
      </>
    ),
  },
  actionsColumn((rule) => rule.name, ruleActions),
];

export function Rules({ id }: { id: string }) {
  const reading = useReading(() => api.list_affinity_rules({ id }), [id]);
  const empty = (
    <Empty
      icon={Magnet}
      title="No affinity rules"
      action={<ActionButton tone="primary" action={createRule(id)} />}
    >
      A rule keeps VMs together, apart, or on certain hosts. Placement, failover, maintenance and
      balancing all follow it.
    </Empty>
  );
  return (
    <Card flush>
      <Loaded reading={reading}>
        {({ items }) => (
          <ListTable
            label="Affinity rules"
            rows={items}
            columns={COLUMNS}
            keyOf={({ id }) => id}
            filter="Filter rules"
            tools={<ActionButton small action={createRule(id)} />}
            empty={empty}
          />
        )}
      </Loaded>
    </Card>
  );
}
