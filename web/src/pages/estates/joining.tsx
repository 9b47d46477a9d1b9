import { Link, MailPlus } from "lucide-preact";
import { api } from "../../api/client";
import type { NewInvitation } from "../../api/generated/records";
import type { Action } from "../../components/action";
import { openDialog } from "../../components/Dialog";
import { choicesOf, LinesField, SelectField, TextField } from "../../components/Field";
import { FormDialog } from "../../components/Form";
import { SecretDialog } from "../../components/Secret";
import { useValue, type Value } from "../../components/value";
import { navigate } from "../../state/location";
import { useSnapshot } from "../../state/snapshot";
import { moment } from "../../text/times";
import { ConsentFields, Exposure, USUAL, Warnings } from "./consent";

const LIFETIMES = choicesOf({ "3600": "1 hour", "86400": "1 day", "604800": "7 days" });

export const invite: Action = {
  label: "Invite…",
  icon: MailPlus,
  operation: "invite_estate",
  run: () => openDialog(<Invite />),
};

export const join: Action = {
  label: "Join…",
  icon: Link,
  operation: "join_estate",
  run: () => openDialog(<Join />),
};

function OwnAddress(address: Value<string>) {
  const own = useSnapshot(() => api.get_own_estate({}), []);
  return (
    <>
      <TextField
        name="address"
        label="This controller's address"
        hint="As the other controller reaches it."
        placeholder={own.data?.address}
        optional
        {...address}
      />
      <Exposure address={address.value} />
    </>
  );
}

function Invite() {
  const consent = useValue(USUAL);
  const address = useValue("");
  const lifetime = useValue(LIFETIMES[0]!.value);

  async function submit() {
    const made = await api.invite_estate({
      ...consent.value,
      address: address.value.trim() || null,
      expires_in_s: Number(lifetime.value),
    });
    openDialog(<Letter made={made} />);
  }

  return (
    <FormDialog
      title="Invite an estate"
      verb="Invite"
      operation="invite_estate"
      staysOpen
      onSubmit={submit}
    >
      <ConsentFields {...consent} />
      <OwnAddress {...address} />
      <SelectField name="expires_in_s" label="Expires after" choices={LIFETIMES} {...lifetime} />
    </FormDialog>
  );
}

function Letter({ made }: { made: NewInvitation }) {
  return (
    <SecretDialog
      title="Your invitation"
      warning="Copy it now, and keep it secret: whoever has it can join."
      label="Invitation"
      text={made.invitation}
    >
      <p class="muted">
        It leads to {made.address} and works once, until {moment(made.expires_at)}. At the other
        estate, choose Join.
      </p>
      <Warnings warnings={made.warnings} />
    </SecretDialog>
  );
}

function Join() {
  const invitation = useValue("");
  const consent = useValue(USUAL);
  const address = useValue("");

  async function submit() {
    const joined = await api.join_estate({
      ...consent.value,
      address: address.value.trim() || null,
      secret_invitation: invitation.value,
    });
    navigate(`/estates/${joined.id}`);
  }

  return (
    <FormDialog title="Join an estate" verb="Join" operation="join_estate" onSubmit={submit}>
      <LinesField
        name="secret_invitation"
        label="Invitation"
        hint="An admin of the other estate makes one, under Invite."
        code
        {...invitation}
      />
      <ConsentFields {...consent} />
      <OwnAddress {...address} />
    </FormDialog>
  );
}
