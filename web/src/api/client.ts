import { signal } from "@preact/signals";
import { farVm, routed } from "./far";
import { routes, type Operations } from "./generated/operations";
import type { Session, Vm } from "./generated/records";
import { ApiError, decodeReply, NO_ANSWER, noAnswer } from "./problem";

export type Operation = keyof Operations;
export type Request<O extends Operation> = Operations[O]["request"];
export type Reply<O extends Operation> = Operations[O]["reply"];
type OfKind<Kind> = {
  [O in Operation]: (typeof routes)[O]["kind"] extends Kind ? O : never;
}[Operation];
/** The uploads that are tasks. */
export type Uploading = Exclude<OfKind<"upload">, "send_backup">;
type Fields = Record<string, unknown>;

const MAX_PAGE = 1000;
const READ_DEADLINE_MS = 15_000;
/** Longer than the controller's longest call, so that its own sentence arrives first. */
const LONG_DEADLINE_MS = 600_000;
/** Reads that are passed on to a host or an estate. Giving up first would blame the controller. */
const PASSED_ON = [
  /\/hosts\/\{id\}\/|\/\{estate\}\/|\/stored-backups|\/(switches|backups)\/\{id\}$/,
  /\/(samples|files|orphans|firewall|guest|logs|doctor|check|verdict|stretch|quorum)$/,
  /\/(destinations|migration|readiness|candidates|reserve|what-if|balance)$/,
];
const RETRY_WINDOW_MS = 60_000;

/** Who is signed in. Any reply that says otherwise clears it. */
export const session = signal<Session | null>(null);
/** Counts this tab's changes, so that what is on screen is read again after each. */
export const changesMade = signal(0);

function locate(operation: Operation, request: Fields): { path: string; rest: Fields } {
  const rest = { ...request };
  const path = routes[operation].path.replace(/\{(\w+)\}/g, (_, name: string) => {
    delete rest[name];
    return encodeURIComponent(String(request[name]));
  });
  return { path, rest };
}

/** An operation's address, with every field in its path or its query. */
export function urlOf<O extends Operation>(operation: O, request: Request<O>): string {
  const { path, rest } = locate(operation, request);
  const given = Object.entries(rest).filter(([, value]) => value !== undefined && value !== null);
  const query = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return query ? `${path}?${query}` : path;
}

function settle(operation: Operation, status: number, text: string): unknown {
  const { method, permission } = routes[operation];
  if (status === 401 && permission !== routes.sign_in.permission) session.value = null;
  if (method !== "GET") changesMade.value++;
  return decodeReply(status, text);
}

async function send(operation: Operation, request: Fields, stop?: AbortSignal): Promise<unknown> {
  const { method } = routes[operation];
  const changes = method !== "GET";
  const inQuery = method === "GET" || method === "DELETE";
  const { path, rest } = locate(operation, request);
  const headers = new Headers(inQuery ? {} : { "Content-Type": "application/json" });
  if (changes) headers.set("X-CSRF-Token", session.peek()?.csrf_token ?? "");
  const long = changes || PASSED_ON.some((pattern) => pattern.test(routes[operation].path));
  const deadline = AbortSignal.timeout(long ? LONG_DEADLINE_MS : READ_DEADLINE_MS);
  let response: Response, text: string;
  try {
    response = await fetch(inQuery ? urlOf(operation, request as never) : path, {
      method,
      headers,
      body: inQuery ? null : JSON.stringify(rest),
      // Also keeps the browser from queueing a read behind an identical one that hangs.
      cache: "no-store",
      signal: stop ? AbortSignal.any([deadline, stop]) : deadline,
    });
    text = await response.text();
  } catch {
    throw noAnswer(changes);
  }
  if (changes && response.status === 403 && (await csrfTokenChanged())) {
    return send(operation, request);
  }
  return settle(operation, response.status, text);
}

/** Signing in from another tab replaces the cookie, and with it the token that goes with it. */
async function csrfTokenChanged(): Promise<boolean> {
  const before = session.peek();
  const now = (await send("get_session", {}).catch(() => null)) as Session | null;
  if (!before || !now || now.csrf_token === before.csrf_token) return false;
  session.value = now;
  // What one user asked for is not done in another's name.
  return now.username === before.username;
}

let unanswered: { request: string; key: string; until: number } | null = null;

/** Trying again right after a lost reply reuses the key, so the work is not done twice. */
async function sendKeyed(operation: Operation, fields: Fields): Promise<unknown> {
  const request = JSON.stringify([operation, fields]);
  const earlier = unanswered?.request === request && Date.now() < unanswered.until && unanswered;
  const key = earlier ? earlier.key : crypto.randomUUID();
  unanswered = null;
  try {
    return await send(operation, { ...fields, idempotency_key: key });
  } catch (error) {
    if (error instanceof ApiError && error.code === NO_ANSWER) {
      unanswered = { request, key, until: Date.now() + RETRY_WINDOW_MS };
    }
    throw error;
  }
}

async function call(near: Operation, fields: Fields, stop?: AbortSignal): Promise<unknown> {
  const [operation, request, estate] = routed(near, fields);
  const { keyed } = routes[operation];
  const reply = await (keyed ? sendKeyed(operation, request) : send(operation, request, stop));
  return estate && near === "get_vm" ? farVm(estate, reply as Vm) : reply;
}

/**
 * One method an operation: `api.list_vms({ state: "running" })`. Each throws `ApiError`. Give a
 * read that may hang a `stop`, so that it does not hold one of the browser's six connections.
 */
export const api = Object.fromEntries(
  (Object.keys(routes) as Operation[]).map((operation) => [
    operation,
    (request: Fields, stop?: AbortSignal) => call(operation, request, stop),
  ]),
) as unknown as {
  [O in OfKind<"json">]: (request: Request<O>, stop?: AbortSignal) => Promise<Reply<O>>;
};

/**
 * Sends a file, or throws the reason with which `stop` is aborted. It takes XMLHttpRequest,
 * because fetch reports no progress on the way up.
 */
export async function upload<O extends OfKind<"upload">>(
  operation: O,
  request: Request<O>,
  file: Blob,
  onSent: (bytes: number) => void,
  stop: AbortSignal,
): Promise<Reply<O>> {
  const xhr = new XMLHttpRequest();
  // A browser that is cut off sends the request again by itself, which must not be a new task.
  const key = routes[operation].keyed ? { idempotency_key: crypto.randomUUID() } : {};
  xhr.open(routes[operation].method, urlOf(operation, { ...request, ...key }));
  xhr.setRequestHeader("Content-Type", "application/octet-stream");
  xhr.setRequestHeader("X-CSRF-Token", session.peek()?.csrf_token ?? "");
  xhr.upload.onprogress = (event) => onSent(event.loaded);
  stop.onabort = () => xhr.abort();
  await new Promise((resolve, reject) => {
    xhr.onload = resolve;
    xhr.onerror = () => reject(noAnswer(true));
    xhr.onabort = () => reject(stop.reason as ApiError);
    xhr.send(file);
  });
  return settle(operation, xhr.status, xhr.responseText) as Reply<O>;
}

export interface Page<T> {
  items: T[];
  total: number;
}

/** Every page of a list. For lists that stay in the hundreds; tables of VMs page on the server. */
export async function readAll<T>(
  list: (page: { offset: number; limit: number }) => Promise<Page<T>>,
): Promise<T[]> {
  const all: T[] = [];
  for (;;) {
    const { items, total } = await list({ offset: all.length, limit: MAX_PAGE });
    all.push(...items);
    if (items.length === 0 || all.length >= total) return all;
  }
}
