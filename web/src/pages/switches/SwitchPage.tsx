import { api } from "../../api/client";
import type { DeclaredNetwork, Realized, SwitchView } from "../../api/generated/records";
import { ActionButton } from "../../components/Button";
import { Card } from "../../components/Card";
import { actionsColumn } from "../../components/columns";
import { ListTable, type ListColumn } from "../../components/ListTable";
import { Loaded } from "../../components/Loaded";
import { Menu } from "../../components/Menu";
import { Notice } from "../../components/Notice";
import { KIND_ICONS, ObjectLink } from "../../components/ObjectLink";
import { Page } from "../../components/Page";
import { Sentences } from "../../components/Sentences";
import { Status } from "../../components/Status";
import { pageOf } from "../../state/location";
import { useReading } from "../../state/reading";
import { useReveal } from "../../state/tree";
import { few } from "../../text/lists";
import { PURPOSES, vlanText } from "../networking/state";
import { TaskHistory } from "../records/TaskTable";
import { addNetwork, applySwitch, deleteSwitch, editSwitch, networkActions } from "./actions";
import { attach, detach } from "./attaching";
import { HealthCheck } from "./HealthCheck";
import { describeSwitch, memberOf, REALIZED, slotsOf } from "./state";
import { SwitchTopology } from "./SwitchTopology";

export function SwitchPage({ id }: { id: string }) {
  const reading = useReading((stop) => api.get_switch({ id }, stop), [id]);
  useReveal(reading.data?.switch.cluster_id);
  return <Loaded reading={reading}>{(view) => <Switch {...view} />}</Loaded>;
}

function Switch(view: SwitchView) {
  const declared = view.switch;
  const panels = {
    Summary: (
      <>
        <Card title="Topology" aside={<span class="muted">{describeSwitch(declared)}</span>}>
          <SwitchTopology {...view} />
        </Card>
        <Hosts {...view} />
        <Networks {...view} />
      </>
    ),
    "Health check": <HealthCheck declared={declared} />,
    Tasks: <TaskHistory targetId={declared.id} />,
  };
  const cluster = pageOf("cluster", declared.cluster_id);
  return (
    <Page
      icon={KIND_ICONS.switch}
      title={declared.name}
      above={[
        { label: declared.cluster, href: cluster },
        { label: "Switches", href: `${cluster}/switches` },
      ]}
      actions={
        <>
          <ActionButton action={addNetwork(declared)} />
          <Menu
            label="Actions"
            actions={[editSwitch(declared), applySwitch(declared), deleteSwitch(declared)]}
          />
        </>
      }
      notices={<Differences {...view} />}
      tabs={{ href: pageOf("switch", declared.id), panels }}
    />
  );
}

function Differences({ switch: declared, hosts }: SwitchView) {
  const named = (state: Realized["state"]) =>
    few(hosts.filter((host) => host.state === state).map(({ host }) => host));
  const [drifted, unread] = [named("drifted"), named("unread")];
  return (
    <>
      {drifted && (
        <Notice
          tone="warning"
          title={`Not as declared on ${drifted}`}
          action={<ActionButton action={applySwitch(declared)} />}
        >
          Applying again gives each member what it lacks, and removes nothing.
        </Notice>
      )}
      {unread && (
        <Notice tone="warning">
          <strong>{unread} could not be read.</strong> The switch may well be working there.
        </Notice>
      )}
    </>
  );
}

function Hosts({ switch: declared, hosts }: SwitchView) {
  const columns: ListColumn<Realized>[] = [
    {
      title: "Host",
      width: 170,
      value: ({ host }) => host,
      cell: ({ host, host_id }) => <ObjectLink kind="host" id={host_id} name={host} />,
    },
    {
      title: "Declared",
      width: 220,
      look: "sentence",
      cell: (host) => (
        <>
          <p>
            {slotsOf(declared, host)
              .map(({ mac, nic }) => nic?.name ?? (mac || "empty"))
              .join(", ")}
          </p>
          {memberOf(declared, host)?.adapters.map(({ purpose, address }) => (
            <p key={address} class="muted">
              {PURPOSES[purpose]} <code>{address}</code>
            </p>
          ))}
        </>
      ),
    },
    {
      title: "Realized",
      width: 160,
      value: ({ state }) => state,
      cell: ({ state }) => <Status {...REALIZED[state]} />,
    },
    {
      title: "Differences and faults",
      look: "sentence",
      cell: ({ detail, drift, problems }) => (
        <>
          {detail}
          <Sentences tone="warning" of={drift} />
          <Sentences tone="bad" of={problems} />
        </>
      ),
    },
    {
      title: "Actions",
      width: 116,
      look: "actions",
      cell: (host) =>
        // One that is not attached may have kept some of the switch.
        memberOf(declared, host) || host.drift.length > 0 ? (
          <Menu
            look="dots"
            label={`Actions for ${host.host}`}
            actions={[attach({ declared, host }), detach({ declared, host })]}
          />
        ) : (
          <ActionButton small action={attach({ declared, host })} />
        ),
    },
  ];
  return (
    <Card title="Hosts" flush>
      <ListTable
        label="Hosts"
        rows={hosts}
        columns={columns}
        keyOf={({ host_id }) => host_id}
        empty={<p class="card-body muted">Give the cluster some members, then attach them here.</p>}
      />
    </Card>
  );
}

function Networks({ switch: declared }: SwitchView) {
  const columns: ListColumn<DeclaredNetwork>[] = [
    { title: "Name", value: ({ name }) => name, cell: ({ name }) => <bdi>{name}</bdi> },
    { title: "VLAN", value: ({ vlan }) => vlan ?? 0, cell: ({ vlan }) => vlanText(vlan) },
    actionsColumn(
      (network) => `the network ${network.name}`,
      (network) => networkActions(declared, network),
    ),
  ];
  return (
    <Card title="Networks" flush>
      <ListTable
        label="Networks"
        rows={declared.networks}
        columns={columns}
        keyOf={({ id }) => id}
        empty={<p class="card-body muted">Add a network, and every attached host gets it.</p>}
      />
    </Card>
  );
}
