import { useEffect } from "preact/hooks";
import { api } from "../../../api/client";
import { Loaded } from "../../../components/Loaded";
import { KIND_ICONS } from "../../../components/ObjectLink";
import { Page } from "../../../components/Page";
import { Status } from "../../../components/Status";
import { POLL_MS } from "../../../state/controller";
import { refresh, useReading } from "../../../state/reading";
import { vmState } from "../state";
import { Console } from "./Console";
import type { Kind } from "./link";

export function consoleWindowAt(path: string): { id: string; kind: Kind } | undefined {
  const [, id, kind] =
    /^\/vms\/([\da-f-]{36}(?:\/[\da-f-]{36})?)\/window\/(screen|serial)$/.exec(path) ?? [];
  return id ? { id, kind: kind as Kind } : undefined;
}

/** It polls: with an event stream each, a few windows would take all of a browser's connections. */
export function ConsoleWindow({ id, kind }: { id: string; kind: Kind }) {
  const reading = useReading(() => api.get_vm({ id }), [id]);
  useEffect(() => {
    const timer = setInterval(refresh, POLL_MS);
    return () => clearInterval(timer);
  }, []);
  return (
    <main class="console-window">
      <Loaded reading={reading}>
        {(vm) => (
          <Page icon={KIND_ICONS.vm} title={vm.name} status={<Status {...vmState(vm)} />}>
            <Console vm={vm} kind={kind} />
          </Page>
        )}
      </Loaded>
    </main>
  );
}
