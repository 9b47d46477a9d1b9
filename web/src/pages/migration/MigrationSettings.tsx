import { Pencil } from "lucide-preact";
import { api } from "../../api/client";
import type { ClusterMigration, MemberReadiness } from "../../api/generated/records";
import type { Action } from "../../components/action";
import { ActionButton } from "../../components/Button";
import { Card, Facts } from "../../components/Card";
import { openDialog } from "../../components/Dialog";
import { Checkbox, NumberField, SelectField } from "../../components/Field";
import { FormDialog } from "../../components/Form";
import { ListTable, type ListColumn } from "../../components/ListTable";
import { Notice } from "../../components/Notice";
import { Sentences } from "../../components/Sentences";
import { Status } from "../../components/Status";
import { part, useValue } from "../../components/value";
import { hosts } from "../../state/inventory";
import { duration, moment } from "../../text/times";
import { count, number } from "../../text/units";
import { memberColumn, NO_MEMBERS } from "../clusters/members";
import { DEADLINE_HINT } from "./fields";

interface Props {
  id: string;
  migration: ClusterMigration;
}

/** With what the API takes for a field that is left out. */
const settingsOf = ({ settings }: ClusterMigration) => ({
  encrypt_data: true,
  bandwidth_mib: 0,
  at_once: 2,
  deadline_s: 900,
  cpu_baseline: null,
  ...settings,
});

const EXPOSED =
  "Whoever can listen on the migration network can read the memory and disks of VMs that move " +
  "between this cluster's members.";

const editSettings = (props: Props): Action => ({
  label: "Edit migration settings…",
  icon: Pencil,
  operation: "set_migration_settings",
  run: () => openDialog(<EditSettings {...props} />),
});

/** On every tab of the cluster, for as long as it is true. */
export function Unencrypted({ migration }: Pick<Props, "migration">) {
  if (settingsOf(migration).encrypt_data) return null;
  return (
    <Notice tone="warning" title="Migration data is not encrypted">
      {EXPOSED}
    </Notice>
  );
}

function Readiness({ host_id, stale, reasons }: MemberReadiness) {
  const age = hosts.value.find(({ id }) => id === host_id)?.age_s ?? 0;
  if (reasons.length > 0) return <Status label="Not ready" tone="bad" />;
  return <Status label="Ready" tone="good" staleFor={stale ? age : undefined} />;
}

const COLUMNS: ListColumn<MemberReadiness>[] = [
  memberColumn(),
  {
    title: "State",
    width: 130,
    value: ({ reasons }) => reasons.length,
    cell: (member) => <Readiness {...member} />,
  },
  {
    title: "Migration adapter",
    width: 160,
    cell: ({ address }) => (address ? <code title={address}>{address}</code> : "None"),
  },
  {
    title: "Certificate until",
    width: 190,
    cell: ({ certificate_until: until }) => (until ? moment(until * 1000) : "None"),
  },
  {
    title: "Why it is not ready",
    look: "sentence",
    cell: ({ reasons }) => <Sentences of={reasons} />,
  },
];

export function MigrationSettings(props: Props) {
  const settings = settingsOf(props.migration);
  const { encrypt_data, bandwidth_mib, at_once, deadline_s, cpu_baseline } = settings;
  return (
    <>
      <Card title="Settings" aside={<ActionButton small action={editSettings(props)} />}>
        <Facts
          facts={{
            "Data channel": encrypt_data ? "Encrypted" : "Not encrypted between members",
            "Bandwidth cap": bandwidth_mib ? `${number(bandwidth_mib)} MiB a second` : "None",
            "At once": `${count(at_once, "migration")} a host`,
            Deadline: duration(deadline_s),
            "CPU baseline": cpu_baseline ?? "None",
          }}
        />
      </Card>
      <Card title="Members" flush>
        <ListTable
          label="Readiness of the members"
          rows={props.migration.members}
          columns={COLUMNS}
          keyOf={({ host_id }) => host_id}
          isStale={({ stale }) => stale}
          empty={NO_MEMBERS}
        />
      </Card>
    </>
  );
}

function EditSettings({ id, migration }: Props) {
  const old = settingsOf(migration);
  const form = useValue({
    encrypt: old.encrypt_data,
    bandwidth: `${old.bandwidth_mib || ""}`,
    atOnce: `${old.at_once}`,
    deadline: `${old.deadline_s}`,
    baseline: old.cpu_baseline ?? "",
  });
  const { encrypt, bandwidth, atOnce, deadline, baseline } = form.value;
  const models = new Set([
    ...migration.common_models,
    ...(old.cpu_baseline ? [old.cpu_baseline] : []),
  ]);
  const save = () =>
    api.set_migration_settings({
      id,
      revision: migration.revision,
      encrypt_data: encrypt,
      bandwidth_mib: Number(bandwidth),
      at_once: Number(atOnce),
      deadline_s: Number(deadline),
      cpu_baseline: baseline || null,
    });
  return (
    <FormDialog
      title="Migration settings"
      verb="Save"
      operation="set_migration_settings"
      wide
      onSubmit={save}
    >
      <Checkbox
        label="Encrypt the data channel"
        hint="The control channel, and moves to other clusters, are always encrypted."
        {...part(form, "encrypt")}
      />
      {!encrypt && <Notice tone="warning">{EXPOSED}</Notice>}
      <div class="field-row">
        <NumberField
          name="bandwidth_mib"
          label="Bandwidth cap"
          hint="In MiB a second, for each migration."
          min={0}
          placeholder="No cap"
          {...part(form, "bandwidth")}
        />
        <NumberField
          name="at_once"
          label="At once"
          hint="From 1 to 8 on each host. Others wait."
          {...part(form, "atOnce")}
        />
      </div>
      <div class="field-row">
        <NumberField
          name="deadline_s"
          label="Deadline"
          hint={`In seconds. ${DEADLINE_HINT}`}
          {...part(form, "deadline")}
        />
        <SelectField
          name="cpu_baseline"
          label="CPU baseline"
          hint="Models that the members share, the richest first. VMs with the default CPU get it at their next start."
          choices={[
            { value: "", label: "None" },
            ...[...models].map((value) => ({ value, label: value })),
          ]}
          {...part(form, "baseline")}
        />
      </div>
    </FormDialog>
  );
}
