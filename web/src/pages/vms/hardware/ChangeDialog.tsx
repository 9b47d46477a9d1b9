import type { LucideIcon } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { api } from "../../../api/client";
import { estateOf } from "../../../api/far";
import type { Hardware, HardwareChange, Vm } from "../../../api/generated/records";
import type { Action } from "../../../components/action";
import { openDialog } from "../../../components/Dialog";
import { FormDialog } from "../../../components/Form";
import { succeeded } from "../../../state/tasks";
import { POWERED, whyStale } from "../state";

/** What an edit starts from: the hardware with its pending changes made. */
export const planned = (vm: Vm): Hardware => vm.next_start ?? vm;

export const whyFixed = (vm: Vm) =>
  whyStale(vm) || (vm.state === "suspended" && "A suspended VM's hardware cannot be edited.");

export const hardwareAction = (vm: Vm, label: string, icon: LucideIcon, dialog: VNode): Action => ({
  label,
  icon,
  operation: "edit_vm",
  blocked: whyFixed(vm),
  run: () => openDialog(dialog),
});

/** For what gives a VM something of its owner's, which another estate may not do. */
export const atOwner = (vm: Vm, action: Action): Action =>
  estateOf(vm.id) ? { ...action, blocked: "Only the estate that owns it can do that." } : action;

interface Props {
  /** As it was when the dialog opened, so that its revision finds out any edit made since. */
  vm: Vm;
  title: string;
  verb: string;
  danger?: boolean;
  wide?: boolean;
  blocked?: string | false;
  change: HardwareChange;
  children: ComponentChildren;
}

export function ChangeDialog({ vm, change, children, ...dialog }: Props) {
  const save = async () =>
    succeeded(await api.edit_vm({ id: vm.id, revision: vm.revision, hardware: change }));
  return (
    <FormDialog {...dialog} operation="edit_vm" onSubmit={save}>
      {children}
      {POWERED.includes(vm.state) && (
        <p class="muted">What the running guest cannot take now is pending until its next start.</p>
      )}
    </FormDialog>
  );
}
