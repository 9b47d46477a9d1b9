import { Archive, KeyRound, Pencil, Plus, RefreshCw, Scissors, ShieldCheck } from "lucide-preact";
import { api, readAll } from "../../api/client";
import type { Repository, RepositoryKey } from "../../api/generated/records";
import type { Action } from "../../components/action";
import { textColumn } from "../../components/columns";
import { closeDialog, openDialog } from "../../components/Dialog";
import {
  byName,
  Checkbox,
  choicesOf,
  LinesField,
  SelectField,
  TextField,
} from "../../components/Field";
import { FormDialog } from "../../components/Form";
import { Listing } from "../../components/Listing";
import { removal } from "../../components/removal";
import { SecretDialog } from "../../components/Secret";
import { part, useValue, type Value } from "../../components/value";
import { useReading } from "../../state/reading";
import { useSnapshot } from "../../state/snapshot";
import { follow } from "../../state/tasks";
import { moment } from "../../text/times";
import { number } from "../../text/units";
import { datastoreChoice, offered, readableFrom } from "../datastores/choices";

const KINDS = { datastore: "On a datastore", s3: "In an S3 bucket" };
const NO_CREDENTIALS = { access_key: "", secret_key: "" };

const add: Action = {
  label: "Add repository…",
  icon: Plus,
  operation: "add_repository",
  run: () => openDialog(<Add />),
};

const actionsOf = (repository: Repository, { id } = repository): Action[] => [
  {
    label: "Edit…",
    icon: Pencil,
    operation: "edit_repository",
    run: () => openDialog(<Edit repository={repository} />),
  },
  {
    label: "Show its key",
    icon: KeyRound,
    operation: "reveal_repository_key",
    run: async () => openDialog(<Key {...await api.reveal_repository_key({ id })} />),
  },
  {
    label: "Scan for restore points",
    icon: RefreshCw,
    operation: "scan_repository",
    run: async () => follow(await api.scan_repository({ id })),
  },
  {
    label: "Check for damage",
    icon: ShieldCheck,
    operation: "check_backups",
    run: async () => follow(await api.check_backups({ id })),
  },
  {
    label: "Prune",
    icon: Scissors,
    operation: "prune_repository",
    run: async () => follow(await api.prune_repository({ id })),
  },
  removal(
    "Remove",
    "repository",
    "remove_repository",
    () => api.remove_repository({ id }),
    `This estate forgets ${repository.name} and its key. Its files stay, but without your own copy of the key none of its backups can ever be restored.`,
  ),
];

function condition({ damage, problem, scanned_at, checked_at }: Repository) {
  const checked = checked_at ? `checked ${moment(checked_at)}` : "never checked";
  return damage || problem || (scanned_at ? `Read ${moment(scanned_at)}, ${checked}` : "Not read");
}

export function Repositories() {
  return (
    <Listing<Repository>
      title="Repositories"
      icon={Archive}
      advice="Add one to keep backups in, or attach another estate's by its key."
      reading={useReading(() => readAll(api.list_repositories), [])}
      columns={[
        textColumn("Name", ({ name, is_default }) => name + (is_default ? " (default)" : ""), 180),
        textColumn("Location", ({ location }) => location),
        { title: "Points", width: 80, look: "number", cell: (each) => number(each.point_count) },
        textColumn("Condition", condition),
      ]}
      create={add}
      nameOf={({ name }) => name}
      actionsOf={actionsOf}
    />
  );
}

/** The empty string is the default one. It is not offered once a choice is `settled`. */
export function RepositoryField({ settled, ...chosen }: Value<string> & { settled?: boolean }) {
  const all = useSnapshot(() => readAll(api.list_repositories), []).data ?? [];
  const usual = all.find(({ is_default }) => is_default);
  const choices = [
    { value: "", label: usual ? `The default, ${usual.name}` : "The default" },
    ...all.map(byName),
  ];
  return (
    <SelectField
      name="repository_id"
      label="Repository"
      choices={choices.slice(settled ? 1 : 0)}
      {...chosen}
    />
  );
}

function Key({ repository, password }: RepositoryKey) {
  return (
    <SecretDialog
      title={`The key of ${repository.name}`}
      warning="Keep a copy away from this estate. If the controller is lost, nothing can be restored without it."
      label="Key"
      text={password}
    >
      <p class="muted">It is restic's password. The audit record notes each time it is shown.</p>
    </SecretDialog>
  );
}

