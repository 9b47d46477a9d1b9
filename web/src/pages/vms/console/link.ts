import { useEffect, useRef, useState } from "preact/hooks";
import { api, urlOf, type Request } from "../../../api/client";
import { estateOf } from "../../../api/far";
import { ApiError, asApiError } from "../../../api/problem";
import { machine } from "../../../api/role";

const CONNECT_DEADLINE_MS = 20_000;
const RETRY_MS = 2_000;
const RETRIES = 10;
const CLOSED_NORMALLY = 1000;

export type Kind = NonNullable<Request<"create_ticket">["kind"]>;

/** What draws a console, from a socket that is still opening. It returns how to stop drawing. */
export type Attach<Client> = (socket: WebSocket, ready: (client: Client) => void) => () => void;

export type Link<Client> =
  | { state: "connecting" }
  | { state: "connected"; client: Client }
  | { state: "closed"; reason: string; deliberate: boolean };

/** For a console's code, which is fetched only when one is opened. */
export function notLoaded(): never {
  throw new ApiError("failed", "The console's code could not be loaded. Reload the page.");
}

function connect<Client>(
  id: string,
  kind: Kind,
  prepare: () => Promise<Attach<Client>>,
  report: (link: Link<Client>) => void,
) {
  let detach: (() => void) | undefined;
  let ended = false;

  function stop() {
    ended = true;
    clearTimeout(deadline);
    detach?.();
    detach = undefined;
  }

  function fail(reason: string, deliberate = false) {
    if (!ended) report({ state: "closed", reason, deliberate });
    stop();
  }

  async function open() {
    // The code first, because a ticket soon expires.
    const attach = await prepare();
    const { ticket } = await api.create_ticket({ id, kind });
    if (ended) return;
    const estate = estateOf(id);
    const path = estate
      ? urlOf("far_redeem_ticket", { estate, ticket })
      : urlOf("redeem_ticket", { ticket });
    const socket = new WebSocket(location.origin.replace("http", "ws") + path);
    // A browser hides why a handshake was refused; a closing frame's reason is all it passes on.
    let reason = `The ${machine.peek()} refused the connection, or could not reach the VM.`;
    socket.addEventListener("open", () => (reason = "The connection was closed."));
    socket.addEventListener("close", (event) => {
      const deliberate = kind === "serial" && event.code === CLOSED_NORMALLY;
      const taken =
        deliberate && "The serial port closed. The VM may have stopped, or someone else opened it.";
      fail(event.reason || taken || reason, deliberate);
    });
    const undraw = attach(socket, (client) => {
      clearTimeout(deadline);
      if (!ended) report({ state: "connected", client });
    });
    detach = () => {
      undraw();
      socket.close();
    };
  }

  const deadline = setTimeout(fail, CONNECT_DEADLINE_MS, "The console did not answer in time.");
  report({ state: "connecting" });
  open().catch((error: unknown) => fail(asApiError(error).message));
  return stop;
}

/**
 * Holds a console open, with a new ticket for each attempt. One that breaks is tried again. A
 * serial port that was closed on purpose is not, or two viewers would take it from each other.
 */
export function useLink<Client>(id: string, kind: Kind, prepare: () => Promise<Attach<Client>>) {
  const [link, setLink] = useState<Link<Client>>({ state: "connecting" });
  const [attempt, setAttempt] = useState(0);
  const retriesLeft = useRef(0);
  const reconnect = () => setAttempt((before) => before + 1);

  useEffect(() => connect(id, kind, prepare, setLink), [id, kind, prepare, attempt]);
  useEffect(() => {
    if (link.state === "connected") retriesLeft.current = RETRIES;
    if (link.state !== "closed" || link.deliberate || retriesLeft.current === 0) return;
    retriesLeft.current--;
    const timer = setTimeout(reconnect, RETRY_MS);
    return () => clearTimeout(timer);
  }, [link]);

  return { link, client: link.state === "connected" ? link.client : undefined, reconnect };
}
