import { CircleAlert, RefreshCw } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { now } from "../state/clock";
import type { Snapshot } from "../state/snapshot";
import { duration } from "../text/times";
import { Button } from "./Button";
import { Empty } from "./Empty";
import { Waiting } from "./Loaded";
import { Notice } from "./Notice";

/** A snapshot does not follow what it shows, so it always says its age. */
export function SnapshotAge({ snapshot: { readAt } }: { snapshot: Snapshot<unknown> }) {
  if (readAt === undefined) return null;
  return <small class="muted">Read {duration((now.value - readAt) / 1000)} ago</small>;
}

export function Refresh({ snapshot }: { snapshot: Snapshot<unknown> }) {
  return (
    <Button icon={RefreshCw} busy={snapshot.busy} onClick={snapshot.again}>
      Refresh
    </Button>
  );
}

/** A snapshot's age, and the button that takes another. */
export function Retake({ snapshot }: { snapshot: Snapshot<unknown> }) {
  return (
    <>
      <SnapshotAge snapshot={snapshot} />
      <Refresh snapshot={snapshot} />
    </>
  );
}

interface Props<T> {
  snapshot: Snapshot<T>;
  waiting?: string;
  children: (data: T) => ComponentChildren;
}

/** Shows a snapshot: waiting, failed, read, or kept from before a refresh that failed. */
export function Taken<T>({ snapshot: { data, error, busy }, waiting, children }: Props<T>) {
  if (data === undefined) {
    if (busy || !error) return <Waiting>{waiting}</Waiting>;
    return (
      <Empty icon={CircleAlert} title="This could not be read">
        {error.message}
      </Empty>
    );
  }
  return (
    <div class={error ? "loaded stale" : "loaded"}>
      {error && <Notice tone="warning">{error.message} This is the answer from before.</Notice>}
      {children(data)}
    </div>
  );
}
