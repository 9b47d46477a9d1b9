import { Pencil } from "lucide-preact";
import { useState } from "preact/hooks";
import { api } from "../../api/client";
import type { Vm } from "../../api/generated/records";
import type { Action } from "../../components/action";
import { openDialog } from "../../components/Dialog";
import { Checkbox, LinesField, NumberField, TextField } from "../../components/Field";
import { FormDialog } from "../../components/Form";
import { ifChanged, useValue } from "../../components/value";
import { succeeded } from "../../state/tasks";
import { folderPath, itemsOf } from "../../text/lists";
import { ProtectionFields, whyInVain } from "../availability/protection";
import { FolderField } from "./folders";
import { whyStale } from "./state";

export const editVm = (vm: Vm): Action => ({
  label: "Edit settings…",
  icon: Pencil,
  operation: "edit_vm",
  on: [vm],
  blocked: whyStale(vm),
  run: () => openDialog(<EditVm vm={vm} />),
});

/** `vm` is as it was when the dialog opened, so its revision finds out any edit made since. */
function EditVm({ vm }: { vm: Vm }) {
  const [name, setName] = useState(vm.name);
  const [folder, setFolder] = useState(vm.folder);
  const [tags, setTags] = useState(vm.tags.join(", "));
  const [notes, setNotes] = useState(vm.notes);
  const [autostart, setAutostart] = useState(vm.autostart);
  const [order, setOrder] = useState(`${vm.start_order}`);
  const [delay, setDelay] = useState(`${vm.start_delay_s}`);
  const protection = useValue({ protected: vm.protected, priority: vm.priority });
  const ordered = autostart || protection.value.protected;

  async function save() {
    const task = await api.edit_vm({
      id: vm.id,
      revision: vm.revision,
      name: ifChanged(name.trim(), vm.name),
      notes: ifChanged(notes, vm.notes),
      tags: itemsOf(tags, ","),
      folder: ifChanged(folderPath(folder), vm.folder),
      autostart,
      protected: ifChanged(protection.value.protected, vm.protected),
      priority: ifChanged(protection.value.priority, vm.priority),
      ...(ordered && { start_order: Number(order), start_delay_s: Number(delay) }),
    });
    await succeeded(task);
  }

  return (
    <FormDialog title="Edit this VM's settings" verb="Save" operation="edit_vm" onSubmit={save}>
      <TextField name="name" label="Name" maxLength={128} value={name} onChange={setName} />
      <FolderField value={folder} onChange={setFolder} />
      <TextField
        name="tags"
        label="Tags"
        hint="Separated by commas."
        optional
        value={tags}
        onChange={setTags}
      />
      <LinesField name="notes" label="Notes" maxLength={4000} value={notes} onChange={setNotes} />
      <Checkbox
        label="Start it when its host boots"
        disabledBecause={vm.template && "A template never starts."}
        value={autostart}
        onChange={setAutostart}
      />
      <ProtectionFields
        inVain={whyInVain(vm)}
        disabledBecause={vm.template && !vm.protected && "A template never runs."}
        {...protection}
      />
      {ordered && (
        <div class="field-row">
          <NumberField
            name="start_order"
            label="Order"
            hint="Lower ones start first, and stop last."
            value={order}
            onChange={setOrder}
          />
          <NumberField
            name="start_delay_s"
            label="Seconds to wait after it"
            hint="Before higher orders start."
            min={0}
            value={delay}
            onChange={setDelay}
          />
        </div>
      )}
    </FormDialog>
  );
}
