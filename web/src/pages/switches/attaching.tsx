import { Pencil, Plug, Unplug } from "lucide-preact";
import { api } from "../../api/client";
import type { DistributedSwitch, MemberAdapter, Realized } from "../../api/generated/records";
import type { Action } from "../../components/action";
import { openDialog } from "../../components/Dialog";
import { byName, Checkbox } from "../../components/Field";
import { FormDialog } from "../../components/Form";
import { Repeated } from "../../components/Repeated";
import { Taken } from "../../components/Snapshot";
import { useValue } from "../../components/value";
import { useSnapshot } from "../../state/snapshot";
import { AdapterFields, inSlots, UplinkFields } from "../networking/fields";
import { MAX_ADAPTERS } from "../networking/state";
import { realize } from "./actions";
import { memberOf } from "./state";

interface Props {
  declared: DistributedSwitch;
  host: Realized;
}

export const attach = (props: Props): Action => ({
  ...(memberOf(props.declared, props.host)
    ? { label: "Edit uplinks and adapters…", icon: Pencil }
    : { label: "Attach…", icon: Plug }),
  operation: "attach_host",
  run: () => openDialog(<Attach {...props} />),
});

export const detach = (props: Props): Action => ({
  label: "Detach…",
  icon: Unplug,
  operation: "detach_host",
  danger: true,
  run: () => openDialog(<Detach {...props} />),
});

function Attach({ declared, host }: Props) {
  const { id, on_management, networks } = declared;
  const { host_id } = host;
  const member = memberOf(declared, host);
  const wiring = useSnapshot((stop) => api.get_networking({ id: host_id }, stop), [host_id]);
  const uplinks = useValue(on_management ? [] : inSlots(member?.uplinks ?? [], declared.slots));
  const adapters = useValue(member?.adapters ?? []);
  const migrates = [...adapters.value, ...(wiring.data?.adapters ?? [])].some(
    ({ purpose }) => purpose === "migration",
  );
  const fresh: MemberAdapter = {
    purpose: migrates ? "storage" : "migration",
    network_id: networks[0]?.id ?? "",
    address: "",
  };
  const save = () =>
    realize(api.attach_host({ id, host_id, uplinks: uplinks.value, adapters: adapters.value }));
  return (
    <FormDialog
      title={member ? `Uplinks and adapters of ${host.host}` : `Attach ${host.host}`}
      verb={member ? "Save" : "Attach"}
      operation="attach_host"
      blocked={!wiring.data && "The host's NICs have not been read."}
      wide
      onSubmit={save}
    >
      <p>
        {on_management ? "Its management switch carries" : "Choose which of its NICs carry"} the
        networks of <strong>{declared.name}</strong>.
      </p>
      <Taken snapshot={wiring} waiting="Reading its NICs…">
        {({ nics, switches }) => (
          <UplinkFields name="uplinks" nics={nics} switches={switches} switchId={id} {...uplinks} />
        )}
      </Taken>
      <h3>Adapters</h3>
      {networks.length === 0 ? (
        <p class="muted">An adapter needs a network, and the switch has none yet.</p>
      ) : (
        <Repeated noun="adapter" most={MAX_ADAPTERS} fresh={fresh} {...adapters}>
          {(adapter, index) => (
            <AdapterFields
              name={`adapters[${index}]`}
              networks={networks.map(byName)}
              {...adapter}
            />
          )}
        </Repeated>
      )}
    </FormDialog>
  );
}

function Detach({ declared, host }: Props) {
  const force = useValue(false);
  const addresses = memberOf(declared, host)?.adapters.map(({ address }) => address) ?? [];
  const save = () =>
    realize(api.detach_host({ id: declared.id, host_id: host.host_id, force: force.value }));
  return (
    <FormDialog
      title={`Detach ${host.host}`}
      verb="Detach"
      operation="detach_host"
      danger
      onSubmit={save}
    >
      <p>
        It loses the networks of <strong>{declared.name}</strong>
        {addresses.length > 0 && `, and its adapters at ${addresses.join(", ")}`}. This is refused
        while one of its VMs is on them.
      </p>
      <Checkbox
        label="Even if it cannot be told"
        hint="It is then only dropped from the declaration, and keeps what it has."
        {...force}
      />
    </FormDialog>
  );
}
