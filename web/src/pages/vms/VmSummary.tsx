import { Cpu, HardDrive, MemoryStick, Network } from "lucide-preact";
import { estateOf } from "../../api/far";
import type { Vm } from "../../api/generated/records";
import { standalone } from "../../api/role";
import { ActionButton } from "../../components/Button";
import { Card, Facts } from "../../components/Card";
import { Figure, Figures } from "../../components/Figure";
import { inSight, ObjectLink } from "../../components/ObjectLink";
import { Status, type State } from "../../components/Status";
import { Table } from "../../components/Table";
import { hosts } from "../../state/inventory";
import { count, mib, number } from "../../text/units";
import { ProtectionFact } from "../availability/protection";
import { backupFacts } from "../backups/VmBackups";
import { isEmulated } from "../hosts/state";
import { VmSite } from "../sites/Cover";
import { editVm } from "./EditVm";
import { folderPage } from "./folders";
import { DISK_COLUMNS } from "./hardware/Disks";
import { PendingChanges } from "./hardware/Hardware";
import { nicColumns } from "./hardware/Nics";
import { NONE } from "./hardware/rows";
import { vmState } from "./state";
import { Tags } from "./Tags";
import { diskSize } from "./VmTable";

const AGENT: Record<Vm["guest_agent"], State> = {
  connected: { label: "Connected", tone: "good" },
  disconnected: { label: "Not connected", tone: "neutral" },
  absent: { label: "Not configured", tone: "neutral" },
};

function autostart({ autostart, start_order, start_delay_s }: Vm) {
  if (!autostart) return "No";
  return `Order ${start_order}` + (start_delay_s ? `, then a wait of ${start_delay_s} s` : "");
}

export function VmSummary({ vm }: { vm: Vm }) {
  const host = hosts.value.find(({ id }) => id === vm.host_id);
  return (
    <>
      <PendingChanges vm={vm} />
      <Figures>
        <Figure
          label="vCPUs"
          icon={Cpu}
          value={number(vm.vcpus)}
          unit={host && isEmulated(host) ? "emulated: no KVM" : undefined}
        />
        <Figure label="Memory" icon={MemoryStick} value={mib(vm.memory_mib)} />
        <Figure
          label="Storage"
          icon={HardDrive}
          value={diskSize(vm)}
          unit={vm.disks.length > 0 ? `on ${count(vm.disks.length, "disk")}` : undefined}
        />
        <Figure
          label="Network"
          icon={Network}
          value={number(vm.nics.length)}
          unit={vm.nics.length === 1 ? "adapter" : "adapters"}
        />
      </Figures>
      <div class="columns">
        <Card title="General" aside={<ActionButton small action={editVm(vm)} />}>
          <Facts
            facts={{
              Host: <ObjectLink kind="host" id={vm.host_id} name={vm.host} />,
              ...(!standalone.value && {
                Cluster: vm.cluster ? (
                  <ObjectLink kind="cluster" id={vm.cluster_id} name={vm.cluster} />
                ) : (
                  "None"
                ),
                Protected: <ProtectionFact vm={vm} />,
                ...(!estateOf(vm.id) && backupFacts(vm)),
              }),
              "Guest agent": <Status {...AGENT[vm.guest_agent]} staleFor={vmState(vm).staleFor} />,
              Autostart: autostart(vm),
              ID: <code>{vm.id.split("/").at(-1)}</code>,
              ...(vm.folder && {
                Folder: (
                  <a href={folderPage(vm.folder)}>
                    <bdi>{vm.folder}</bdi>
                  </a>
                ),
              }),
              ...(vm.tags.length > 0 && { Tags: <Tags tags={vm.tags} /> }),
              ...(vm.notes && {
                Notes: (
                  <div class="notes" dir="auto">
                    {vm.notes}
                  </div>
                ),
              }),
            }}
          />
        </Card>
        <Card title="Network adapters" flush>
          <Table
            label="Network adapters"
            rows={vm.nics}
            columns={nicColumns(vm)}
            keyOf={({ mac }) => mac}
            empty={NONE}
          />
        </Card>
      </div>
      {vm.cluster_id && inSight("cluster", vm.cluster_id) && (
        <VmSite id={vm.id} clusterId={vm.cluster_id} />
      )}
      <Card title="Disks" flush>
        <Table
          label="Disks"
          rows={vm.disks}
          columns={DISK_COLUMNS}
          keyOf={({ device }) => device}
          empty={NONE}
        />
      </Card>
    </>
  );
}
