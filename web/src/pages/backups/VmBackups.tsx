import { Archive } from "lucide-preact";
import { api } from "../../api/client";
import type { Vm } from "../../api/generated/records";
import type { Action } from "../../components/action";
import { ActionButton } from "../../components/Button";
import { Card, Facts } from "../../components/Card";
import { openDialog } from "../../components/Dialog";
import { Checkbox } from "../../components/Field";
import { FormDialog } from "../../components/Form";
import { Loaded } from "../../components/Loaded";
import { Notice } from "../../components/Notice";
import { useValue } from "../../components/value";
import { may, mayCall } from "../../state/permission";
import { useReading } from "../../state/reading";
import { useSnapshot } from "../../state/snapshot";
import { underWay } from "../../state/tasks";
import { moment } from "../../text/times";
import { whyStale } from "../vms/state";
import { Points, TestOutcome } from "./Points";
import { RepositoryField } from "./Repositories";
import "./VmBackups.css";

export const backUp = (vm: Vm): Action => ({
  label: "Back up…",
  icon: Archive,
  operation: "take_backup",
  blocked: whyStale(vm),
  run: () => openDialog(<BackUp vm={vm} />),
});

export const backupFacts = ({ backed_up_at, backup_booted_at }: Vm) => ({
  "Last backup": backed_up_at ? moment(backed_up_at) : "None",
  "Backup last booted": backup_booted_at ? moment(backup_booted_at) : "Never",
});

export function VmBackups({ vm }: { vm: Vm }) {
  const reading = useReading(() => api.get_vm_backups({ id: vm.id }), [vm.id]);
  const trusted = may("vm.backup", vm);
  return (
    <>
      <Loaded reading={reading}>
        {({ jobs, next_run_at, failures, test }) => (
          <>
            {failures.map((why) => (
              <Notice key={why} tone="bad" title="A backup failed">
                {why}
              </Notice>
            ))}
            <div class="columns">
              <Card title="Backup" aside={<ActionButton small action={backUp(vm)} />}>
                <Facts
                  facts={{
                    ...backupFacts(vm),
                    Jobs: <bdi>{jobs.join(", ") || "None"}</bdi>,
                    ...(next_run_at && { "Next backup": moment(next_run_at) }),
                  }}
                />
              </Card>
              <Card title="Restore test" aside={test && <TestOutcome booted={test.booted} />}>
                <p class={test ? undefined : "muted"}>
                  {test
                    ? `${moment(test.at)}, of the backup from ${moment(test.taken_at)}. ${test.detail}`
                    : "None has run. A test restores a backup, boots it with no network, and removes it."}
                </p>
              </Card>
            </div>
          </>
        )}
      </Loaded>
      {trusted && <Points vm={vm} />}
      {trusted && reading.data?.test?.has_screenshot && (
        <Screenshot key={reading.data.test.at} id={vm.id} />
      )}
    </>
  );
}

function Screenshot({ id }: { id: string }) {
  const reading = useSnapshot(() => api.get_boot_screenshot({ id }), [id]);
  return (
    <Card title="The screen at the last restore test">
      <Loaded reading={reading}>
        {({ png }) => (
          <img
            class="boot-screenshot"
            alt="The screen of the restored copy"
            src={`data:image/png;base64,${png}`}
          />
        )}
      </Loaded>
    </Card>
  );
}

function BackUp({ vm }: { vm: Vm }) {
  const repository = useValue("");
  const full = useValue(false);
  const take = async () =>
    underWay(
      await api.take_backup({
        id: vm.id,
        repository_id: repository.value || null,
        full: full.value,
      }),
    );
  return (
    <FormDialog title="Back up now" verb="Back up" operation="take_backup" onSubmit={take}>
      <p>
        <bdi>{vm.name}</bdi> goes on as it is. This backup stays until somebody deletes it.
      </p>
      {mayCall("list_repositories") && <RepositoryField {...repository} />}
      <Checkbox
        label="Read all of its disks"
        hint="Otherwise only what has changed is read. The restore point is whole either way."
        {...full}
      />
    </FormDialog>
  );
}
