import { api } from "../../../api/client";
import type { ImportPlan } from "../../../api/generated/records";
import { standalone } from "../../../api/role";
import { byName, choicesOf, Field, SelectField, TextField } from "../../../components/Field";
import { part, type Value } from "../../../components/value";
import { hosts } from "../../../state/inventory";
import { useSnapshot } from "../../../state/snapshot";
import { few } from "../../../text/lists";
import { datastoreChoice, offered, readableFrom } from "../../datastores/choices";
import { fullName } from "../../datastores/state";
import { FolderField } from "../folders";
import type { Place, SourceForm } from "./form";
import { isImportable, isPackage, mainOf } from "./packageFiles";

export function Source({ plan, ...form }: Value<SourceForm> & { plan?: ImportPlan }) {
  const { datastoreId, path, files, configuration } = form.value;
  // A configuration and a format are of one package.
  const afresh: Value<SourceForm> = {
    ...form,
    value: { ...form.value, configuration: "", format: "" },
  };
  const main = datastoreId ? path : mainOf(files)?.name;
  const stores = readableFrom().map((each) => ({ value: each.id, label: fullName(each) }));
  const shown = configuration || (plan?.configuration ?? "");
  return (
    <>
      <SelectField
        name="source.datastore_id"
        label="From"
        hint="The source is only read, and never changed."
        choices={offered("This computer", stores, datastoreId)}
        {...part(afresh, "datastoreId")}
      />
      {datastoreId ? (
        <PathField datastoreId={datastoreId} {...part(afresh, "path")} />
      ) : (
        <Field
          name="source.files"
          label="Files"
          hint={
            files.length > 0
              ? `Chosen: ${few(files.map(({ name }) => name))}.`
              : "An OVA; an .ovf or a .vmx with all its files; or a qcow2, raw, VMDK or VHDX disk."
          }
        >
          {(control) => (
            <input
              {...control}
              class="input"
              type="file"
              multiple
              onChange={(event) =>
                form.onChange({
                  ...afresh.value,
                  files: [...(event.currentTarget.files ?? [])],
                  pickedAt: Date.now(),
                })
              }
            />
          )}
        </Field>
      )}
      {main && !isPackage(main) && (
        <SelectField
          name="source.format"
          label="Format of the disk"
          choices={choicesOf({
            "": "As its name ends",
            qcow2: "qcow2",
            raw: "raw",
            vmdk: "VMDK",
            vhdx: "VHDX",
          })}
          {...part(form, "format")}
        />
      )}
      {plan && plan.configurations.length > 0 && (
        <SelectField
          name="source.configuration"
          label="Configuration"
          hint={plan.configurations.find(({ id }) => id === shown)?.description}
          choices={plan.configurations.map(({ id, label }) => ({ value: id, label: label || id }))}
          {...part(form, "configuration")}
          value={shown}
        />
      )}
    </>
  );
}

function PathField({ datastoreId: id, ...path }: Value<string> & { datastoreId: string }) {
  const folder = path.value.slice(0, path.value.lastIndexOf("/") + 1);
  const listing = useSnapshot(
    (stop) => api.list_files({ id, path: folder, limit: 1000 }, stop),
    [id, folder],
  );
  const suggestions = listing.data?.items
    .filter(({ kind, name }) => kind === "folder" || isImportable(name))
    .map(({ kind, name }) => folder + name + (kind === "folder" ? "/" : ""));
  return (
    <TextField
      name="source.path"
      label="Path"
      hint="Of an .ova, .ovf or .vmx file or a disk, such as web-1/web-1.vmx."
      suggestions={suggestions ?? []}
      {...path}
    />
  );
}

export function Destination(form: Value<Place>) {
  const { hostId, datastoreId } = form.value;
  const members = hosts.value.map(byName);
  return (
    <>
      <div class="field-row">
        {!standalone.value && (
          <SelectField
            name="host_id"
            label="Host"
            choices={offered("Automatic", members, hostId)}
            {...part(form, "hostId")}
          />
        )}
        <SelectField
          name="datastore_id"
          label="Datastore"
          choices={offered("Automatic", readableFrom(hostId).map(datastoreChoice), datastoreId)}
          {...part(form, "datastoreId")}
        />
      </div>
      <FolderField {...part(form, "folder")} />
    </>
  );
}
