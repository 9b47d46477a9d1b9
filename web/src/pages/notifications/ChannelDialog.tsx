import { api } from "../../api/client";
import type { Channel } from "../../api/generated/records";
import { Checkbox, choicesOf, LinesField, SelectField, TextField } from "../../components/Field";
import { FormDialog } from "../../components/Form";
import { part, useValue } from "../../components/value";
import { itemsOf } from "../../text/lists";

const NOUNS = { email: "e-mail channel", webhook: "webhook", syslog: "remote syslog" };
/** By the URL's scheme. A webhook's URL is typed whole. */
const CONNECTIONS = {
  email: choicesOf<string>({
    smtp: "STARTTLS (port 587)",
    smtps: "TLS (port 465)",
    "smtp+plain": "Not encrypted (port 25)",
  }),
  syslog: choicesOf<string>({
    "syslog+tls": "TLS (port 6514)",
    "syslog+tcp": "TCP, not encrypted (port 514)",
  }),
  webhook: null,
};
const ENCRYPTED = /^(smtps?|https|syslog\+tls):/;

export function ChannelDialog({ kind, old }: { kind: Channel["kind"]; old?: Channel }) {
  const connections = CONNECTIONS[kind];
  const [scheme, server] = old?.url.split("://") ?? [];
  const form = useValue({
    name: old?.name ?? "",
    scheme: scheme ?? connections?.[0]?.value ?? "",
    address: (connections ? server : old?.url) ?? "",
    ca: old?.ca ?? "",
    username: old?.username ?? "",
    secret: "",
    sender: old?.sender ?? "",
    recipients: old?.recipients.join(", ") ?? "",
    critical_only: old?.critical_only ?? false,
    enabled: old?.enabled ?? true,
  });
  const { value } = form;
  const url = (connections ? `${value.scheme}://` : "") + value.address.trim();
  const encrypted = ENCRYPTED.test(url);
  const kept = old && "Leave it empty to keep the present one.";

  function save() {
    const username = encrypted ? value.username.trim() : "";
    const settings = {
      name: value.name.trim(),
      url,
      ca: encrypted ? value.ca.trim() : "",
      username,
      secret: ((username || kind === "webhook") && value.secret) || null,
      sender: value.sender.trim() || null,
      recipients: itemsOf(value.recipients, /[\s,;]/),
      critical_only: value.critical_only,
      enabled: value.enabled,
    };
    return old
      ? api.edit_channel({ ...settings, id: old.id, revision: old.revision })
      : api.create_channel(settings);
  }

  return (
    <FormDialog
      title={`${old ? "Edit" : "Add"} ${NOUNS[kind]}`}
      verb={old ? "Save" : "Add"}
      operation={old ? "edit_channel" : "create_channel"}
      wide
      onSubmit={save}
    >
      <TextField name="name" label="Name" {...part(form, "name")} />
      {connections ? (
        <div class="field-row">
          <TextField
            name="url"
            label="Server"
            hint="A name or an address, with :port for another port."
            {...part(form, "address")}
          />
          <SelectField
            name="scheme"
            label="Connection"
            choices={connections}
            {...part(form, "scheme")}
          />
        </div>
      ) : (
        <>
          <TextField name="url" label="URL" placeholder="https://" {...part(form, "address")} />
          <TextField
            name="secret"
            label="Signing key"
            hint={kept ?? "At least 16 characters. The receiver checks each request with it."}
            secret
            autocomplete="new-password"
            optional={Boolean(old)}
            {...part(form, "secret")}
          />
        </>
      )}
      {kind === "email" && (
        <div class="field-row">
          <TextField name="sender" label="From" {...part(form, "sender")} />
          <TextField
            name="recipients"
            label="To"
            hint="Separate addresses with commas."
            {...part(form, "recipients")}
          />
        </div>
      )}
      {kind === "email" && encrypted && (
        <div class="field-row">
          <TextField
            name="username"
            label="User name"
            hint="If the server asks for one."
            optional
            {...part(form, "username")}
          />
          <TextField
            name="secret"
            label="Password"
            hint={kept}
            secret
            autocomplete="new-password"
            optional
            {...part(form, "secret")}
          />
        </div>
      )}
      {encrypted && (
        <LinesField
          name="ca"
          label="Certificate authority"
          hint="In PEM form. Leave it empty if a public authority signed the server's certificate."
          code
          {...part(form, "ca")}
        />
      )}
      {kind !== "syslog" && (
        <Checkbox label="Critical alarms only" {...part(form, "critical_only")} />
      )}
      {old && <Checkbox label="In use" {...part(form, "enabled")} />}
    </FormDialog>
  );
}
