import { MonitorSmartphone } from "lucide-preact";
import { api, readAll } from "../../api/client";
import type { Login } from "../../api/generated/records";
import { textColumn } from "../../components/columns";
import { Listing } from "../../components/Listing";
import { removal } from "../../components/removal";
import { useReading } from "../../state/reading";
import { moment } from "../../text/times";

const nameOf = ({ kind, name, current }: Login) =>
  kind === "token" ? `Token ${name}` : current ? "This browser" : "A browser";

const timeColumn = (title: string, field: "used_at" | "expires_at", without: string) => ({
  title,
  width: 200,
  value: (login: Login) => Date.parse(login[field] ?? "") || 0,
  cell: (login: Login) => (login[field] ? moment(login[field]) : without),
});

/** An account's own tokens have their own table. */
export function Sessions({ everybody }: { everybody?: boolean }) {
  const reading = useReading(
    () =>
      readAll((page) =>
        everybody ? api.list_sessions(page) : api.list_own_sessions({ ...page, kind: "session" }),
      ),
    [everybody],
  );
  const operation = everybody ? "end_session" : "end_own_session";
  return (
    <Listing<Login>
      title="Sessions"
      icon={MonitorSmartphone}
      reading={reading}
      columns={[
        ...(everybody ? [textColumn("User", ({ username }: Login) => username)] : []),
        textColumn("What", nameOf),
        textColumn("From", ({ used_from }) => used_from),
        timeColumn("Last used", "used_at", "Not recorded"),
        timeColumn("Expires", "expires_at", "Never"),
      ]}
      nameOf={(login) => `${login.username}: ${nameOf(login)}`}
      actionsOf={(login) => [
        removal(
          "Revoke",
          login.kind,
          operation,
          () => api[operation]({ id: login.id }),
          `${nameOf(login)} of ${login.username} is refused from now on, and its consoles are closed.`,
        ),
      ]}
    />
  );
}
