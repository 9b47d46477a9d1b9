import type { ListColumn } from "../../components/ListTable";
import { ObjectLink } from "../../components/ObjectLink";
import { hosts } from "../../state/inventory";
import { HostStates } from "../hosts/HostStates";

interface Member {
  host_id: string;
  host: string;
}

export const NO_MEMBERS = (
  <p class="card-body muted">The cluster has no members. Use Choose members, above.</p>
);

export const membersOf = (clusterId: string) =>
  hosts.value.filter(({ cluster_id }) => cluster_id === clusterId);

/** The first column of a table that has a row for each host. */
export const memberColumn = <Row extends Member>(): ListColumn<Row> => ({
  title: "Member",
  width: 170,
  value: ({ host }) => host,
  cell: ({ host, host_id }) => <ObjectLink kind="host" id={host_id} name={host} />,
});

export function MemberState({ host_id }: Member) {
  const host = hosts.value.find(({ id }) => id === host_id);
  return host ? <HostStates host={host} /> : null;
}
