import { Boxes, Building2, Link2, Plus, Unlink } from "lucide-preact";
import { useState } from "preact/hooks";
import { api } from "../../api/client";
import type { Host } from "../../api/generated/records";
import type { Action } from "../../components/action";
import { openDialog } from "../../components/Dialog";
import { Checkbox, TextField } from "../../components/Field";
import { FormDialog } from "../../components/Form";
import { fleet } from "../../state/fleet";
import { hosts } from "../../state/inventory";
import { leave, pageOf } from "../../state/location";
import { succeeded } from "../../state/tasks";
import { count } from "../../text/units";
import { endQuarantine, retire } from "../availability/hostActions";
import { ClusterField } from "../clusters/ClusterField";
import { rotateToken } from "../recovery/rotateToken";
import { enterMaintenance, exitMaintenance } from "../scheduling/maintenance";
import { PairHost } from "./PairHost";

export const addHost = (clusterId?: string): Action => ({
  label: "Add host…",
  icon: Plus,
  operation: "pair_host",
  run: () => openDialog(<PairHost clusterId={clusterId} />),
});

export const pairAgain = (host: Host): Action => ({
  label: "Pair again…",
  icon: Link2,
  operation: "pair_host",
  run: () => openDialog(<PairHost known={host} />),
});

export const hostActions = (host: Host): Action[] => [
  enterMaintenance(host),
  exitMaintenance(host),
  endQuarantine(host),
  {
    label: "Move to cluster…",
    icon: Boxes,
    operation: "move_host",
    run: () => openDialog(<MoveHost host={host} />),
  },
  {
    label: "Set provider…",
    icon: Building2,
    operation: "set_host_provider",
    run: () => openDialog(<SetProvider host={host} />),
  },
  rotateToken(host),
  pairAgain(host),
  retire(host),
  {
    label: "Unpair…",
    icon: Unlink,
    operation: "unpair_host",
    danger: true,
    run: () => openDialog(<UnpairHost host={host} />),
  },
];

function MoveHost({ host }: { host: Host }) {
  const [clusterId, setClusterId] = useState(host.cluster_id ?? "");
  const move = () =>
    api.move_host({ id: host.id, cluster_id: clusterId || null, revision: host.revision });
  return (
    <FormDialog title="Move to a cluster" verb="Move" operation="move_host" onSubmit={move}>
      <p>
        The VMs on <strong>{host.name}</strong> stay on it, and are not interrupted.
      </p>
      <ClusterField value={clusterId} onChange={setClusterId} />
    </FormDialog>
  );
}

function SetProvider({ host }: { host: Host }) {
  const [label, setLabel] = useState(host.provider);
  const known = [...hosts.value, ...fleet.value.farHosts].map(({ provider }) => provider);
  const save = () => api.set_host_provider({ id: host.id, provider: label.trim() || null });
  return (
    <FormDialog title="Set provider" verb="Save" operation="set_host_provider" onSubmit={save}>
      <TextField
        name="provider"
        label="Provider"
        hint={`Who houses ${host.name}. Hosts are grouped by provider once there is more than one.`}
        optional
        suggestions={[...new Set(known.filter(Boolean))]}
        value={label}
        onChange={setLabel}
      />
    </FormDialog>
  );
}

function UnpairHost({ host }: { host: Host }) {
  const [force, setForce] = useState(false);

  async function unpair() {
    await succeeded(await api.unpair_host({ id: host.id, force }));
    leave(pageOf("host", host.id), "/hosts");
  }

  return (
    <FormDialog title="Unpair host" verb="Unpair" operation="unpair_host" danger onSubmit={unpair}>
      <p>
        This controller will forget <strong>{host.name}</strong>
        {host.vm_count > 0 && ` and its ${count(host.vm_count, "VM")}`}. No VM is stopped and no
        disk is deleted; pairing the host again brings them back.
      </p>
      <Checkbox
        label="Forget it even if it cannot be told"
        hint="The host then still counts itself as paired with this controller."
        value={force}
        onChange={setForce}
      />
    </FormDialog>
  );
}
