import { Monitor } from "lucide-preact";
import { ActionButton } from "../../components/Button";
import { Page } from "../../components/Page";
import { createVm } from "./create/CreateVm";
import { importVms } from "./importing/ImportVms";
import { VmTable } from "./VmTable";

export function VmsPage() {
  const create = (
    <>
      <ActionButton action={importVms()} />
      <ActionButton tone="primary" action={createVm()} />
    </>
  );
  return (
    <Page icon={Monitor} title="Virtual machines" actions={create}>
      <VmTable />
    </Page>
  );
}
