import {
  CircleStop,
  FolderInput,
  Moon,
  Pause,
  Play,
  Power,
  RotateCw,
  Trash2,
  Unlink,
  Zap,
} from "lucide-preact";
import type { ComponentChildren } from "preact";
import { api, type Operation } from "../../api/client";
import type { Task, Vm } from "../../api/generated/records";
import { ApiError, asApiError } from "../../api/problem";
import type { Action } from "../../components/action";
import { openDialog } from "../../components/Dialog";
import { FormDialog } from "../../components/Form";
import { Notice } from "../../components/Notice";
import { useValue } from "../../components/value";
import { leave, pageOf } from "../../state/location";
import { succeeded } from "../../state/tasks";
import { reportFailure } from "../../state/toasts";
import { folderPath } from "../../text/lists";
import { count, mib } from "../../text/units";
import { FolderField } from "./folders";
import { POWERED, RESUMABLE, unless, whyStale } from "./state";

/** Asks for one task a VM. Refusals are thrown together; each task's failure is reported later. */
export async function request(vms: Vm[], ask: (vm: Vm) => Promise<Task>, then?: (vm: Vm) => void) {
  const refusals: string[] = [];
  for (const vm of vms) {
    try {
      const task = await ask(vm);
      succeeded(task).then(
        () => then?.(vm),
        (error: unknown) => reportFailure(task.title, error),
      );
    } catch (error) {
      refusals.push((vms.length > 1 ? `${vm.name}: ` : "") + asApiError(error).message);
    }
  }
  if (refusals.length > 0) throw new ApiError("failed", refusals.join("\n"));
}

export interface Batch {
  vms: Vm[];
  /** How many of those selected are in a state that rules the action out. */
  skipped: number;
}

/** Completes an action that applies to those of `selected` that allow it. */
export function applied(
  selected: Vm[],
  why: (vm: Vm) => string | false,
  run: (batch: Batch) => unknown,
) {
  const vms = selected.filter((vm) => !why(vm));
  const reasons = [...new Set(selected.map(why))];
  const reason = reasons.length === 1 ? reasons[0] : "No selected VM is in a state that allows it.";
  return {
    on: selected,
    blocked: vms.length === 0 && (selected.length === 0 ? "Select some VMs first." : reason),
    run: () => run({ vms, skipped: selected.length - vms.length }),
  };
}

const isResumable = (vm: Vm) => RESUMABLE.includes(vm.state);

export const start = (selected: Vm[]): Action => ({
  label: selected.length > 0 && selected.every(isResumable) ? "Resume" : "Start",
  icon: Play,
  operation: "start_vm",
  ...applied(
    selected,
    (vm) =>
      unless(vm, "stopped", ...RESUMABLE) || (vm.template && "A template never starts. Clone it."),
    ({ vms }) =>
      request(vms, (vm) => api[isResumable(vm) ? "resume_vm" : "start_vm"]({ id: vm.id })),
  ),
});

export const shutDown = (selected: Vm[]): Action => ({
  label: "Shut down…",
  icon: CircleStop,
  operation: "stop_vm",
  ...applied(
    selected,
    (vm) => unless(vm, "running"),
    (batch) => openDialog(<Stop {...batch} force={false} />),
  ),
});

export const powerOff = (selected: Vm[]): Action => ({
  label: "Power off…",
  icon: Power,
  operation: "stop_vm",
  ...applied(
    selected,
    (vm) => unless(vm, ...POWERED, "suspended", "unknown"),
    (batch) => openDialog(<Stop {...batch} force />),
  ),
});

const reboot = (selected: Vm[]): Action => ({
  label: "Reboot…",
  icon: RotateCw,
  operation: "reboot_vm",
  ...applied(
    selected,
    (vm) => unless(vm, "running"),
    (batch) =>
      openDialog(
        <Interrupt {...batch} verb="Reboot" operation="reboot_vm">
          The guest is asked to shut down, and is then started again. If it does not shut down, it
          is left running.
        </Interrupt>,
      ),
  ),
});

const reset = (selected: Vm[]): Action => ({
  label: "Reset…",
  icon: Zap,
  operation: "reset_vm",
  ...applied(
    selected,
    (vm) => unless(vm, "running", "stopping"),
    (batch) =>
      openDialog(
        <Interrupt {...batch} verb="Reset" operation="reset_vm">
          This is like pressing the reset button. What the guest has not written to disk will be
          lost.
        </Interrupt>,
      ),
  ),
});

const pause = (selected: Vm[]): Action => ({
  label: "Pause…",
  icon: Pause,
  operation: "pause_vm",
  ...applied(
    selected,
    (vm) => unless(vm, "running"),
    (batch) =>
      openDialog(
        <Interrupt {...batch} verb="Pause" operation="pause_vm">
          The guest stands still until it is resumed, and keeps its memory on the host.
        </Interrupt>,
      ),
  ),
});

const suspend = (selected: Vm[]): Action => ({
  label: "Suspend…",
  icon: Moon,
  operation: "suspend_vm",
  ...applied(
    selected,
    (vm) => unless(vm, "running", "paused"),
    (batch) =>
      openDialog(
        <Interrupt {...batch} verb="Suspend" operation="suspend_vm">
          The guest's memory is saved to its datastore, and the VM stops. When resumed, it goes on
          from there, even after its host has rebooted.
        </Interrupt>,
      ),
  ),
});

