import { Download } from "lucide-preact";
import { api, urlOf } from "../../../api/client";
import type { Vm } from "../../../api/generated/records";
import type { Action } from "../../../components/action";
import { openDialog } from "../../../components/Dialog";
import { FormDialog } from "../../../components/Form";
import { download } from "../../../state/saving";
import { follow } from "../../../state/tasks";
import { unless } from "../state";

export const exportVm = (vm: Vm): Action => ({
  label: "Export as OVA…",
  icon: Download,
  operation: "export_vm",
  blocked: unless(vm, "stopped"),
  run: () => openDialog(<ExportVm vm={vm} />),
});

function ExportVm({ vm }: { vm: Vm }) {
  async function submit() {
    const task = await api.export_vm({ id: vm.id });
    follow(task);
    download(urlOf("fetch_export", { id: task.id }));
  }
  return (
    <FormDialog title="Export as an OVA" verb="Download" operation="export_vm" onSubmit={submit}>
      <p>
        The file holds the hardware and the attached disks of <bdi>{vm.name}</bdi>, for VMware,
        VirtualBox and others. Snapshots, UEFI variables and TPM state are left out.
      </p>
      <p class="muted">
        The disks are packed first, so the download may stand at nothing for a while. The VM cannot
        start until it has ended.
      </p>
    </FormDialog>
  );
}
