import { CalendarClock, FlaskConical, Pause, Pencil, Play, Plus } from "lucide-preact";
import { api, readAll } from "../../api/client";
import type { BackupJob, Timetable, VmSelection } from "../../api/generated/records";
import type { Action } from "../../components/action";
import { textColumn } from "../../components/columns";
import { openDialog } from "../../components/Dialog";
import { Listing } from "../../components/Listing";
import { removal } from "../../components/removal";
import { Badge, type Tone } from "../../components/Status";
import { useReading } from "../../state/reading";
import { follow } from "../../state/tasks";
import { few } from "../../text/lists";
import { moment } from "../../text/times";
import { capitalised, count } from "../../text/units";
import { JobDialog, namedVms } from "./JobDialog";

const TONES: Record<string, Tone> = { succeeded: "good", failed: "bad", "": "busy" };

const create: Action = {
  label: "Create job…",
  icon: Plus,
  operation: "create_backup_job",
  run: () => openDialog(<JobDialog vms={[]} />),
};

const actionsOf = (job: BackupJob, { id, revision, enabled } = job): Action[] => [
  {
    label: "Run now",
    icon: Play,
    operation: "run_backup_job",
    run: async () => follow(await api.run_backup_job({ id })),
  },
  {
    label: "Test its backups now",
    icon: FlaskConical,
    operation: "run_backup_job",
    run: async () => follow(await api.run_backup_job({ id, test: true })),
  },
  {
    label: "Edit…",
    icon: Pencil,
    operation: "edit_backup_job",
    run: async () => openDialog(<JobDialog job={job} vms={await namedVms(job)} />),
  },
  {
    label: enabled ? "Turn off" : "Turn on",
    icon: enabled ? Pause : CalendarClock,
    operation: "edit_backup_job",
    run: () => api.edit_backup_job({ id, revision, enabled: !enabled }),
  },
  removal(
    "Delete",
    "job",
    "delete_backup_job",
    () => api.delete_backup_job({ id }),
    `${job.name} will back up no VM again. Its backups stay, and nothing prunes them any more.`,
  ),
];

function selected({ all_vms, vm_ids = [], folders = [], tags = [] }: VmSelection) {
  const named = vm_ids.length > 0 ? [count(vm_ids.length, "VM")] : [];
  const more = [...folders.map((each) => `folder ${each}`), ...tags.map((each) => `tag ${each}`)];
  return all_vms ? "All" : capitalised(few([...named, ...more]));
}

const when = ({ days = [], times, time_zone }: Timetable) =>
  `${days.map(capitalised).join(", ") || "Daily"} at ${few(times, 3)}, ${time_zone}`;

export function Jobs() {
  return (
    <Listing<BackupJob>
      title="Jobs"
      icon={CalendarClock}
      advice="Create one to back VMs up on a schedule, and to test that their backups boot."
      reading={useReading(() => readAll(api.list_backup_jobs), [])}
      columns={[
        textColumn("Name", ({ name }) => name),
        textColumn("VMs", ({ selection }) => selected(selection)),
        textColumn("Repository", ({ repository }) => repository),
        textColumn("Schedule", ({ schedule }) => when(schedule)),
        textColumn("Next run", ({ next_run_at }) => (next_run_at ? moment(next_run_at) : "Off")),
        {
          title: "Last run",
          width: 130,
          look: "sentence",
          cell: ({ last_run_at, last_outcome }) =>
            last_run_at ? (
              <>
                <Badge tone={TONES[last_outcome] ?? "neutral"}>
                  {capitalised(last_outcome || "under way")}
                </Badge>
                <div class="muted">{moment(last_run_at)}</div>
              </>
            ) : (
              "Never"
            ),
        },
      ]}
      create={create}
      nameOf={({ name }) => name}
      actionsOf={actionsOf}
    />
  );
}
