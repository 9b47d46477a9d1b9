import { Pencil, Plus } from "lucide-preact";
import { api } from "../../api/client";
import type { ZoneSettings } from "../../api/generated/records";
import type { Action } from "../../components/action";
import { ActionButton } from "../../components/Button";
import { Card } from "../../components/Card";
import { actionsColumn } from "../../components/columns";
import { openDialog } from "../../components/Dialog";
import { Checkbox, choicesOf, NumberField, SelectField, TextField } from "../../components/Field";
import { FormDialog } from "../../components/Form";
import { ListTable } from "../../components/ListTable";
import { removal } from "../../components/removal";
import { part, useValue } from "../../components/value";
import { PemField } from "../certificates/PemField";

const PROVIDERS = choicesOf({ rfc2136: "A DNS server (RFC 2136)", cloudflare: "Cloudflare" });
const ALGORITHMS = choicesOf({
  "hmac-sha256": "HMAC-SHA256",
  "hmac-sha384": "HMAC-SHA384",
  "hmac-sha512": "HMAC-SHA512",
});

function SetZone({ zone }: { zone?: ZoneSettings }) {
  const typed = useValue({
    name: zone?.name ?? "",
    provider: zone?.cloudflare ? ("cloudflare" as const) : ("rfc2136" as const),
    server: zone?.rfc2136?.server ?? "",
    port: `${zone?.rfc2136?.port ?? 53}`,
    key_name: zone?.rfc2136?.key_name ?? "",
    algorithm: zone?.rfc2136?.algorithm ?? "hmac-sha256",
    zone_id: zone?.cloudflare?.zone_id ?? "",
    secret: "",
    propagation: `${zone?.propagation_s ?? 30}`,
    directory_url: zone?.acme.directory_url ?? "",
    email: zone?.acme.email ?? "",
    authority: zone?.acme.authority ?? "",
    agree_to_terms: zone?.acme.agree_to_terms ?? false,
  });
  const form = typed.value;
  const own = form.provider === "rfc2136";

  function save() {
    const { name, server, key_name, algorithm, directory_url, email, authority } = form;
    return api.set_dns_zone({
      secret: form.secret || null,
      zone: {
        name,
        rfc2136: own ? { server, port: Number(form.port), key_name, algorithm } : null,
        cloudflare: own ? null : { zone_id: form.zone_id.trim() },
        acme: { directory_url, email, authority, agree_to_terms: form.agree_to_terms },
        propagation_s: Number(form.propagation),
      },
    });
  }

  return (
    <FormDialog
      title={zone ? `Edit ${zone.name}` : "Add a DNS zone"}
      verb="Check and save"
      operation="set_dns_zone"
      wide
      onSubmit={save}
    >
      <div class="field-row">
        {!zone && (
          <TextField name="name" label="Zone" placeholder="example.org" {...part(typed, "name")} />
        )}
        <SelectField
          name="provider"
          label="Provider"
          choices={PROVIDERS}
          {...part(typed, "provider")}
        />
      </div>
      {own ? (
        <div class="field-row">
          <TextField name="server" label="Primary server" {...part(typed, "server")} />
          <NumberField name="zone.rfc2136.port" label="Port" {...part(typed, "port")} />
          <TextField name="key_name" label="Key's name" {...part(typed, "key_name")} />
          <SelectField
            name="hash"
            label="Algorithm"
            choices={ALGORITHMS}
            {...part(typed, "algorithm")}
          />
        </div>
      ) : (
        <TextField name="zone.cloudflare.zone_id" label="Zone ID" {...part(typed, "zone_id")} />
      )}
      <div class="field-row">
        <TextField
          name="secret"
          label={own ? "TSIG key" : "API token"}
          hint={zone && "Leave it empty to keep the present one."}
          optional={Boolean(zone)}
          secret
          {...part(typed, "secret")}
        />
        <NumberField
          name="zone.propagation_s"
          label="Propagation (s)"
          hint="Until all its servers show a change."
          min={0}
          {...part(typed, "propagation")}
        />
      </div>
      <div class="field-row">
        <TextField
          name="zone.acme.directory_url"
          label="ACME directory URL"
          {...part(typed, "directory_url")}
        />
        <TextField name="zone.acme.email" label="E-mail" optional {...part(typed, "email")} />
      </div>
      <PemField
        name="zone.acme.authority"
        label="ACME server's CA"
        hint="Only if no public CA signed its own certificate."
        {...part(typed, "authority")}
      />
      <Checkbox label="Agree to the CA's terms of service" {...part(typed, "agree_to_terms")} />
    </FormDialog>
  );
}

export const addZone: Action = {
  label: "Add a zone…",
  icon: Plus,
  operation: "set_dns_zone",
  run: () => openDialog(<SetZone />),
};

const actions = (zone: ZoneSettings): Action[] => [
  {
    label: "Edit…",
    icon: Pencil,
    operation: "set_dns_zone",
    run: () => openDialog(<SetZone zone={zone} />),
  },
  removal(
    "Remove",
    "",
    "remove_dns_zone",
    () => api.remove_dns_zone({ name: zone.name }),
    `The controller forgets ${zone.name} and its secret. Its records stay.`,
  ),
];

export function Zones({ zones }: { zones: ZoneSettings[] }) {
  return (
    <Card title="DNS zones" flush aside={<ActionButton small action={addZone} />}>
      <ListTable
        label="DNS zones"
        rows={zones}
        keyOf={(zone) => zone.name}
        columns={[
          { title: "Zone", cell: (zone) => zone.name },
          { title: "Provider", cell: (zone) => zone.rfc2136?.server ?? "Cloudflare" },
          { title: "Certified by", cell: (zone) => zone.acme.directory_url },
          actionsColumn((zone) => zone.name, actions),
        ]}
        empty={null}
      />
    </Card>
  );
}
