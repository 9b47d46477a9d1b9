import { changesMade } from "../api/client";
import type { Event } from "../api/generated/records";
import { connection, followEvents } from "./connection";
import { followFleet, lookForEstates } from "./fleet";
import { followInventory } from "./inventory";
import { refresh } from "./reading";
import { catchUpOnTasks, forgetTasks, isActive, noteTasks, tasksError } from "./tasks";

/** Load, free space and ages change with no event. */
export const POLL_MS = 4_000;

function onEvent({ kind, task }: Event): void {
  if (task) noteTasks([task]);
  if (kind === "inventory") lookForEstates();
  if (kind === "inventory" || (task && !isActive(task))) refresh();
}

function onConnected(): void {
  lookForEstates();
  refresh();
  void catchUpOnTasks();
}

function poll(): void {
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
    () => clearInterval(timer),
  ];
  return () => stops.forEach((stop) => stop());
}