function Credentials(props: Value<typeof NO_CREDENTIALS> & { optional?: boolean }) {
  const look = { optional: props.optional, placeholder: props.optional ? "Unchanged" : undefined };
  return (
    <div class="field-row">
      <TextField name="s3.access_key" label="Access key" {...look} {...part(props, "access_key")} />
      <TextField
        name="s3.secret_key"
        label="Secret key"
        secret
        {...look}
        {...part(props, "secret_key")}
      />
    </div>
  );
}

function Add() {
  const form = useValue({ name: "", datastore: "", folder: "default", password: "" });
  const kind = useValue<keyof typeof KINDS>("datastore");
  const s3 = useValue({ endpoint: "", region: "", bucket: "", prefix: "", ca_pem: "" });
  const credentials = useValue(NO_CREDENTIALS);
  const { name, datastore, folder, password } = form.value;
  const onS3 = kind.value === "s3";

  async function submit() {
    const added = await api.add_repository({
      name: name.trim(),
      password: password || null,
      ...(onS3
        ? { s3: { ...s3.value, ...credentials.value } }
        : { datastore_id: datastore, folder }),
    });
    if (password) closeDialog();
    else openDialog(<Key {...added} />);
  }

  return (
    <FormDialog
      title="Add repository"
      verb={password ? "Attach" : "Create"}
      operation="add_repository"
      blocked={!onS3 && !datastore && "Choose a datastore."}
      staysOpen
      onSubmit={submit}
    >
      <div class="field-row">
        <TextField name="name" label="Name" maxLength={128} {...part(form, "name")} />
        <SelectField name="kind" label="Where" choices={choicesOf(KINDS)} {...kind} />
      </div>
      {onS3 ? (
        <>
          <div class="field-row">
            <TextField
              name="s3.endpoint"
              label="Server"
              placeholder="https://s3.example.com"
              {...part(s3, "endpoint")}
            />
            <TextField name="s3.region" label="Region" optional {...part(s3, "region")} />
          </div>
          <div class="field-row">
            <TextField name="s3.bucket" label="Bucket" {...part(s3, "bucket")} />
            <TextField name="s3.prefix" label="Prefix" optional {...part(s3, "prefix")} />
          </div>
          <Credentials {...credentials} />
          <LinesField
            name="s3.ca_pem"
            label="Certificate authority"
            hint="As PEM, if no public authority has signed the server's certificate."
            code
            {...part(s3, "ca_pem")}
          />
        </>
      ) : (
        <div class="field-row">
          <SelectField
            name="datastore_id"
            label="Datastore"
            hint="Best one that the VMs are not on."
            choices={offered(
              "Choose…",
              readableFrom()
                .filter(({ kind }) => kind !== "hci")
                .map(datastoreChoice),
              datastore,
            )}
            {...part(form, "datastore")}
          />
          <TextField
            name="folder"
            label="Folder"
            hint="Under backups/."
            {...part(form, "folder")}
          />
        </div>
      )}
      <TextField
        name="password"
        label="Repository key"
        hint="To attach a repository that exists. Left empty, a new one is made."
        secret
        optional
        {...part(form, "password")}
      />
    </FormDialog>
  );
}

function Edit({ repository }: { repository: Repository }) {
  const name = useValue(repository.name);
  const usual = useValue(repository.is_default);
  const credentials = useValue(NO_CREDENTIALS);
  const save = () =>
    api.edit_repository({
      id: repository.id,
      revision: repository.revision,
      name: name.value.trim(),
      make_default: usual.value,
      access_key: credentials.value.access_key || null,
      secret_key: credentials.value.secret_key || null,
    });
  return (
    <FormDialog title="Edit repository" verb="Save" operation="edit_repository" onSubmit={save}>
      <TextField name="name" label="Name" maxLength={128} {...name} />
      {!repository.datastore_id && <Credentials optional {...credentials} />}
      <Checkbox
        label="The default"
        hint="For backups and new jobs that name no repository."
        disabledBecause={repository.is_default && "Make another the default to change this."}
        {...usual}
      />
    </FormDialog>
  );
}
