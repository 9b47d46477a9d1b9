import { api } from "../../api/client";
import type { Directory, Provider } from "../../api/generated/records";
import { choicesOf, LinesField, NumberField, SelectField, TextField } from "../../components/Field";
import { FormDialog } from "../../components/Form";
import { part, useValue, type Value } from "../../components/value";
import { itemsOf } from "../../text/lists";
import { RETURN_PATH } from "./SingleSignOn";

export const KINDS = { ldap: "LDAP", "active-directory": "Active Directory" };
const KEPT = "Leave it empty to keep the stored one.";

function Authorities(props: Value<string> & { name: string }) {
  return (
    <LinesField
      label="Trusted authorities"
      hint="Your CA's certificates in PEM. With none, the public authorities are trusted."
      code
      {...props}
    />
  );
}

export function DirectoryForm({ stored }: { stored: Directory | null }) {
  const form = useValue({
    kind: stored?.kind ?? "ldap",
    urls: stored?.urls.join(" ") ?? "",
    authorities: stored?.authorities ?? "",
    bind_name: stored?.bind_name ?? "",
    user_base: stored?.user_base ?? "",
    group_base: stored?.group_base ?? "",
    user_attribute: stored?.user_attribute ?? "",
    user_filter: stored?.user_filter ?? "",
    recheck_s: `${stored?.recheck_s ?? 60}`,
  });
  const password = useValue("");
  const field = (key: Exclude<keyof typeof form.value, "kind">) => ({
    name: `directory.${key}`,
    ...part(form, key),
  });
  const { value } = form;
  const save = () =>
    api.set_directory({
      directory: {
        ...value,
        urls: itemsOf(value.urls),
        user_attribute: value.user_attribute.trim() || null,
        user_filter: value.user_filter.trim() || null,
        recheck_s: Number(value.recheck_s),
      },
      bind_password: password.value || null,
    });
  const ldap = value.kind === "ldap";
  return (
    <FormDialog title="Directory" verb="Save" operation="set_directory" wide onSubmit={save}>
      <TextField
        label="Servers"
        placeholder="ldaps://dc1.example.org ldaps://dc2.example.org"
        hint="Up to four. ldap:// uses StartTLS; nothing is sent in the clear."
        {...field("urls")}
      />
      <div class="columns sign-in-pair">
        <SelectField
          name="directory.kind"
          label="Kind"
          choices={choicesOf(KINDS)}
          {...part(form, "kind")}
        />
        <NumberField label="Check users every (seconds)" min={5} {...field("recheck_s")} />
        <TextField
          label="Service account"
          hint="A DN, or user@domain. It only reads."
          {...field("bind_name")}
        />
        <TextField
          name="bind_password"
          label="Its password"
          hint={stored && KEPT}
          secret
          optional={Boolean(stored)}
          autocomplete="new-password"
          {...password}
        />
        <TextField
          label="User base"
          placeholder="ou=people,dc=example,dc=org"
          {...field("user_base")}
        />
        <TextField
          label="Group base"
          placeholder="ou=groups,dc=example,dc=org"
          {...field("group_base")}
        />
        <TextField
          label="Name attribute"
          placeholder={ldap ? "uid" : "sAMAccountName"}
          optional
          {...field("user_attribute")}
        />
        <TextField
          label="User filter"
          placeholder={ldap ? "(objectClass=person)" : "Users who are not disabled"}
          optional
          {...field("user_filter")}
        />
      </div>
      <Authorities {...field("authorities")} />
    </FormDialog>
  );
}

export function ProviderForm({ stored }: { stored: Provider | null }) {
  const form = useValue({
    label: "",
    issuer: "",
    client_id: "",
    authorities: "",
    scopes: "profile",
    name_claim: "preferred_username",
    groups_claim: "groups",
    ...stored,
  });
  const secret = useValue("");
  const field = (key: keyof typeof form.value) => ({ name: `provider.${key}`, ...part(form, key) });
  const save = () =>
    api.set_provider({ provider: form.value, client_secret: secret.value || null });
  return (
    <FormDialog title="OpenID Connect" verb="Save" operation="set_provider" wide onSubmit={save}>
      <TextField
        label="Issuer"
        placeholder="https://id.example.org/realms/staff"
        hint={`There, register the redirect URI ${location.origin}${RETURN_PATH}`}
        {...field("issuer")}
      />
      <div class="columns sign-in-pair">
        <TextField label="Client ID" {...field("client_id")} />
        <TextField
          name="client_secret"
          label="Client secret"
          hint={stored && KEPT}
          secret
          optional={Boolean(stored)}
          autocomplete="new-password"
          {...secret}
        />
        <TextField label="Name on the button" {...field("label")} />
        <TextField label="Scopes beside openid" optional {...field("scopes")} />
        <TextField label="Name claim" {...field("name_claim")} />
        <TextField label="Groups claim" {...field("groups_claim")} />
      </div>
      <Authorities {...field("authorities")} />
    </FormDialog>
  );
}
