import { FlaskConical, Pencil, Plus, ShieldOff, Trash2 } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { api, readAll, session } from "../../api/client";
import type { FactorHolder } from "../../api/generated/records";
import type { Action } from "../../components/action";
import { ActionButton } from "../../components/Button";
import { Card, Facts } from "../../components/Card";
import { openDialog } from "../../components/Dialog";
import { Empty } from "../../components/Empty";
import { FormDialog } from "../../components/Form";
import { ListTable, type ListColumn } from "../../components/ListTable";
import { Loaded } from "../../components/Loaded";
import { removal } from "../../components/removal";
import { useReading } from "../../state/reading";
import { moment } from "../../text/times";
import { RETURN_PATH } from "./SingleSignOn";
import { DirectoryForm, KINDS, ProviderForm } from "./SourceForms";
import { TryDirectory, TryProvider } from "./Trial";
import "./SignInSettings.css";

const trusted = (pem?: string) => (pem ? "Your own authorities" : "The public authorities");

export function SignInSettings() {
  const reading = useReading(() => api.get_sign_in_settings({}), []);
  return (
    <>
      <Loaded reading={reading}>
        {({ directory, provider }) => (
          <div class="columns">
            <Source
              title="Directory"
              noun="directory"
              form={<DirectoryForm stored={directory} />}
              trial={<TryDirectory />}
              facts={
                directory && {
                  Kind: KINDS[directory.kind ?? "ldap"],
                  Servers: directory.urls.join(", "),
                  Trusts: trusted(directory.authorities),
                  "Service account": directory.bind_name,
                  Users: directory.user_base,
                  Groups: directory.group_base,
                  "Checks users": `Every ${directory.recheck_s} s`,
                }
              }
            >
              Let people sign in with their LDAP or Active Directory password.
            </Source>
            <Source
              title="OpenID Connect"
              noun="provider"
              form={<ProviderForm stored={provider} />}
              trial={<TryProvider />}
              facts={
                provider && {
                  Name: provider.label,
                  Issuer: provider.issuer,
                  Trusts: trusted(provider.authorities),
                  "Client ID": provider.client_id,
                  "Redirect URI": location.origin + RETURN_PATH,
                  Claims: `${provider.name_claim}, ${provider.groups_claim}`,
                }
              }
            >
              Let people sign in at your identity provider.
            </Source>
          </div>
        )}
      </Loaded>
      <Holders />
    </>
  );
}

interface SourceProps {
  title: string;
  noun: "directory" | "provider";
  form: VNode;
  trial: VNode;
  facts: Record<string, string> | null;
  children: ComponentChildren;
}

function Source({ title, noun, form, trial, facts, children }: SourceProps) {
  const removal = (
    <FormDialog
      title={`Remove the ${noun}`}
      verb="Remove"
      operation={`remove_${noun}`}
      danger
      onSubmit={() => api[`remove_${noun}`]({})}
    >
      <p>Its users are signed out, and their API tokens are revoked for good.</p>
    </FormDialog>
  );
  const edit: Action = {
    label: facts ? "Edit…" : "Set up…",
    icon: facts ? Pencil : Plus,
    operation: `set_${noun}`,
    run: () => openDialog(form),
  };
  const more: Action[] = [
    { label: "Test…", icon: FlaskConical, operation: `try_${noun}`, run: () => openDialog(trial) },
    { label: "Remove…", icon: Trash2, operation: `remove_${noun}`, run: () => openDialog(removal) },
  ];
  return (
    <Card
      title={title}
      aside={[edit, ...(facts ? more : [])].map((action) => (
        <ActionButton key={action.label} small action={action} />
      ))}
    >
      {facts ? <Facts facts={facts} /> : <p>{children}</p>}
      <p class="muted">
        A user gets the roles of each <a href="/people/groups">group</a> that names one of theirs at
        the {noun}.
      </p>
    </Card>
  );
}

const reset = ({ id, name }: FactorHolder): Action =>
  removal(
    "Reset",
    "a second factor",
    "reset_second_factor",
    () => api.reset_second_factor({ id }),
    <>
      The app and the recovery codes of <strong>{name}</strong> stop working, and the password alone
      signs that user in.
    </>,
    {
      icon: ShieldOff,
      blocked: name === session.value?.username && "Change your own on the Account page.",
    },
  );

const COLUMNS: ListColumn<FactorHolder>[] = [
  { title: "User", value: ({ name }) => name, cell: ({ name }) => <bdi title={name}>{name}</bdi> },
  {
    title: "Since",
    width: 220,
    value: (holder) => Date.parse(holder.enabled_at),
    cell: (holder) => moment(holder.enabled_at),
  },
  { title: "Recovery codes left", width: 180, cell: (holder) => holder.recovery_codes_left },
  {
    title: "Actions",
    width: 130,
    look: "actions",
    cell: (holder) => <ActionButton small action={reset(holder)} />,
  },
];

function Holders() {
  const reading = useReading(() => readAll(api.list_second_factors), []);
  const empty = (
    <Empty icon={ShieldOff} title="Nobody has a second factor">
      Each user sets one up on the <a href="/account">Account page</a>.
    </Empty>
  );
  return (
    <Card title="Second factors" flush>
      <Loaded reading={reading}>
        {(rows) => (
          <ListTable
            label="Second factors"
            rows={rows}
            columns={COLUMNS}
            keyOf={({ id }) => id}
            empty={empty}
          />
        )}
      </Loaded>
    </Card>
  );
}
