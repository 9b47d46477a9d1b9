import { useState } from "preact/hooks";
import { api, readAll } from "../../api/client";
import type { UpdateStatus } from "../../api/generated/records";
import { standalone } from "../../api/role";
import { Checkbox } from "../../components/Field";
import { FormDialog } from "../../components/Form";
import { Notice } from "../../components/Notice";
import { FileField, SentSoFar, useTransfer } from "../../components/Upload";
import { useReading } from "../../state/reading";
import { awaitingReboot } from "../../state/release";
import { noteTasks } from "../../state/tasks";
import { AT_REST } from "../vms/state";
import { count } from "../../text/units";
import { latestTask, refuseOversized, type Direction, type Updatable } from "./updatable";

interface Props {
  machine: Updatable;
  status: UpdateStatus;
}

export function UploadUpdate({ machine, status }: Props) {
  const [file, setFile] = useState<File>();
  const { sent, run, stopButton } = useTransfer();

  async function send() {
    if (!file) return;
    refuseOversized(file);
    await run((onSent) => machine.send(file, onSent));
  }

  return (
    <FormDialog
      title="Upload an update"
      verb="Upload"
      operation={machine.operation}
      extraButton={stopButton}
      onSubmit={send}
    >
      <p>
        It is verified, and staged on <strong>{machine.name}</strong>. Nothing reboots until you
        activate it.
      </p>
      <FileField
        hint={`A signed ${machine.id ? "host" : "controller"} ISO, newer than ${status.version}.`}
        disabled={sent !== null}
        onChange={setFile}
      />
      {(status.staged_version ?? status.previous_version) && (
        <Notice tone="warning">
          Once verified, it takes the place of{" "}
          {status.staged_version
            ? `${status.staged_version}, which is staged.`
            : `${status.previous_version}, which can then no longer be rolled back to.`}
        </Notice>
      )}
      {file && sent !== null && (
        <SentSoFar file={file} sent={sent} then={`${latestTask(machine)?.message || "Waiting"}…`} />
      )}
    </FormDialog>
  );
}

async function readRunningVms(id: string) {
  const { stale, id: host_id } = await api.get_host({ id });
  const vms = await readAll((page) => api.list_vms({ ...page, host_id }));
  return { stale, vms: vms.filter(({ state }) => !AT_REST.includes(state)) };
}

export function Reboot(props: Props & { direction: Direction; version: string }) {
  const { machine, status, direction, version } = props;
  const [stopVms, setStopVms] = useState(false);
  const { id } = machine;
  const { data, error } = useReading(async () => (id ? readRunningVms(id) : null), [id]);
  const running = data?.vms ?? [];
  const unknown = Boolean(error ?? data?.stale);
  const forward = direction === "activate";

  async function reboot() {
    noteTasks([await machine.reboot(direction, version, stopVms)]);
    if (id === null || standalone.value) awaitingReboot.value = true;
  }

  return (
    <FormDialog
      title={forward ? `Activate ${version}` : `Roll back to ${version}`}
      verb={forward ? "Activate and reboot" : "Roll back and reboot"}
      operation={machine.operation}
      danger={!forward}
      blocked={
        !unknown && running.length > 0 && !stopVms && "The host does not reboot while VMs run."
      }
      onSubmit={reboot}
    >
      <p>
        This reboots <strong>{machine.name}</strong> from {status.version} into {version}.
        {forward && ` If that fails its health check, ${status.version} comes back by itself.`}
      </p>
      {id === null && (
        <p>
          The web UI and the API stop until it is back. VMs keep running.
          {forward && " A snapshot of the database is taken first, for a fall-back to use."}
        </p>
      )}
      {!forward && status.rollback_restores_database && (
        <Notice tone="warning" title="The database goes back to the moment of the update">
          All that was stored since is lost: pairings, clusters, API tokens, a changed password,
          tasks and audit entries. You may have to sign in again, and to pair again each host whose
          token or certificate has changed.
        </Notice>
      )}
      {standalone.value && <p>The reboot signs you out. Sign in again to see how it ended.</p>}
      {unknown && <p>It is not known which VMs are running on it.</p>}
      {data && !unknown && (
        <p>{running.length > 0 ? "These VMs must stop for it:" : "No VM is running on it."}</p>
      )}
      {running.length > 0 && (
        <ul class="dialog-list" aria-label="Running VMs">
          {running.map((vm) => (
            <li key={vm.id}>
              <strong>
                <bdi>{vm.name}</bdi>
              </strong>{" "}
              <span class="muted">{vm.stale ? `was ${vm.state}` : `is ${vm.state}`}</span>
            </li>
          ))}
        </ul>
      )}
      {(unknown || running.length > 0) && (
        <Checkbox
          label={unknown ? "Stop any running VMs" : `Shut down ${count(running.length, "VM")}`}
          hint={
            unknown
              ? "Those that the host cannot shut down cleanly lose power."
              : "Each is shut down cleanly, and started again after the reboot."
          }
          value={stopVms}
          onChange={setStopVms}
        />
      )}
    </FormDialog>
  );
}

export function Discard({ machine, status }: Props) {
  return (
    <FormDialog
      title={`Discard ${status.staged_version}`}
      verb="Discard"
      operation={machine.operation}
      danger
      onSubmit={machine.discard}
    >
      <p>
        To activate it on <strong>{machine.name}</strong> later, you must upload it again. Nothing
        is interrupted.
      </p>
    </FormDialog>
  );
}
