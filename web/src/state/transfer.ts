import { api, session, upload, type Reply, type Request, type Uploading } from "../api/client";
import type { Task } from "../api/generated/records";
import { ApiError } from "../api/problem";
import { catchUpOnTasks, isActive, problemOf, recentTasks, succeeded, tasksError } from "./tasks";

type Tasked = { [O in Uploading]: Reply<O> extends Task ? O : never }[Uploading];

export interface Transfer {
  done: Promise<unknown>;
  stop: () => void;
}

/** For a transfer that the tab makes in many requests, and that is no task. */
export function stoppable(work: (stop: AbortSignal) => Promise<unknown>): Transfer {
  const stopping = new AbortController();
  return {
    done: keepingTab(work(stopping.signal)),
    stop: () => stopping.abort(new ApiError("cancelled", "The copy was stopped.")),
  };
}

/** Has the browser ask before the tab is closed, until the work has ended. */
function keepingTab(work: Promise<unknown>): Promise<unknown> {
  const warn = (event: Event) => event.preventDefault();
  addEventListener("beforeunload", warn);
  return work.finally(() => removeEventListener("beforeunload", warn));
}

/**
 * Uploads a file, and stops sending as soon as its task fails or is cancelled. A browser reads
 * no reply until it has sent everything, and if it is cut off first, it sends the request again.
 */
export function sendFile<O extends Tasked>(
  operation: O,
  request: Request<O>,
  file: Blob,
  fits: (task: Task) => boolean,
  onSent: (bytes: number) => void,
): Transfer {
  const sending = new AbortController();
  let earlier: Set<string> | undefined;
  // Its id comes only with the reply, so until then the task is known by its description.
  const isOurs = (task: Task) =>
    fits(task) && task.actor === session.peek()?.username && earlier && !earlier.has(task.id);

  async function send() {
    // An older upload's failure, if it were read later, would pass for this one's.
    await catchUpOnTasks();
    const unread = tasksError.peek();
    if (unread) throw unread;
    sending.signal.throwIfAborted();
    earlier = new Set(recentTasks.peek()?.map(({ id }) => id));
    const unsubscribe = recentTasks.subscribe((tasks) => {
      const task = tasks?.find(isOurs);
      if (task && !isActive(task) && task.state !== "succeeded") sending.abort(problemOf(task));
    });
    const sent = upload(operation, request, file, onSent, sending.signal);
    return sent.then(succeeded).finally(unsubscribe);
  }

  function stop() {
    const task = recentTasks.peek()?.find(isOurs);
    const hangUp = () => sending.abort(new ApiError("cancelled", "The upload was stopped."));
    // Hanging up alone would be recorded as a failure.
    if (task) api.cancel_task({ id: task.id }).catch(hangUp);
    else hangUp();
  }

  return { done: keepingTab(send()), stop };
}