export const remove = (selected: Vm[]): Action => ({
  label: "Delete…",
  icon: Trash2,
  operation: "delete_vm",
  danger: true,
  ...applied(selected, whyStale, (batch) => openDialog(<Delete {...batch} />)),
});

export const moveToFolder = (selected: Vm[]): Action => ({
  label: "Move to folder…",
  icon: FolderInput,
  operation: "edit_vm",
  ...applied(selected, whyStale, (batch) => openDialog(<Move {...batch} />)),
});

export const unregister = (selected: Vm[]): Action => ({
  label: "Unregister…",
  icon: Unlink,
  operation: "unregister_vm",
  ...applied(
    selected,
    (vm) => unless(vm, "stopped"),
    (batch) => openDialog(<Unregister {...batch} />),
  ),
});

/** All but those that have buttons of their own: `start`, `shutDown` and `remove`. */
export const morePower = (vms: Vm[]) =>
  [reboot, pause, suspend, reset, powerOff].map((make) => make(vms));

interface ConfirmProps extends Batch {
  verb: string;
  operation: Operation;
  danger: boolean;
  detail?: (vm: Vm) => ComponentChildren;
  onSubmit: () => Promise<void>;
  children: ComponentChildren;
}

function Confirm({ vms, skipped, detail, children, ...dialog }: ConfirmProps) {
  return (
    <FormDialog
      {...dialog}
      title={`${dialog.verb} ${vms.length === 1 ? "this VM" : count(vms.length, "VM")}`}
    >
      {children}
      <ul class="dialog-list" aria-label="VMs">
        {vms.map((vm) => (
          <li key={vm.id}>
            <strong>
              <bdi>{vm.name}</bdi>
            </strong>{" "}
            <span class="muted">on {vm.host}</span>
            {detail?.(vm)}
          </li>
        ))}
      </ul>
      {skipped > 0 && (
        <p class="muted">Left alone, as their state rules it out: {count(skipped, "VM")}.</p>
      )}
    </FormDialog>
  );
}

interface InterruptProps extends Batch {
  verb: string;
  operation: "reboot_vm" | "reset_vm" | "pause_vm" | "suspend_vm";
  children: ComponentChildren;
}

function Interrupt({ children, ...props }: InterruptProps) {
  const submit = () => request(props.vms, ({ id }) => api[props.operation]({ id }));
  return (
    <Confirm {...props} danger={props.operation === "reset_vm"} onSubmit={submit}>
      <p>{children}</p>
    </Confirm>
  );
}

function Stop({ force, ...batch }: Batch & { force: boolean }) {
  return (
    <Confirm
      {...batch}
      verb={force ? "Power off" : "Shut down"}
      operation="stop_vm"
      danger={force}
      onSubmit={() => request(batch.vms, ({ id }) => api.stop_vm({ id, force }))}
    >
      <p>
        {force
          ? "This is like pulling the plug. What the guest has not written to disk will be lost."
          : "The guest is asked to shut down. If it does not, it is left running."}
        {batch.vms.some((vm) => vm.state === "suspended") && " Saved memory is discarded."}
      </p>
    </Confirm>
  );
}

function Move(batch: Batch) {
  const typed = useValue(batch.vms[0]?.folder ?? "");
  const folder = folderPath(typed.value);
  const submit = () =>
    request(batch.vms, ({ id, revision }) => api.edit_vm({ id, revision, folder }));
  return (
    <Confirm {...batch} verb="Move" operation="edit_vm" danger={false} onSubmit={submit}>
      <FolderField {...typed} />
    </Confirm>
  );
}

function Unregister(batch: Batch) {
  const submit = () =>
    request(
      batch.vms,
      ({ id }) => api.unregister_vm({ id }),
      (vm) => leave(pageOf("vm", vm.id), "/vms"),
    );
  return (
    <Confirm
      {...batch}
      verb="Unregister"
      operation="unregister_vm"
      danger={false}
      onSubmit={submit}
    >
      <p>
        The VM leaves its host, and its files stay. Register it again from its datastore's Orphans
        tab.
      </p>
    </Confirm>
  );
}

function Delete(batch: Batch) {
  const powered = batch.vms.filter((vm) => vm.state !== "stopped");
  // Only a VM that was shown as running is forced: one started meanwhile is refused.
  const submit = () =>
    request(
      batch.vms,
      (vm) => api.delete_vm({ id: vm.id, force: powered.includes(vm) }),
      (vm) => leave(pageOf("vm", vm.id), "/vms"),
    );
  const disks = (vm: Vm) =>
    [...vm.disks, ...vm.detached_disks].map(({ device, path, capacity_mib, own }) => (
      <p key={device}>
        Disk {device}
        {capacity_mib !== null && `, ${mib(capacity_mib)}`}: <code class="muted">{path}</code>
        {!own && " is not in the VM's own folder, and is kept."}
      </p>
    ));
  return (
    <Confirm {...batch} verb="Delete" operation="delete_vm" danger detail={disks} onSubmit={submit}>
      <p>
        A VM's snapshots, the disks in its own folder, and everything on them, are deleted with it.
        This cannot be undone.
      </p>
      {powered.length > 0 && (
        <Notice tone="warning">
          {batch.vms.length === 1 ? "It is" : count(powered.length, "VM is", "VMs are")} not
          stopped, and will be powered off first.
        </Notice>
      )}
    </Confirm>
  );
}
