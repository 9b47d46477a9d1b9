import { MapPin, Power, PowerOff, Settings, Waypoints } from "lucide-preact";
import { api } from "../../api/client";
import type { MeshEstate, MeshMember, MeshStatus } from "../../api/generated/records";
import type { Action } from "../../components/action";
import { ActionButton } from "../../components/Button";
import { Card, Facts } from "../../components/Card";
import { actionsColumn } from "../../components/columns";
import { openDialog } from "../../components/Dialog";
import { Empty } from "../../components/Empty";
import { Findings } from "../../components/Findings";
import { ListTable, type ListColumn } from "../../components/ListTable";
import { Loaded } from "../../components/Loaded";
import { Notice } from "../../components/Notice";
import { Sentences } from "../../components/Sentences";
import { Observed, Status, UNKNOWN, type State } from "../../components/Status";
import { useReading } from "../../state/reading";
import { few } from "../../text/lists";
import { count } from "../../text/units";
import { Disable, Endpoint, MeshSettings } from "./dialogs";

const STATES: Record<MeshMember["state"], State> = {
  joined: { label: "Joined", tone: "good" },
  joining: { label: "Joining", tone: "busy" },
  leaving: { label: "Leaving", tone: "busy" },
  failed: { label: "Failed", tone: "bad" },
  unknown: UNKNOWN,
};

const configure = (mesh: MeshStatus): Action => ({
  label: mesh.on ? "Settings…" : "Turn on…",
  icon: mesh.on ? Settings : Power,
  operation: "enable_mesh",
  run: () => openDialog(<MeshSettings mesh={mesh} />),
});

const disable = ({ estates }: MeshStatus): Action => ({
  label: "Turn off…",
  icon: PowerOff,
  operation: "disable_mesh",
  blocked: estates.length > 0 && `It is agreed with ${few(estates.map(({ name }) => name))}.`,
  run: () => openDialog(<Disable />),
});

const setEndpoint = (node: MeshMember): Action => ({
  label: "Set the endpoint…",
  icon: MapPin,
  operation: "set_mesh_endpoint",
  run: () => openDialog(<Endpoint node={node} />),
});

function Traffic({ tunnel, calls, problem }: MeshMember) {
  return (
    <>
      {tunnel?.driver && `Heard ${tunnel.heard} of ${count(tunnel.peers, "peer")}. `}
      {calls === "mesh" && "Called through the mesh."}
      <Sentences
        tone="warning"
        of={[calls === "https" ? "Called by pinned HTTPS." : "", problem].filter(Boolean)}
      />
    </>
  );
}

const COLUMNS: ListColumn<MeshMember>[] = [
  { title: "Node", width: 120, value: ({ name }) => name, cell: ({ name }) => name },
  {
    title: "Address",
    width: 130,
    look: "sentence",
    value: ({ addresses }) => addresses.join(" "),
    cell: ({ addresses }) => addresses.join(" "),
  },
  {
    title: "Endpoint",
    width: 180,
    value: (node) => node.public_endpoint || node.endpoint,
    cell: (node) => node.public_endpoint || node.endpoint,
  },
  { title: "State", width: 110, cell: ({ state }) => <Observed state={STATES[state]} /> },
  { title: "Traffic", look: "sentence", cell: (node) => <Traffic {...node} /> },
  actionsColumn(
    (node) => node.name,
    (node) => [setEndpoint(node)],
  ),
];

const finding = ({ id, name, segments, nodes, problem }: MeshEstate) => ({
  key: id,
  title: name,
  verdict: <Status label={problem ? "Waiting" : "Routed"} tone={problem ? "warning" : "good"} />,
  sentences: [
    segments.length > 0 ? `${count(nodes, "node")} in ${segments.join(" and ")}.` : "",
    problem,
  ].filter(Boolean),
});

export function Mesh() {
  const reading = useReading((stop) => api.get_mesh({}, stop), []);
  return (
    <Loaded reading={reading}>
      {(mesh) => (
        <>
          {mesh.renumbering && (
            <Notice tone="warning" title="This estate is renumbering">
              {mesh.renumbering}
            </Notice>
          )}
          {mesh.on ? <On mesh={mesh} /> : <Off mesh={mesh} />}
          {mesh.nodes.length > 0 && (
            <Card title="Nodes" flush>
              <ListTable
                label="Nodes"
                rows={mesh.nodes}
                columns={COLUMNS}
                keyOf={({ id }) => id}
                presorted
                empty={null}
              />
            </Card>
          )}
          {mesh.estates.length > 0 && (
            <Card title="Other estates">
              <Findings label="Other estates" of={mesh.estates.map(finding)} />
            </Card>
          )}
        </>
      )}
    </Loaded>
  );
}

function On({ mesh }: { mesh: MeshStatus }) {
  const drivers = new Set(mesh.nodes.flatMap(({ tunnel }) => tunnel?.driver ?? []));
  const aside = (
    <>
      <ActionButton small action={configure(mesh)} />
      <ActionButton small action={disable(mesh)} />
    </>
  );
  return (
    <Card title="Mesh" aside={aside}>
      <Facts
        facts={{
          State: mesh.enabled ? "On" : "On, for as long as a joined estate agrees on it",
          Segment: `${mesh.segments.join(" and ")}, of ${mesh.base}`,
          "Largest packet": `${mesh.mtu} bytes`,
          WireGuard: [...drivers].join(" and ") || "Unknown",
        }}
      />
      <p class="muted">
        The <a href="/alarms/doctor">doctor</a> tries every pair of nodes with real traffic.
      </p>
    </Card>
  );
}

function Off({ mesh }: { mesh: MeshStatus }) {
  return (
    <Card flush>
      <Empty
        icon={Waypoints}
        title="The mesh is off"
        action={<ActionButton tone="primary" action={configure(mesh)} />}
      >
        It carries the controller's calls to its hosts inside WireGuard. It turns on by itself when
        a joined estate agrees on it.
      </Empty>
    </Card>
  );
}
