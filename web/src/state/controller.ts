import { changesMade } from "../api/client";
import type { Event } from "../api/generated/records";
import { connection, followEvents } from "./connection";
import { followFleet, lookForEstates } from "./fleet";
import { followInventory, hosts } from "./inventory";
import { refresh } from "./reading";
import { catchUpOnTasks, forgetTasks, isActive, noteTasks, tasksError } from "./tasks";

/** Load, free space and ages change with no event. */
export const POLL_MS = 4_000;

/** In a large estate something changes all the time, and each reading of it costs more. */
const GATHER_MS_A_HOST = 20;

let gathering: number | undefined;

function stopGathering(): void {
  clearTimeout(gathering);
  gathering = undefined;
}

function onEvent({ kind, task }: Event): void {
  if (task) noteTasks([task]);
  if (task && !isActive(task)) refresh();
  if (kind !== "inventory") return;
  lookForEstates();
  gathering ??= setTimeout(poll, GATHER_MS_A_HOST * hosts.peek().length);
}

function onConnected(): void {
  lookForEstates();
  refresh();
  void catchUpOnTasks();
}

function poll(): void {
  stopGathering();
  if (connection.peek() !== "live") return;
  refresh();
  if (tasksError.peek()) void catchUpOnTasks();
}

/** Keeps the screen in step with the controller for as long as someone is signed in. */
export function observeController(): () => void {
  const timer = setInterval(poll, POLL_MS);
  const stops = [
    changesMade.subscribe(refresh),
    followInventory(),
    followFleet(),
    followEvents(onEvent, onConnected),
    forgetTasks,
    stopGathering,
    () => clearInterval(timer),
  ];
  return () => stops.forEach((stop) => stop());
}
