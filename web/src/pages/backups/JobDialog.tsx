import { api } from "../../api/client";
import type { BackupJob, NamedVm, Timetable } from "../../api/generated/records";
import { Checkbox, NumberField, TextField } from "../../components/Field";
import { FormDialog } from "../../components/Form";
import { among, part, useValue, type Value } from "../../components/value";
import { folders } from "../../state/inventory";
import { itemsOf } from "../../text/lists";
import { capitalised } from "../../text/units";
import { VmFinder } from "../vms/VmFinder";
import { RepositoryField } from "./Repositories";

const DAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"] as const;
const RULES = ["last", "daily", "weekly", "monthly", "yearly"] as const;
const USUAL_RETENTION = { last: 3, daily: 7, weekly: 4, monthly: 0, yearly: 0 };

/** One that is gone stays in the job, in case it is restored. */
export const namedVms = ({ selection }: BackupJob): Promise<NamedVm[]> =>
  Promise.all(
    (selection.vm_ids ?? []).map((id) => api.get_vm({ id }).catch(() => ({ id, name: id }))),
  );

interface TimesForm {
  times: string;
  days: string[];
}

const timesForm = ({ times, days }: Timetable): TimesForm => ({
  times: times.join(", "),
  days: days?.length ? days : [...DAYS],
});

const timetable = ({ times, days }: TimesForm, time_zone: string): Timetable => ({
  times: itemsOf(times).map((each) => each.padStart(5, "0")),
  days: days.length === DAYS.length ? [] : DAYS.filter((day) => days.includes(day)),
  time_zone: time_zone.trim(),
});

function TimesFields({ name, label, ...form }: Value<TimesForm> & { name: string; label: string }) {
  return (
    <>
      <TextField
        name={`${name}.times`}
        label={label}
        hint="Times of day, such as 02:00, 14:00."
        {...part(form, "times")}
      />
      <div class="row" role="group" aria-label={`${label}, on`}>
        {DAYS.map((day) => (
          <Checkbox key={day} label={capitalised(day)} {...among(part(form, "days"), day)} />
        ))}
      </div>
    </>
  );
}

export function JobDialog({ job, vms }: { job?: BackupJob; vms: NamedVm[] }) {
  const kept = job?.retention ?? USUAL_RETENTION;
  const form = useValue({
    name: job?.name ?? "",
    repository: job?.repository_id ?? "",
    all: job?.selection.all_vms ?? false,
    vms,
    folders: job?.selection.folders?.join(", ") ?? "",
    tags: job?.selection.tags?.join(", ") ?? "",
    zone: job?.schedule.time_zone ?? Intl.DateTimeFormat().resolvedOptions().timeZone,
    schedule: timesForm(job?.schedule ?? { times: ["02:00"] }),
    tested: !job || job.test_schedule !== null,
    tests: timesForm(job?.test_schedule ?? { times: ["06:00"], days: ["sun"] }),
    patience: `${job?.test_timeout_s ?? 300}`,
    cap: `${job?.cap_mib_s || ""}`,
    atOnce: `${job?.at_once ?? 4}`,
    keep: Object.fromEntries(RULES.map((rule) => [rule, `${kept[rule] ?? 0}`])) as Record<
      (typeof RULES)[number],
      string
    >,
  });
  const now = form.value;
  const dayless = now.schedule.days.length === 0 || (now.tested && now.tests.days.length === 0);

  function submit() {
    // A folder's name may hold a comma, so what was not edited is not split.
    const asBefore = now.folders === job?.selection.folders?.join(", ");
    const some = {
      vm_ids: now.vms.map(({ id }) => id),
      folders: asBefore ? job.selection.folders : itemsOf(now.folders, ","),
      tags: itemsOf(now.tags, ","),
    };
    const fields = {
      name: now.name.trim(),
      repository_id: now.repository || null,
      selection: now.all ? { all_vms: true } : some,
      schedule: timetable(now.schedule, now.zone),
      test_schedule: now.tested ? timetable(now.tests, now.zone) : null,
      test_timeout_s: Number(now.patience),
      retention: Object.fromEntries(RULES.map((rule) => [rule, Number(now.keep[rule])])),
      cap_mib_s: Number(now.cap),
      at_once: Number(now.atOnce),
    };
    return job
      ? api.edit_backup_job({
          id: job.id,
          revision: job.revision,
          no_tests: !now.tested,
          ...fields,
        })
      : api.create_backup_job(fields);
  }

  return (
    <FormDialog
      title={job ? "Edit backup job" : "Create backup job"}
      verb={job ? "Save" : "Create"}
      operation={job ? "edit_backup_job" : "create_backup_job"}
      blocked={dayless && "Choose at least one day."}
      wide
      onSubmit={submit}
    >
      <div class="field-row">
        <TextField name="name" label="Name" maxLength={128} {...part(form, "name")} />
        <RepositoryField settled={Boolean(job)} {...part(form, "repository")} />
      </div>
      <h3>VMs</h3>
      <Checkbox label="All VMs" hint="But those tagged no-backup." {...part(form, "all")} />
      {!now.all && (
        <>
          <div class="field-row">
            <TextField
              name="selection.folders"
              label="In folders"
              hint="Separated by commas."
              optional
              suggestions={folders.value.data?.map(({ path }) => path)}
              {...part(form, "folders")}
            />
            <TextField
              name="selection.tags"
              label="Or with tags"
              optional
              {...part(form, "tags")}
            />
          </div>
          <VmFinder label="Or by name" {...part(form, "vms")} />
        </>
      )}
      <h3>Schedule</h3>
      <TimesFields name="schedule" label="Back up at" {...part(form, "schedule")} />
      <div class="field-row">
        <TextField
          name="schedule.time_zone"
          label="Time zone"
          suggestions={Intl.supportedValuesOf("timeZone")}
          {...part(form, "zone")}
        />
        <NumberField name="at_once" label="VMs at once" {...part(form, "atOnce")} />
        <NumberField
          name="cap_mib_s"
          label="Cap, in MiB/s"
          placeholder="None"
          {...part(form, "cap")}
        />
      </div>
      <h3>Restore points to keep, of each VM</h3>
      <div class="field-row">
        {RULES.map((rule) => (
          <NumberField
            key={rule}
            name={`retention.${rule}`}
            label={capitalised(rule)}
            min={rule === "last" ? 1 : 0}
            {...part(part(form, "keep"), rule)}
          />
        ))}
      </div>
      <h3>Restore test</h3>
      <Checkbox
        label="Boot each VM's newest backup, with no network"
        hint="It passes when the guest agent answers."
        {...part(form, "tested")}
      />
      {now.tested && (
        <>
          <TimesFields name="test_schedule" label="Test at" {...part(form, "tests")} />
          <NumberField
            name="test_timeout_s"
            label="Seconds to wait for the agent"
            {...part(form, "patience")}
          />
        </>
      )}
    </FormDialog>
  );
}
