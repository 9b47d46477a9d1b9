import { api } from "../../api/client";
import type { Task, UpdateStatus } from "../../api/generated/records";
import { ApiError } from "../../api/problem";
import { standalone } from "../../api/role";
import { recentTasks } from "../../state/tasks";
import { sendFile, type Transfer } from "../../state/transfer";
import { MIB } from "../../text/units";

export type Direction = "activate" | "rollback";

/** A host or the controller, whose updates differ only in their routes. */
export interface Updatable {
  /** As it stands within a sentence. */
  name: string;
  /** Null for the controller. */
  id: string | null;
  /** All changes take the same capability, for which this one stands. */
  operation: "upload_host_update" | "upload_controller_update";
  read: (stop: AbortSignal) => Promise<UpdateStatus>;
  send: (file: File, onSent: (bytes: number) => void) => Transfer;
  reboot: (direction: Direction, version: string, stopVms: boolean) => Promise<Task>;
  discard: () => Promise<unknown>;
}

const isUpdateOf = (id: string | null) => (task: Task) =>
  task.kind.startsWith("update.") &&
  // A standalone host has no tasks but its own, and its page may not know its id.
  (id === null ? task.target.kind === "controller" : standalone.value || task.target.id === id);

export const latestTask = ({ id }: Updatable) => recentTasks.value?.find(isUpdateOf(id));

export const updatableHost = (id: string, name: string): Updatable => ({
  name,
  id,
  operation: "upload_host_update",
  read: (stop) => api.get_host_update({ id }, stop),
  send: (file, onSent) =>
    sendFile("upload_host_update", { id, size_bytes: file.size }, file, isUpdateOf(id), onSent),
  reboot: (direction, version, stop_vms) =>
    api[direction === "activate" ? "activate_host_update" : "roll_back_host"]({
      id,
      version,
      stop_vms,
    }),
  discard: () => api.discard_host_update({ id }),
});

export const updatableController: Updatable = {
  name: "the controller",
  id: null,
  operation: "upload_controller_update",
  read: (stop) => api.get_controller_update({}, stop),
  send: (file, onSent) =>
    sendFile("upload_controller_update", { size_bytes: file.size }, file, isUpdateOf(null), onSent),
  reboot: (direction, version) =>
    api[direction === "activate" ? "activate_controller_update" : "roll_back_controller"]({
      version,
    }),
  discard: () => api.discard_controller_update({}),
};

/** The server would refuse it too, but the browser would hear that only after sending. */
export function refuseOversized(iso: File): void {
  if (iso.size > 2048 * MIB) throw new ApiError("invalid", "`size_bytes` must be 2 GiB or less.");
}
