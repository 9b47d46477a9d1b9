import { HardDrive, Replace, Server } from "lucide-preact";
import { api } from "../../api/client";
import type { ClusterHci, HciDisk, HciHost } from "../../api/generated/records";
import type { Action } from "../../components/action";
import { openDialog } from "../../components/Dialog";
import { byName, SelectField } from "../../components/Field";
import { useValue } from "../../components/value";
import { Wizard } from "../../components/Wizard";
import { underWay } from "../../state/tasks";
import { membersOf } from "../clusters/members";
import {
  DiskChooser,
  Erasure,
  Plan,
  useDiskChoice,
  usePlan,
  whyUnconfirmed,
  whyUnplanned,
  whyUnready,
} from "./choosing";
import { whyUnchangeable, type Props } from "./state";

const inPool = ({ hosts }: ClusterHci, hostId: string) =>
  hosts.some(({ host_id }) => host_id === hostId);

/** One whose joining was interrupted is offered again. */
const outsiders = ({ cluster_id, hosts }: ClusterHci) =>
  membersOf(cluster_id).filter(
    ({ id }) => !hosts.some(({ host_id, state }) => host_id === id && state !== "joining"),
  );

export const addDisks = (hci: ClusterHci, host?: HciHost): Action => ({
  label: "Add disks…",
  icon: HardDrive,
  operation: "add_hci_disks",
  blocked: whyUnchangeable(hci) || (host?.state === "down" && `${host.host} is down.`),
  run: () => openDialog(<AddDisks hci={hci} only={host?.host_id} />),
});

export const addHciHost = (hci: ClusterHci): Action => ({
  label: "Add host…",
  icon: Server,
  operation: "add_hci_host",
  blocked:
    whyUnchangeable(hci) ||
    (outsiders(hci).length === 0 &&
      "Every member is in the pool. Add a host to the cluster first."),
  run: () => openDialog(<AddHost hci={hci} />),
});

export const replaceDisk = (hci: ClusterHci, disk: HciDisk): Action => ({
  label: "Replace…",
  icon: Replace,
  operation: "replace_hci_disk",
  blocked: whyUnchangeable(hci),
  run: () => openDialog(<ReplaceDisk hci={hci} old={disk} />),
});

function AddDisks({ hci, only }: Props & { only?: string }) {
  const id = hci.cluster_id;
  const choice = useDiskChoice(id, ({ host_id }) =>
    only ? host_id === only : inPool(hci, host_id),
  );
  const { disks } = choice;
  const plan = usePlan(id, disks);
  return (
    <Wizard
      title="Add disks to the pool"
      verb="Erase and add"
      operation="add_hci_disks"
      danger
      blocked={whyUnready(choice, plan)}
      steps={[
        { title: "Disks", fields: /^disks/, panel: <DiskChooser choice={choice} /> },
        { title: "Plan", panel: <Plan plan={plan} /> },
        { title: "Confirm", panel: <Erasure choice={choice} /> },
      ]}
      onSubmit={async () => underWay(await api.add_hci_disks({ id, disks }))}
    />
  );
}

function AddHost({ hci }: Props) {
  const id = hci.cluster_id;
  const choices = outsiders(hci).map(byName);
  const host = useValue(choices[0]?.value ?? "");
  const choice = useDiskChoice(id, ({ host_id }) => host_id === host.value);
  const { disks } = choice;
  const plan = usePlan(id, disks);
  const choosing = (
    <>
      <SelectField
        name="host_id"
        label="Host"
        hint="With no disks, it uses the datastore and adds nothing to it."
        choices={choices}
        {...host}
      />
      <DiskChooser choice={choice} />
    </>
  );
  return (
    <Wizard
      title="Add a host to the pool"
      verb={disks.length > 0 ? "Erase and add" : "Add with no disks"}
      operation="add_hci_host"
      danger={disks.length > 0}
      blocked={whyUnplanned(plan) || whyUnconfirmed(choice)}
      steps={[
        { title: "Host and disks", fields: /^(host_id|disks)/, panel: choosing },
        { title: "Plan", panel: <Plan plan={plan} /> },
        { title: "Confirm", panel: <Erasure choice={choice} /> },
      ]}
      onSubmit={async () => underWay(await api.add_hci_host({ id, host_id: host.value, disks }))}
    />
  );
}

function ReplaceDisk({ hci, old }: Props & { old: HciDisk }) {
  const id = hci.cluster_id;
  const choice = useDiskChoice(id, ({ host_id }) => inPool(hci, host_id), true);
  const [fresh] = choice.disks;
  const fate = (
    <p>
      The new disk is added first. Then <code>{old.serial}</code> in <strong>{old.host}</strong> is
      drained, taken out of the pool, and erased if it can still be reached.
    </p>
  );
  return (
    <Wizard
      title="Replace a disk"
      verb="Erase and replace"
      operation="replace_hci_disk"
      danger
      blocked={(!fresh && "Choose the new disk.") || whyUnconfirmed(choice)}
      steps={[
        {
          title: "New disk",
          fields: /^new/,
          panel: (
            <>
              {fate}
              <DiskChooser choice={choice} />
            </>
          ),
        },
        {
          title: "Confirm",
          panel: (
            <>
              {fate}
              <Erasure choice={choice} />
            </>
          ),
        },
      ]}
      onSubmit={async () => underWay(await api.replace_hci_disk({ id, disk: old.id, new: fresh! }))}
    />
  );
}
