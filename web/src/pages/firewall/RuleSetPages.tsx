import { Shield } from "lucide-preact";
import { api, readAll } from "../../api/client";
import type { RuleSetUse } from "../../api/generated/records";
import { ActionButton } from "../../components/Button";
import { Card } from "../../components/Card";
import { actionsColumn } from "../../components/columns";
import { Empty } from "../../components/Empty";
import { ListTable, type ListColumn } from "../../components/ListTable";
import { Loaded } from "../../components/Loaded";
import { Menu } from "../../components/Menu";
import { Notice } from "../../components/Notice";
import { Page } from "../../components/Page";
import { Status } from "../../components/Status";
import { Table } from "../../components/Table";
import { useReading } from "../../state/reading";
import { few } from "../../text/lists";
import { count } from "../../text/units";
import { applyRuleSet, createRuleSet, deleteRuleSet, editRuleSet } from "./actions";
import { numbered, RULE_COLUMNS, ruleSetPage } from "./rules";

const BEHIND_NAMED = 20;

function Use({ vm_count, behind }: RuleSetUse) {
  if (vm_count === 0) return <Status label="Not in use" tone="neutral" />;
  if (behind.length === 0) return <Status label="Up to date" tone="good" />;
  return <Status label={`Behind on ${count(behind.length, "VM")}`} tone="warning" />;
}

const COLUMNS: ListColumn<RuleSetUse>[] = [
  {
    title: "Name",
    value: ({ name }) => name,
    cell: ({ id, name }) => (
      <a href={ruleSetPage(id)} title={name}>
        <bdi>{name}</bdi>
      </a>
    ),
  },
  {
    title: "Rules",
    width: 90,
    look: "number",
    value: ({ rules }) => rules.length,
    cell: ({ rules }) => rules.length,
  },
  {
    title: "VMs",
    width: 90,
    look: "number",
    value: ({ vm_count }) => vm_count,
    cell: ({ vm_count }) => vm_count,
  },
  { title: "State", width: 240, value: ({ behind }) => behind.length, cell: Use },
  actionsColumn(
    (set) => set.name,
    (set) => [editRuleSet(set), applyRuleSet(set), deleteRuleSet(set)],
  ),
];

export function RuleSetsPage() {
  const reading = useReading(() => readAll(api.list_rule_sets), []);
  const empty = (
    <Empty icon={Shield} title="No rule sets yet" action={<ActionButton action={createRuleSet} />}>
      Write rules once, then put them on the network adapters of any VM, on its Firewall tab.
    </Empty>
  );
  return (
    <Page
      icon={Shield}
      title="Firewall"
      actions={<ActionButton tone="primary" action={createRuleSet} />}
    >
      <Card flush>
        <Loaded reading={reading}>
          {(sets) => (
            <ListTable
              label="Rule sets"
              rows={sets}
              columns={COLUMNS}
              keyOf={({ id }) => id}
              filter="Filter rule sets"
              empty={empty}
            />
          )}
        </Loaded>
      </Card>
    </Page>
  );
}

export function RuleSetPage({ id }: { id: string }) {
  const reading = useReading(() => api.get_rule_set({ id }), [id]);
  return <Loaded reading={reading}>{(set) => <RuleSetView set={set} />}</Loaded>;
}

function RuleSetView({ set }: { set: RuleSetUse }) {
  const { name, rules, vm_count, behind } = set;
  return (
    <Page
      icon={Shield}
      title={name}
      above={[{ label: "Firewall", href: "/firewall" }]}
      status={<Use {...set} />}
      actions={
        <>
          <ActionButton tone="primary" action={editRuleSet(set)} />
          <Menu label="Actions" actions={[applyRuleSet(set), deleteRuleSet(set)]} />
        </>
      }
    >
      {behind.length > 0 && (
        <Notice
          tone="warning"
          title={`${count(behind.length, "VM has", "VMs have")} an older copy of these rules`}
          action={<ActionButton action={applyRuleSet(set)} />}
        >
          {few(behind, BEHIND_NAMED)}
        </Notice>
      )}
      <Card
        title="Rules"
        aside={
          <span class="muted">The first that matches decides · On {count(vm_count, "VM")}</span>
        }
        flush
      >
        <Table
          label="Rules"
          rows={numbered(rules)}
          columns={RULE_COLUMNS}
          keyOf={({ number }) => number}
          empty={<p class="card-body muted">It has no rules. Edit it to add some.</p>}
        />
      </Card>
    </Page>
  );
}
