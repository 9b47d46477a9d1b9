import { UserRound } from "lucide-preact";
import { api } from "../../api/client";
import type { LocalUser } from "../../api/generated/records";
import { standalone } from "../../api/role";
import { ActionButton } from "../../components/Button";
import { Card } from "../../components/Card";
import { actionsColumn } from "../../components/columns";
import { Empty } from "../../components/Empty";
import { ListTable, type ListColumn } from "../../components/ListTable";
import { Loaded } from "../../components/Loaded";
import { useReading } from "../../state/reading";
import { addUser, ADMIN, isSignedInAs, userActions } from "./localUserActions";

function noteOn({ name }: LocalUser): string {
  const notes = [
    isSignedInAs(name) && "You are signed in as this user.",
    name === ADMIN && "Its password also pairs the host.",
  ];
  return notes.filter(Boolean).join(" ");
}

export function LocalUsers({ id }: { id: string }) {
  const reading = useReading((stop) => api.list_host_users({ id }, stop), [id]);
  const columns: ListColumn<LocalUser>[] = [
    { title: "Name", width: 280, value: ({ name }) => name, cell: ({ name }) => name },
    { title: "Note", cell: (user) => <span class="muted">{noteOn(user)}</span> },
    actionsColumn(
      (user) => user.name,
      (user) => userActions(id, user.name),
    ),
  ];
  const empty = (
    <Empty icon={UserRound} title="No local users">
      Set the admin password at the host's console.
    </Empty>
  );
  return (
    <>
      <p class="muted">
        {standalone.value
          ? "Local users sign in to this host, here and from the CLI."
          : "Local users sign in to the host itself, once it has no controller."}{" "}
        Each has full control of it.
      </p>
      <Card title="Local users" aside={<ActionButton small action={addUser(id)} />} flush>
        <Loaded reading={reading}>
          {({ users }) => (
            <ListTable
              label="Local users"
              rows={users}
              columns={columns}
              keyOf={(user) => user.id}
              empty={empty}
            />
          )}
        </Loaded>
      </Card>
    </>
  );
}
