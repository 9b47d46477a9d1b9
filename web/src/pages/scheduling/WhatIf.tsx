import { ServerCrash } from "lucide-preact";
import { api, type Request } from "../../api/client";
import type { Forecast, WouldRestart } from "../../api/generated/records";
import { Card } from "../../components/Card";
import { Empty } from "../../components/Empty";
import { Checkbox } from "../../components/Field";
import { ListTable, type ListColumn } from "../../components/ListTable";
import { Notice } from "../../components/Notice";
import { ObjectLink } from "../../components/ObjectLink";
import { Sentences } from "../../components/Sentences";
import { Retake, Taken } from "../../components/Snapshot";
import { pageOf, query, setQuery } from "../../state/location";
import { useSnapshot } from "../../state/snapshot";
import { count } from "../../text/units";
import { membersOf, NO_MEMBERS } from "../clusters/members";
import { dataSites, useStretch } from "../sites/state";
import { AFFECTED_COLUMNS, Room, StayingDown } from "./room";
import "./WhatIf.css";

export const whatIfPage = (clusterId: string, lost: { id: string }[]) =>
  `${pageOf("cluster", clusterId)}/what-if?lose=${lost.map(({ id }) => id).join()}`;

const RESTART_COLUMNS: ListColumn<WouldRestart>[] = [
  ...AFFECTED_COLUMNS,
  {
    title: "Restarts on",
    width: 160,
    value: ({ target }) => target,
    cell: ({ target, target_id }) => <ObjectLink kind="host" id={target_id} name={target} />,
  },
  {
    title: "Warnings",
    look: "sentence",
    cell: ({ warnings }) => <Sentences tone="warning" of={warnings} />,
  },
];

/** The hosts or the site to lose are in the address, so that a forecast can be passed on. */
export function WhatIf({ id }: { id: string }) {
  const members = membersOf(id);
  const stretch = useStretch(id).data;
  const sites = stretch ? dataSites(stretch) : [];
  const site = sites.find((each) => each.id === query.value.get("site"));
  const asked = query.value.get("lose")?.split(",") ?? [];
  const lose = members.map((host) => host.id).filter((each) => asked.includes(each));
  const choose = (hostId: string, on: boolean) =>
    setQuery({ lose: (on ? [...lose, hostId] : lose.filter((each) => each !== hostId)).join() });
  const atSite = (hostId: string) => site?.hosts.some(({ host_id }) => host_id === hostId) === true;
  if (members.length === 0) return <Card flush>{NO_MEMBERS}</Card>;
  return (
    <>
      {sites.length > 0 && (
        <Card title="Site to lose">
          <div class="losses">
            {sites.map((each) => (
              <Checkbox
                key={each.id}
                label={each.name}
                hint={count(each.hosts.length, "host")}
                value={each === site}
                onChange={(on) => setQuery({ site: on ? each.id : "" })}
              />
            ))}
          </div>
        </Card>
      )}
      <Card title="Hosts to lose">
        <div class="losses">
          {members.map((host) => (
            <Checkbox
              key={host.id}
              label={host.name}
              hint={host.stale ? "Not reporting" : `Runs ${count(host.running_vm_count, "VM")}`}
              disabledBecause={atSite(host.id) && "Lost with its site"}
              value={lose.includes(host.id) || atSite(host.id)}
              onChange={(on) => choose(host.id, on)}
            />
          ))}
        </div>
      </Card>
      {lose.length > 0 || site ? (
        <Outlook id={id} lose={lose.join() || undefined} lose_site={site?.id} />
      ) : (
        <Card flush>
          <Empty icon={ServerCrash} title="Choose the hosts to lose">
            The planner that HA uses says what would restart where, and what would not fit. Nothing
            is changed.
          </Empty>
        </Card>
      )}
    </>
  );
}

function Outlook({ id, lose, lose_site }: Request<"what_if">) {
  const forecast = useSnapshot(
    (stop) => api.what_if({ id, lose, lose_site }, stop),
    [id, lose, lose_site],
  );
  return (
    <>
      <div class="row">
        <Retake snapshot={forecast} />
      </div>
      <Taken snapshot={forecast} waiting="Planning…">
        {(made) => <Outcome id={id} {...made} />}
      </Taken>
    </>
  );
}

function Outcome({ id, ha_enabled, restarts, down, hosts }: Forecast & { id: string }) {
  const stranded = down.some(({ cause }) => cause !== "unprotected");
  const outcome = `${count(restarts.length, "VM")} would restart, and ${down.length || "none"} would stay down.`;
  return (
    <>
      {ha_enabled ? (
        <Notice tone={stranded ? "bad" : down.length > 0 ? "info" : "good"} title={outcome} />
      ) : (
        <Notice tone="warning" title="HA is off, so nothing would restart">
          With <a href={`${pageOf("cluster", id)}/availability`}>HA on</a>, {outcome}
        </Notice>
      )}
      {down.length > 0 && (
        <Card title="Would stay down" flush>
          <StayingDown label="Would stay down" vms={down} />
        </Card>
      )}
      <Card title="Would restart" flush>
        <ListTable
          label="Would restart"
          rows={restarts}
          columns={RESTART_COLUMNS}
          keyOf={({ id }) => id}
          presorted
          empty={<p class="card-body muted">None. Only protected VMs that are running restart.</p>}
        />
      </Card>
      <Card title="The hosts afterwards" flush>
        <Room hosts={hosts} forecast />
      </Card>
    </>
  );
}
