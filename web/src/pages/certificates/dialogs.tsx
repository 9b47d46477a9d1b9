import { useState } from "preact/hooks";
import type { AcmeSettings, CertificateStatus } from "../../api/generated/records";
import { Checkbox, choicesOf, SelectField, TextField } from "../../components/Field";
import { FormDialog } from "../../components/Form";
import { Notice } from "../../components/Notice";
import { reportSuccess } from "../../state/toasts";
import { itemsOf } from "../../text/lists";
import type { Holder } from "./holder";
import { PemField } from "./PemField";

interface Props {
  holder: Holder;
}

const KEY_TYPES = choicesOf({ ecdsa: "ECDSA P-256", rsa: "RSA 3072" });

function useNames(first: string[], optional = false) {
  const [text, setText] = useState(first.join(", "));
  const field = (
    <TextField
      name="names"
      label={optional ? "More names" : "Names"}
      hint="Host names and IP addresses, with commas between them."
      optional={optional}
      value={text}
      onChange={setText}
    />
  );
  return { field, list: itemsOf(text, /[\s,;]/) };
}

function Consequence({ holder }: Props) {
  return holder.servesThisPage ? (
    <Notice tone="warning">
      Unless this browser trusts the new certificate, it will warn you when you reload. A saved
      login of the CLI needs <code>moorage certificate trust</code>.
    </Notice>
  ) : (
    <p class="muted">
      The controller and the host's peers learn the new fingerprint first, so nothing is
      interrupted.
    </p>
  );
}

const announce = ({ name }: Holder, { served }: CertificateStatus) =>
  reportSuccess(`The certificate of ${name} was replaced`, served.fingerprint);

export function InstallCertificate({ holder }: Props) {
  const [pem, setPem] = useState("");
  const [passphrase, setPassphrase] = useState("");
  const [anyName, setAnyName] = useState(false);

  async function install() {
    const fields = { secret_pem: pem, passphrase: passphrase || null, any_name: anyName };
    announce(holder, await holder.upload(fields));
  }

  return (
    <FormDialog
      title="Install a certificate"
      verb="Check and install"
      operation={holder.operations.upload}
      blocked={!pem.trim() && "Paste the certificate, or choose its files."}
      wide
      onSubmit={install}
    >
      <PemField
        name="secret_pem"
        label="Certificate, issuers and key"
        hint="PEM, in any order. The answer to a signing request needs no key."
        value={pem}
        onChange={setPem}
      />
      {pem.includes("ENCRYPTED") && (
        <TextField
          name="passphrase"
          label="Key's passphrase"
          secret
          value={passphrase}
          onChange={setPassphrase}
        />
      )}
      <Checkbox
        label="Accept any name"
        hint={`Even if the certificate is not for ${holder.reachedAs}, or not for those requested.`}
        value={anyName}
        onChange={setAnyName}
      />
      <Consequence holder={holder} />
    </FormDialog>
  );
}

export function RequestCertificate({ holder, replaces }: Props & { replaces: boolean }) {
  const names = useNames([holder.reachedAs]);
  const [keyType, setKeyType] = useState<"ecdsa" | "rsa">("ecdsa");
  return (
    <FormDialog
      title="Make a signing request"
      verb="Make request"
      operation={holder.operations.request}
      onSubmit={() => holder.request({ names: names.list, key_type: keyType })}
    >
      <p>
        Its key never leaves {holder.name}. Have your CA sign the request, then install the result.
      </p>
      {names.field}
      <SelectField
        name="key_type"
        label="Key"
        choices={KEY_TYPES}
        value={keyType}
        onChange={setKeyType}
      />
      {replaces && (
        <Notice tone="warning">
          The earlier request's key is erased, so its answer can no longer be installed.
        </Notice>
      )}
    </FormDialog>
  );
}

export function SelfSign({ holder }: Props) {
  const names = useNames([], true);
  return (
    <FormDialog
      title="Make a self-signed certificate"
      verb="Replace"
      operation={holder.operations.selfSign}
      danger
      onSubmit={async () => announce(holder, await holder.selfSign({ names: names.list }))}
    >
      <p>
        The present certificate and key of {holder.name} are erased. The new one is for{" "}
        {holder.reachedAs} and the machine's own name, and lasts ten years.
      </p>
      {names.field}
      <Consequence holder={holder} />
    </FormDialog>
  );
}

export function UseAcme({ holder, present }: Props & { present?: AcmeSettings }) {
  const names = useNames(present?.names ?? [holder.reachedAs]);
  const [url, setUrl] = useState(present?.directory_url ?? "");
  const [email, setEmail] = useState(present?.email ?? "");
  const [authority, setAuthority] = useState(present?.authority ?? "");
  const [agreed, setAgreed] = useState(present?.agree_to_terms ?? false);
  const [byDns, setByDns] = useState(present?.dns_challenge ?? false);

  async function order() {
    const server = { directory_url: url.trim(), authority, agree_to_terms: agreed };
    const proof = { names: names.list, dns_challenge: byDns };
    announce(holder, await holder.acme({ ...server, ...proof, email: email.trim() }));
  }

  return (
    <FormDialog
      title="Get certificates by ACME"
      verb="Order"
      operation={holder.operations.acme}
      wide
      onSubmit={order}
    >
      <p>
        Unless the names are proved by DNS, the server must reach port 80 of {holder.name} by each.
        That port is open only during an order.
      </p>
      <TextField name="directory_url" label="Directory URL" value={url} onChange={setUrl} />
      <div class="field-row">
        {names.field}
        <TextField name="email" label="E-mail" optional value={email} onChange={setEmail} />
      </div>
      <PemField
        name="authority"
        label="Server's CA"
        hint="Only if no public CA signed the ACME server's own certificate."
        value={authority}
        onChange={setAuthority}
      />
      <Checkbox
        label="Prove the names by DNS"
        hint="They must lie in one of the zones under Estates, Doors."
        value={byDns}
        onChange={setByDns}
      />
      <Checkbox label="Agree to the CA's terms of service" value={agreed} onChange={setAgreed} />
      <Consequence holder={holder} />
    </FormDialog>
  );
}

export function StopAcme({ holder }: Props) {
  return (
    <FormDialog
      title="Stop renewing"
      verb="Stop"
      operation={holder.operations.stopAcme}
      danger
      onSubmit={holder.stopAcme}
    >
      <p>The present certificate of {holder.name} is served until you replace it, even expired.</p>
    </FormDialog>
  );
}
