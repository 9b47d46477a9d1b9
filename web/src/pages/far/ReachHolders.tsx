import { api } from "../../api/client";
import type { HeldReach, ReachHolder } from "../../api/generated/records";
import { Card } from "../../components/Card";
import { Loaded } from "../../components/Loaded";
import { Notice } from "../../components/Notice";
import { Table, type Column } from "../../components/Table";
import { mayCall } from "../../state/permission";
import { useReading } from "../../state/reading";
import { moment } from "../../text/times";

const muted = (text: string) => <span class="muted">{text}</span>;

const ESTATE: Column<ReachHolder | HeldReach> = {
  title: "Estate",
  width: 160,
  cell: ({ id, name }) => (
    <a href={`/estates/${id}`}>
      <bdi>{name}</bdi>
    </a>
  ),
};

const SHARED: Column<ReachHolder | HeldReach> = {
  title: "Also shared",
  look: "sentence",
  cell: ({ shared }) => shared.join(", ") || muted("Nothing"),
};

const HOLDERS: Column<ReachHolder>[] = [
  ESTATE,
  { title: "Renews", width: 180, cell: ({ renews_at }) => moment(renews_at) },
  {
    title: "Last used",
    width: 180,
    cell: ({ last_used_at }) => (last_used_at ? moment(last_used_at) : muted("No use on record")),
  },
  SHARED,
  {
    title: "Hosts not yet told",
    look: "sentence",
    cell: ({ hosts_behind }) => hosts_behind.join(", ") || muted("None"),
  },
];

const HELD: Column<HeldReach>[] = [
  ESTATE,
  {
    title: "Our credentials",
    look: "sentence",
    cell: ({ expires_at, problem }) =>
      expires_at ? `Good until ${moment(expires_at)}` : `None yet. ${problem}`,
  },
  SHARED,
];

export const ReachHolders = () => (mayCall("get_reach") ? <Report /> : null);

function Report() {
  const reading = useReading(() => api.get_reach({}), []);
  return (
    <Loaded reading={reading}>
      {({ holders, held, hosts_to_drop }) => (
        <>
          {hosts_to_drop.length > 0 && (
            <Notice tone="warning" title="Some hosts may hold withdrawn credentials">
              They drop them when they answer again: {hosts_to_drop.join(", ")}.
            </Notice>
          )}
          <Card title="Estates that may power and enter our guests" flush>
            <Table
              label="Holders of reach"
              rows={holders}
              columns={HOLDERS}
              keyOf={({ id }) => id}
              empty={
                <p class="card-body muted">
                  No estate holds reach into this one. That takes the consent of both to manage
                  together.
                </p>
              }
            />
          </Card>
          {held.length > 0 && (
            <Card title="Estates whose guests we may power and enter" flush>
              <Table
                label="Our reach"
                rows={held}
                columns={HELD}
                keyOf={({ id }) => id}
                empty={null}
              />
            </Card>
          )}
        </>
      )}
    </Loaded>
  );
}
