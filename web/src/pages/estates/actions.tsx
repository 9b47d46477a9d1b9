import { Handshake, MapPin, Pencil, Unlink } from "lucide-preact";
import { api } from "../../api/client";
import type { Estate, OwnEstate } from "../../api/generated/records";
import type { Action } from "../../components/action";
import { Button } from "../../components/Button";
import { closeDialog, Dialog, openDialog } from "../../components/Dialog";
import { TextField } from "../../components/Field";
import { FormDialog } from "../../components/Form";
import { ifChanged, useValue } from "../../components/value";
import { leave } from "../../state/location";
import { ConsentFields, Exposure, KINDS, USUAL, Warnings } from "./consent";

export const editOwn = (own: OwnEstate): Action => ({
  label: "Edit…",
  icon: Pencil,
  operation: "edit_own_estate",
  run: () => openDialog(<EditOwn own={own} />),
});

export const actionsOf = (estate: Estate): Action[] => [
  {
    label: "Consents…",
    icon: Handshake,
    operation: "edit_estate",
    run: () => openDialog(<Consents estate={estate} />),
  },
  {
    label: "Address…",
    icon: MapPin,
    operation: "edit_estate",
    run: () => openDialog(<Address estate={estate} />),
  },
  {
    label: "Detach…",
    icon: Unlink,
    operation: "detach_estate",
    danger: true,
    run: () => openDialog(<Detach estate={estate} />),
  },
];

/** Ends a dialog, by way of what the operator should still know. */
function finish(title: string, warnings: string[]) {
  if (warnings.length === 0) return closeDialog();
  openDialog(
    <Dialog title={title} buttons={<Button onClick={closeDialog}>Done</Button>}>
      <Warnings warnings={warnings} />
    </Dialog>,
  );
}

function EditOwn({ own }: { own: OwnEstate }) {
  const name = useValue(own.name);
  const advertise = useValue(own.advertised);
  const submit = () =>
    api.edit_own_estate({
      name: ifChanged(name.value.trim(), own.name),
      advertise: ifChanged(advertise.value.trim(), own.advertised),
    });
  return (
    <FormDialog title="Edit this estate" verb="Save" operation="edit_own_estate" onSubmit={submit}>
      <TextField name="name" label="Name" {...name} />
      <TextField
        name="advertise"
        label="Advertised address"
        hint="An https address that leads to this controller. Joined estates move to it once it answers them."
        placeholder="None"
        optional
        {...advertise}
      />
    </FormDialog>
  );
}

function Consents({ estate }: { estate: Estate }) {
  const consent = useValue({ ...USUAL, ...estate.ours });

  async function submit() {
    // Only what was changed here, so that another admin's withdrawal is not undone.
    const changes = KINDS.map((kind) => [kind, ifChanged(consent.value[kind], estate.ours[kind])]);
    const now = await api.edit_estate({
      id: estate.id,
      ...(Object.fromEntries(changes) as object),
    });
    const fresh = now.warnings.filter((each) => !estate.warnings.includes(each));
    finish("The consents are saved", fresh);
  }

  return (
    <FormDialog
      title={`Consents for ${estate.name}`}
      verb="Save"
      operation="edit_estate"
      staysOpen
      onSubmit={submit}
    >
      <ConsentFields {...consent} />
    </FormDialog>
  );
}

function Address({ estate }: { estate: Estate }) {
  const address = useValue(estate.address);
  return (
    <FormDialog
      title={`Address of ${estate.name}`}
      verb="Save"
      operation="edit_estate"
      onSubmit={() => api.edit_estate({ id: estate.id, address: address.value })}
    >
      <TextField
        name="address"
        label="Address"
        hint="Its controller must answer there."
        {...address}
      />
      <Exposure address={address.value} />
    </FormDialog>
  );
}

function Detach({ estate }: { estate: Estate }) {
  async function submit() {
    const { warnings } = await api.detach_estate({ id: estate.id });
    leave(`/estates/${estate.id}`, "/estates");
    finish(`${estate.name} is detached`, warnings);
  }

  return (
    <FormDialog
      title="Detach estate"
      verb="Detach"
      operation="detach_estate"
      danger
      staysOpen
      onSubmit={submit}
    >
      <p>
        The credentials and tunnels shared with <strong>{estate.name}</strong> are withdrawn, and
        the copy of its records is dropped. No VM is touched. Joining again takes a new invitation.
      </p>
    </FormDialog>
  );
}
