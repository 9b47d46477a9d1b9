import { Monitor } from "lucide-preact";
import { useEffect } from "preact/hooks";
import { api } from "../../api/client";
import type { Vm } from "../../api/generated/records";
import { standalone } from "../../api/role";
import { ActionButton } from "../../components/Button";
import { Loaded } from "../../components/Loaded";
import { Menu } from "../../components/Menu";
import { Notice } from "../../components/Notice";
import { inSight } from "../../components/ObjectLink";
import { Page, type Crumb } from "../../components/Page";
import { Age } from "../../components/staleness";
import { Status } from "../../components/Status";
import { pageOf } from "../../state/location";
import { vmShown } from "../../state/permission";
import { useReading } from "../../state/reading";
import { useReveal } from "../../state/tree";
import { Failovers } from "../availability/Failovers";
import { backUp, VmBackups } from "../backups/VmBackups";
import { VmFirewall } from "../firewall/VmFirewall";
import { migrate } from "../migration/actions";
import { Charts } from "../monitoring/Charts";
import { TaskHistory } from "../records/TaskTable";
import { morePower, remove, shutDown, start, unregister } from "./actions";
import { cloneVm, toggleTemplate } from "./CloneVm";
import { Console } from "./console/Console";
import { editVm } from "./EditVm";
import { Guest } from "./guest/Guest";
import { copyFileIn, copyFileOut } from "./guest/GuestFiles";
import { runCommand } from "./guest/RunCommand";
import { Hardware } from "./hardware/Hardware";
import { insertGuestTools } from "./hardware/machineActions";
import { exportVm } from "./importing/exportVm";
import { takeSnapshot } from "./snapshots/actions";
import { Snapshots } from "./snapshots/Snapshots";
import { vmState } from "./state";
import { VmSummary } from "./VmSummary";

export function VmPage({ id }: { id: string }) {
  const reading = useReading(() => api.get_vm({ id }), [id]);
  useEffect(() => {
    vmShown.value = reading.data;
    return () => (vmShown.value = undefined);
  }, [reading.data]);
  useReveal(reading.data?.cluster_id);
  useReveal(reading.data?.host_id);
  return <Loaded reading={reading}>{(vm) => <VmView vm={vm} />}</Loaded>;
}

function crumbs({ cluster, cluster_id, host, host_id }: Vm): Crumb[] {
  const all = { label: "VMs", href: "/vms" };
  if (!inSight("host", host_id)) return [all];
  return [
    all,
    ...(cluster && cluster_id ? [{ label: cluster, href: pageOf("cluster", cluster_id) }] : []),
    { label: host, href: pageOf("host", host_id) },
  ];
}

function VmView({ vm }: { vm: Vm }) {
  const panels = {
    Summary: <VmSummary vm={vm} />,
    Hardware: <Hardware vm={vm} />,
    Firewall: <VmFirewall vm={vm} />,
    Snapshots: <Snapshots vm={vm} />,
    ...(!standalone.value && { Backups: <VmBackups vm={vm} /> }),
    Console: <Console vm={vm} kind="screen" start={start([vm])} />,
    Serial: <Console vm={vm} kind="serial" start={start([vm])} />,
    Guest: <Guest vm={vm} />,
    Charts: <Charts kind="vm" machine={vm} memoryMib={vm.memory_mib} />,
    ...(!standalone.value && { Failovers: <Failovers vmId={vm.id} /> }),
    Tasks: <TaskHistory targetId={vm.id} />,
  };
  return (
    <Page
      icon={Monitor}
      title={vm.name}
      above={crumbs(vm)}
      status={<Status {...vmState(vm)} />}
      stale={vm.stale}
      actions={
        <>
          {vm.template ? (
            <ActionButton tone="primary" action={cloneVm(vm)} />
          ) : (
            <>
              <ActionButton tone={start([vm]).blocked ? "plain" : "primary"} action={start([vm])} />
              <ActionButton action={shutDown([vm])} />
            </>
          )}
          <Menu
            label="Actions"
            actions={[
              [
                editVm(vm),
                migrate([vm]),
                takeSnapshot(vm),
                ...(standalone.value ? [] : [backUp(vm)]),
                cloneVm(vm),
                toggleTemplate(vm),
              ],
              [runCommand(vm), copyFileIn(vm), copyFileOut(vm), insertGuestTools(vm)],
              morePower([vm]),
              [exportVm(vm), unregister([vm]), remove([vm])],
            ]}
          />
        </>
      }
      notices={
        vm.stale ? (
          <Notice tone="warning" title="This VM's present state is unknown">
            Its host, <a href={pageOf("host", vm.host_id)}>{vm.host}</a>, last reported{" "}
            <Age seconds={vm.age_s} /> ago. Nothing can be done to the VM until it reports again.
          </Notice>
        ) : (
          vm.fault && <Notice tone="bad">{vm.fault}</Notice>
        )
      }
      tabs={{ href: pageOf("vm", vm.id), panels }}
    />
  );
}
