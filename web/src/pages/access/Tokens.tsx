import { KeyRound, Plus } from "lucide-preact";
import { useState } from "preact/hooks";
import { api, readAll } from "../../api/client";
import type { NewToken, Token } from "../../api/generated/records";
import { standalone } from "../../api/role";
import type { Action } from "../../components/action";
import { ActionButton } from "../../components/Button";
import { Card } from "../../components/Card";
import { openDialog } from "../../components/Dialog";
import { Empty } from "../../components/Empty";
import { Checkbox, NumberField, TextField } from "../../components/Field";
import { FormDialog } from "../../components/Form";
import { ListTable, type ListColumn } from "../../components/ListTable";
import { Loaded } from "../../components/Loaded";
import { removal } from "../../components/removal";
import { SecretDialog } from "../../components/Secret";
import { useValue } from "../../components/value";
import { may } from "../../state/permission";
import { useReading } from "../../state/reading";
import { moment } from "../../text/times";
import {
  CapabilityFields,
  ScopeFields,
  scopeName,
  scopeRequest,
  WHOLE_FLEET,
} from "../people/fields";

const create: Action = {
  label: "Create token…",
  icon: Plus,
  operation: "create_token",
  run: () => openDialog(<CreateToken />),
};

const revoke = (token: Token): Action =>
  removal(
    "Revoke",
    "API token",
    "revoke_token",
    () => api.revoke_token({ id: token.id }),
    <>
      Whatever uses <strong>{token.name}</strong> will be refused from now on.
    </>,
  );

function accessOf(token: Token): string {
  const what = token.read_only ? "Read only" : (token.capabilities?.join(", ") ?? "Full");
  return token.cluster_id || token.folder ? `${what} · ${scopeName(token)}` : what;
}

function expiryOf({ expires_at }: Token): string {
  if (!expires_at) return "Never";
  return Date.parse(expires_at) < Date.now() ? "Expired" : moment(expires_at);
}

const COLUMNS: ListColumn<Token>[] = [
  { title: "Name", value: ({ name }) => name, cell: ({ name }) => <bdi title={name}>{name}</bdi> },
  { title: "Access", look: "sentence", cell: accessOf },
  { title: "Expires", width: 200, cell: expiryOf },
  {
    title: "Created",
    width: 200,
    value: (token) => Date.parse(token.created_at),
    cell: (token) => moment(token.created_at),
  },
  {
    title: "Actions",
    width: 130,
    look: "actions",
    cell: (token) => <ActionButton small action={revoke(token)} />,
  },
];

export function Tokens() {
  const reading = useReading(() => readAll(api.list_tokens), []);
  const empty = (
    <Empty icon={KeyRound} title="No API tokens">
      Create one for each script that calls the API, so that each can be revoked alone.
    </Empty>
  );
  return (
    <Card title="API tokens" flush aside={<ActionButton small action={create} />}>
      <Loaded reading={reading}>
        {(tokens) => (
          <ListTable
            label="API tokens"
            rows={tokens}
            columns={COLUMNS}
            keyOf={({ id }) => id}
            empty={empty}
          />
        )}
      </Loaded>
    </Card>
  );
}

function CreateToken() {
  const [name, setName] = useState("");
  const [readOnly, setReadOnly] = useState(false);
  const days = useValue("");
  const scope = useValue(WHOLE_FLEET);
  const limited = useValue(false);
  const capabilities = useValue<string[]>([]);
  const chosen = limited.value && !readOnly;

  async function submit() {
    const token = await api.create_token({
      name: name.trim(),
      read_only: readOnly,
      expires_in_s: days.value ? Number(days.value) * 86_400 : null,
      capabilities: chosen ? capabilities.value : null,
      ...scopeRequest(scope.value),
    });
    openDialog(<Secret token={token} />);
  }

  return (
    <FormDialog
      title="Create API token"
      verb="Create"
      operation="create_token"
      staysOpen
      onSubmit={submit}
    >
      <TextField
        name="name"
        label="Name"
        hint="What will use it."
        value={name}
        onChange={setName}
      />
      <Checkbox
        label="Read only"
        hint="It can look, and change nothing."
        value={readOnly}
        onChange={setReadOnly}
      />
      <NumberField
        name="expires_in_s"
        label="Days until it expires"
        placeholder="Never"
        {...days}
      />
      <ScopeFields {...scope} />
      {!readOnly && !standalone.value && <Checkbox label="Only some capabilities" {...limited} />}
      {chosen && <CapabilityFields offer={({ name }) => may(name)} {...capabilities} />}
    </FormDialog>
  );
}

function Secret({ token }: { token: NewToken }) {
  return (
    <SecretDialog
      title="Your new API token"
      warning="Copy it now. It is never shown again."
      label="Secret"
      text={token.secret}
    >
      <p class="muted">
        The CLI reads it from <code>MOORAGE_TOKEN</code>; the API takes it as a bearer token.
      </p>
    </SecretDialog>
  );
}
