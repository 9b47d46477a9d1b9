import { useState } from "preact/hooks";
import { api } from "../../api/client";
import type { MeshMember, MeshStatus } from "../../api/generated/records";
import { NumberField, TextField } from "../../components/Field";
import { FormDialog } from "../../components/Form";

export function MeshSettings({ mesh }: { mesh: MeshStatus }) {
  const [base, setBase] = useState(mesh.base);
  const [mtu, setMtu] = useState(`${mesh.mtu}`);
  return (
    <FormDialog
      title={mesh.on ? "Mesh settings" : "Turn the mesh on"}
      verb={mesh.on ? "Save" : "Turn on"}
      operation="enable_mesh"
      onSubmit={() => api.enable_mesh({ base, mtu: Number(mtu) })}
    >
      <p>Every node needs UDP port 51820 of every other.</p>
      <TextField
        name="base"
        label="Base"
        hint="A private /16 that nothing else uses, and the same in joined estates. A change renumbers."
        value={base}
        onChange={setBase}
      />
      <NumberField
        name="mtu"
        label="Largest packet"
        hint="In bytes: 80 less than the narrowest path carries."
        min={576}
        value={mtu}
        onChange={setMtu}
      />
    </FormDialog>
  );
}

export function Disable() {
  return (
    <FormDialog
      title="Turn the mesh off"
      verb="Turn off"
      operation="disable_mesh"
      onSubmit={() => api.disable_mesh({})}
    >
      <p>
        Each node drops its interface and its key, and calls go on by pinned HTTPS. Open consoles
        and uploads are cut.
      </p>
    </FormDialog>
  );
}

export function Endpoint({ node }: { node: MeshMember }) {
  const [endpoint, setEndpoint] = useState(node.public_endpoint);
  return (
    <FormDialog
      title={`The endpoint of ${node.name}`}
      verb="Save"
      operation="set_mesh_endpoint"
      onSubmit={() => api.set_mesh_endpoint({ id: node.id, endpoint })}
    >
      <TextField
        name="endpoint"
        label="Endpoint"
        hint="For a node behind NAT: the name or address, and the UDP port, that other estates use."
        optional
        placeholder={node.endpoint}
        value={endpoint}
        onChange={setEndpoint}
      />
    </FormDialog>
  );
}
