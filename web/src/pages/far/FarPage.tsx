import { Monitor } from "lucide-preact";
import { useEffect } from "preact/hooks";
import { api } from "../../api/client";
import type { Estate, Vm } from "../../api/generated/records";
import type { Action } from "../../components/action";
import { ActionButton } from "../../components/Button";
import { Loaded } from "../../components/Loaded";
import { Menu } from "../../components/Menu";
import { Notice } from "../../components/Notice";
import { Page } from "../../components/Page";
import { Age } from "../../components/staleness";
import { Badge, Status } from "../../components/Status";
import { pageOf, path } from "../../state/location";
import { vmShown } from "../../state/permission";
import { useReading } from "../../state/reading";
import { morePower, shutDown, start } from "../vms/actions";
import { Console } from "../vms/console/Console";
import { editVm } from "../vms/EditVm";
import { Guest } from "../vms/guest/Guest";
import { copyFileIn, copyFileOut } from "../vms/guest/GuestFiles";
import { runCommand } from "../vms/guest/RunCommand";
import { Hardware } from "../vms/hardware/Hardware";
import { insertGuestTools } from "../vms/hardware/machineActions";
import { takeSnapshot } from "../vms/snapshots/actions";
import { Snapshots } from "../vms/snapshots/Snapshots";
import { vmState } from "../vms/state";
import { VmSummary } from "../vms/VmSummary";

export function FarPage({ id }: { id: string }) {
  const vm = /^\/far\/[^/]+\/vms\/([\da-f-]{36})(\/|$)/.exec(path.value)?.[1];
  useEffect(() => {
    if (vm) return;
    history.replaceState(null, "", `/estates/${id}`);
    path.value = location.pathname;
  }, [id, vm]);
  return vm ? <FarVm key={vm} estate={id} id={`${id}/${vm}`} /> : null;
}

function FarVm({ estate, id }: { estate: string; id: string }) {
  const reading = useReading(async () => {
    const [vm, { items }] = await Promise.all([api.get_vm({ id }), api.list_estates({})]);
    return { vm, owner: items.find((each) => each.id === estate) };
  }, [estate, id]);
  useEffect(() => {
    vmShown.value = reading.data?.vm;
    return () => (vmShown.value = undefined);
  }, [reading.data]);
  return (
    <Loaded reading={reading}>{({ vm, owner }) => owner && <View vm={vm} owner={owner} />}</Loaded>
  );
}

function Notices({ vm, owner }: { vm: Vm; owner: Estate }) {
  return (
    <>
      {vm.stale && (
        <Notice tone="warning" title="This VM's present state is unknown">
          Its host, {vm.host}, was last heard <Age seconds={vm.age_s} /> ago.
        </Notice>
      )}
      {!vm.stale && vm.fault && <Notice tone="bad">{vm.fault}</Notice>}
      {!owner.agreed.reach && (
        <Notice tone="info" title="It can only be looked at from here">
          Power, consoles and edits need both estates to consent to managing together.
        </Notice>
      )}
      {owner.agreed.reach && owner.silent && (
        <Notice tone="warning" title={`The controller of ${owner.name} is silent`}>
          Edits are refused until it answers. Power, consoles and the guest tools do not need it.
        </Notice>
      )}
    </>
  );
}

function View({ vm, owner }: { vm: Vm; owner: Estate }) {
  const apart = !owner.agreed.reach && `This estate and ${owner.name} do not manage together.`;
  const allowed = (action: Action) => (apart ? { ...action, blocked: apart } : action);
  const starting = allowed(start([vm]));
  const panels = {
    // Its cluster is none of ours, whatever its id.
    Summary: <VmSummary vm={{ ...vm, cluster_id: null }} />,
    ...(!apart && {
      Hardware: <Hardware vm={vm} />,
      Snapshots: <Snapshots vm={vm} />,
      Console: <Console vm={vm} kind="screen" start={starting} />,
      Serial: <Console vm={vm} kind="serial" start={starting} />,
      Guest: <Guest vm={vm} />,
    }),
  };
  const menu = [
    [editVm(vm), takeSnapshot(vm)],
    [runCommand(vm), copyFileIn(vm), copyFileOut(vm), insertGuestTools(vm)],
    morePower([vm]),
  ];
  return (
    <Page
      icon={Monitor}
      title={vm.name}
      above={[
        { label: "VMs", href: "/vms" },
        { label: owner.name, href: `/estates/${owner.id}` },
      ]}
      status={
        <>
          <Status {...vmState(vm)} />
          <Badge tone="neutral">{`In ${owner.name}`}</Badge>
        </>
      }
      stale={vm.stale}
      actions={
        <>
          <ActionButton tone={starting.blocked ? "plain" : "primary"} action={starting} />
          <ActionButton action={allowed(shutDown([vm]))} />
          <Menu label="Actions" actions={menu.map((group) => group.map(allowed))} />
        </>
      }
      notices={<Notices vm={vm} owner={owner} />}
      tabs={{ href: pageOf("vm", vm.id), panels }}
    />
  );
}
