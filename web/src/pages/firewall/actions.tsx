import { Pencil, Plus, RefreshCw } from "lucide-preact";
import { api } from "../../api/client";
import type { RuleSetUse, RuleSetWork } from "../../api/generated/records";
import type { Action } from "../../components/action";
import { openDialog } from "../../components/Dialog";
import { TextField } from "../../components/Field";
import { FormDialog } from "../../components/Form";
import { Notice } from "../../components/Notice";
import { removal } from "../../components/removal";
import { Repeated } from "../../components/Repeated";
import { useValue } from "../../components/value";
import { leave, navigate } from "../../state/location";
import { follow } from "../../state/tasks";
import { count } from "../../text/units";
import { FRESH_RULE, MAX_RULES, RuleFields, ruleForm, ruleRequest, ruleSetPage } from "./rules";

const spread = ({ tasks }: RuleSetWork) => tasks.forEach((task) => follow(task));

export const createRuleSet: Action = {
  label: "Create rule set…",
  icon: Plus,
  operation: "create_rule_set",
  run: () => openDialog(<RuleEditor />),
};

export const editRuleSet = (old: RuleSetUse): Action => ({
  label: "Edit…",
  icon: Pencil,
  operation: "edit_rule_set",
  run: () => openDialog(<RuleEditor old={old} />),
});

export const applyRuleSet = ({ id, behind }: RuleSetUse): Action => ({
  label: "Apply again",
  icon: RefreshCw,
  operation: "apply_rule_set",
  blocked: behind.length === 0 && "No VM has an older copy.",
  run: async () => spread(await api.apply_rule_set({ id })),
});

export const deleteRuleSet = ({ id, name, rules, vm_count }: RuleSetUse): Action =>
  removal(
    "Delete",
    "rule set",
    "delete_rule_set",
    () => api.delete_rule_set({ id }).then(() => leave(ruleSetPage(id), "/firewall")),
    <>
      <strong>{name}</strong> is deleted, with its {count(rules.length, "rule")}. No VM has it.
    </>,
    { blocked: vm_count > 0 && `Take it off its ${count(vm_count, "VM")} first.` },
  );

function RuleEditor({ old }: { old?: RuleSetUse }) {
  const name = useValue(old?.name ?? "");
  const rules = useValue(old?.rules.map(ruleForm) ?? [FRESH_RULE]);

  async function save() {
    const typed = { name: name.value.trim(), rules: rules.value.map(ruleRequest) };
    if (old) spread(await api.edit_rule_set({ id: old.id, revision: old.revision, ...typed }));
    else navigate(ruleSetPage((await api.create_rule_set(typed)).id));
  }

  return (
    <FormDialog
      title={old ? "Edit rule set" : "Create a rule set"}
      verb={old ? "Save" : "Create"}
      operation={old ? "edit_rule_set" : "create_rule_set"}
      onSubmit={save}
    >
      <TextField name="name" label="Name" {...name} />
      <p class="rule-editor muted">
        The first rule that matches decides. Inbound is towards the VM. Write ports as{" "}
        <code>80,443,8000-8099</code>, and addresses as <code>10.0.0.0/8, 2001:db8::1</code>.
      </p>
      <Repeated noun="rule" ordered most={MAX_RULES} fresh={FRESH_RULE} {...rules}>
        {(rule, index) => <RuleFields index={index} {...rule} />}
      </Repeated>
      {old && old.vm_count > 0 && (
        <Notice tone="info">Saving changes the filters of {count(old.vm_count, "VM")}.</Notice>
      )}
    </FormDialog>
  );
}
