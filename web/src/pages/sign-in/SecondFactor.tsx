import { Download, RefreshCw, ShieldCheck, ShieldOff } from "lucide-preact";
import { api } from "../../api/client";
import type { NewSecondFactor, RecoveryCodes } from "../../api/generated/records";
import type { Action } from "../../components/action";
import { ActionButton, Button } from "../../components/Button";
import { Card, Verbatim } from "../../components/Card";
import { openDialog } from "../../components/Dialog";
import { TextField } from "../../components/Field";
import { FormDialog, type FormProps } from "../../components/Form";
import { Loaded } from "../../components/Loaded";
import { SecretDialog } from "../../components/Secret";
import { Badge } from "../../components/Status";
import { useValue } from "../../components/value";
import { useReading } from "../../state/reading";
import { saveFile } from "../../state/saving";
import { CodeField } from "./CodeField";
import "./SecondFactor.css";

const showCodes = (recovery: RecoveryCodes) => openDialog(<Codes codes={recovery.codes} />);

const begin: Action = {
  label: "Set up…",
  icon: ShieldCheck,
  operation: "begin_second_factor",
  run: () =>
    openDialog(
      <Proof
        title="Set up a second factor"
        verb="Continue"
        operation="begin_second_factor"
        staysOpen
        send={async ({ password }) =>
          openDialog(<Scan factor={await api.begin_second_factor({ password })} />)
        }
      >
        <p>You will need an authenticator app that makes time-based codes (TOTP).</p>
      </Proof>,
    ),
};

const renew: Action = {
  label: "New recovery codes…",
  icon: RefreshCw,
  operation: "renew_recovery_codes",
  run: () =>
    openDialog(
      <Proof
        title="New recovery codes"
        verb="Replace"
        operation="renew_recovery_codes"
        staysOpen
        send={(proof) => api.renew_recovery_codes(proof).then(showCodes)}
      >
        <p>The recovery codes that you have now will stop working.</p>
      </Proof>,
    ),
};

const remove: Action = {
  label: "Turn off…",
  icon: ShieldOff,
  operation: "remove_second_factor",
  run: () =>
    openDialog(
      <Proof
        title="Turn the second factor off"
        verb="Turn off"
        operation="remove_second_factor"
        danger
        send={api.remove_second_factor}
      >
        <p>Your password alone will sign you in.</p>
      </Proof>,
    ),
};

export function SecondFactor() {
  const reading = useReading(() => api.get_second_factor({}), []);
  const actions = reading.data?.enabled ? [renew, remove] : reading.data?.offered ? [begin] : [];
  return (
    <Card
      title="Second factor"
      aside={actions.map((action) => (
        <ActionButton key={action.label} small action={action} />
      ))}
    >
      <Loaded reading={reading}>
        {({ offered, enabled, recovery_codes_left: left }) =>
          offered ? (
            <p class="row">
              <Badge tone={enabled ? "good" : "neutral"}>{enabled ? "On" : "Off"}</Badge>
              {enabled
                ? `Signing in takes a one-time code. Recovery codes left: ${left}.`
                : "Your password alone signs you in."}
            </p>
          ) : (
            <p class="muted">You sign in at a provider, which decides on a second factor.</p>
          )
        }
      </Loaded>
    </Card>
  );
}

interface ProofProps extends Omit<FormProps, "onSubmit"> {
  send: (proof: { password: string; code: string }) => Promise<unknown>;
}

function Proof({ send, children, ...form }: ProofProps) {
  const password = useValue("");
  const code = useValue("");
  return (
    <FormDialog {...form} onSubmit={() => send({ password: password.value, code: code.value })}>
      {children}
      <TextField
        name="password"
        label="Your password"
        secret
        autocomplete="current-password"
        {...password}
      />
      {form.operation !== "begin_second_factor" && <CodeField {...code} />}
    </FormDialog>
  );
}

function Scan({ factor }: { factor: NewSecondFactor }) {
  const code = useValue("");
  return (
    <FormDialog
      title="Set up a second factor"
      verb="Turn on"
      operation="confirm_second_factor"
      staysOpen
      onSubmit={() => api.confirm_second_factor({ code: code.value }).then(showCodes)}
    >
      <p>Scan this with your authenticator app, or type the key into it.</p>
      <img class="qr-code" src={factor.qr_image} alt="The key as a QR code" />
      <Verbatim label="Key">{factor.secret}</Verbatim>
      <CodeField
        hint="The six digits that it shows. Your other browsers are then signed out."
        {...code}
      />
    </FormDialog>
  );
}

function Codes({ codes }: { codes: string[] }) {
  const text = codes.join("\n");
  return (
    <SecretDialog
      title="Your recovery codes"
      warning="Keep them away from your phone. Each signs you in once, and they are never shown again."
      label="Recovery codes"
      text={text}
      extraButton={
        <Button
          icon={Download}
          onClick={() => saveFile("moorage-recovery-codes.txt", [text, "\n"])}
        >
          Save as a file
        </Button>
      }
    />
  );
}
