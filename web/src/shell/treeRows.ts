import { Building2, Folder, type LucideIcon } from "lucide-preact";
import type { Host, Vm } from "../api/generated/records";
import { KIND_ICONS } from "../components/ObjectLink";
import type { State } from "../components/Status";
import { datastoreState, ownerOf } from "../pages/datastores/state";
import { hostMarks, hostState } from "../pages/hosts/state";
import { folderPage } from "../pages/vms/folders";
import { vmState } from "../pages/vms/state";
import { federated, fleet, ownEstate, providersOf, type Owned } from "../state/fleet";
import { folders, switches, type Inventory } from "../state/inventory";
import { pageOf } from "../state/location";
import { opened } from "../state/tree";

/** In a fleet this small, hosts start open. */
const FEW_HOSTS = 8;
/** Stands for a host, for the VMs that are shown in their folders. */
export const FILED = "filed";

export interface TreeRow {
  key: string;
  level: number;
  /** Its place among its siblings, which assistive tools cannot count in a windowed list. */
  position: number;
  siblings: number;
  label: string;
  icon: LucideIcon;
  href?: string;
  note?: string;
  /** Whose it is, once there is more than one estate. A folder can be several estates'. */
  estate?: string;
  state?: State;
  stale?: boolean;
  /** Undefined where it has no children. */
  expanded?: boolean;
  /** The host whose VMs must be read for this row to be drawn. */
  vmOf?: string;
}

type Node = Omit<TreeRow, "level" | "position" | "siblings"> & { children?: () => Node[] };

function branch(key: string, size: number, usuallyOpen: boolean, children: () => Node[]) {
  return { key, children, expanded: size > 0 ? (opened.value[key] ?? usuallyOpen) : undefined };
}

const vmNode = (vm: Owned<Vm>) => ({
  estate: vm.estate,
  label: vm.name,
  href: pageOf("vm", vm.id),
  state: vmState(vm),
  stale: vm.stale,
});

/** VMs that have not been read hold their places, so the scroll bar is right from the start. */
function vmNodes(host: Host, vms: Vm[] | undefined): Node[] {
  return Array.from({ length: vms?.length ?? host.vm_count }, (_, index) => {
    const vm = vms?.[index];
    const place = { key: `${host.id}-${index}`, icon: KIND_ICONS.vm, vmOf: host.id };
    if (!vm) return { ...place, label: "…", stale: true };
    return { ...place, ...vmNode(vm) };
  });
}

/** Estates that have the same path have one folder. */
const allFolders = (): { path: string; estates?: string[] }[] =>
  federated.value ? fleet.value.folders : (folders.value.data ?? []);

function folderNodes(filed: Vm[]): Node[] {
  const subfolders = Map.groupBy(allFolders(), ({ path }) => path.replace(/\/?[^/]*$/, ""));
  const vms = Map.groupBy(filed, ({ folder }) => folder);
  const holdsVms = (path: string): boolean =>
    vms.has(path) || (subfolders.get(path) ?? []).some((each) => holdsVms(each.path));
  const inside = (parent: string): Node[] =>
    (subfolders.get(parent) ?? []).map(({ path, estates }) => ({
      ...branch(
        `folder-${encodeURIComponent(path)}`,
        Number(subfolders.has(path) || vms.has(path)),
        holdsVms(path),
        () => [
          ...inside(path),
          ...(vms.get(path) ?? []).map((vm) => ({
            key: vm.id,
            icon: KIND_ICONS.vm,
            vmOf: FILED,
            ...vmNode(vm),
          })),
        ],
      ),
      label: path.split("/").at(-1)!,
      icon: Folder,
      href: folderPage(path),
      estate: estates?.join(", "),
    }));
  return inside("");
}

const switchNodes = (clusterId: string): Node[] =>
  (switches.value.data ?? [])
    .filter(({ cluster_id }) => cluster_id === clusterId)
    .map(({ id, name }) => ({
      key: id,
      label: name,
      icon: KIND_ICONS.switch,
      href: pageOf("switch", id),
    }));

/** A row that names no estate is in that of the row above it. */
function flatten(nodes: Node[], level: number, above?: string): TreeRow[] {
  return nodes.flatMap(({ estate = above, ...node }, index) => [
    { ...node, estate, level, position: index + 1, siblings: nodes.length },
    ...(node.expanded && node.children ? flatten(node.children(), level + 1, estate) : []),
  ]);
}

/** The tree's open rows, from top to bottom. */
export function treeRows({ clusters, datastores, ...own }: Inventory, vms?: Map<string, Vm[]>) {
  const { farHosts } = fleet.value;
  const hosts: Owned<Host>[] = [...own.hosts, ...farHosts];
  const providers = providersOf(hosts);
  const hostNodes = (members: Owned<Host>[]): Node[] =>
    members.map((host) => ({
      estate: host.estate ?? ownEstate.value,
      ...branch(host.id, host.vm_count, hosts.length <= FEW_HOSTS, () =>
        vmNodes(host, vms?.get(host.id)),
      ),
      label: host.name,
      note: hostMarks(host)
        .map(({ label }) => label.toLowerCase())
        .join(", "),
      icon: KIND_ICONS.host,
      href: pageOf("host", host.id),
      state: hostState(host),
      stale: host.stale,
    }));
  function hostsOf(clusterId: string | null): Node[] {
    const members = hosts.filter((host) => host.cluster_id === clusterId);
    const groups = providers.flatMap((label) => {
      const housed = hostNodes(members.filter(({ provider }) => provider === label));
      const key = `provider-${clusterId}-${encodeURIComponent(label)}`;
      const estate = [...new Set(housed.flatMap((node) => node.estate ?? []))].join(", ");
      const group = { ...branch(key, housed.length, true, () => housed), label, icon: Building2 };
      return housed.length > 0 ? [{ ...group, estate: estate || undefined }] : [];
    });
    return [...groups, ...hostNodes(members.filter((host) => !providers.includes(host.provider)))];
  }
  const farClusters = [...new Map(farHosts.map((host) => [host.cluster_id, host]))].flatMap(
    ([id, { cluster, estate }]) =>
      id
        ? [
            {
              ...branch(id, 1, true, () => hostsOf(id)),
              label: cluster ?? "",
              icon: KIND_ICONS.cluster,
              estate,
            },
          ]
        : [],
  );
  const clusterNodes = clusters.map(({ id, name, host_count }) => ({
    ...branch(id, host_count + switchNodes(id).length, true, () => [
      ...hostsOf(id),
      ...switchNodes(id),
    ]),
    label: name,
    icon: KIND_ICONS.cluster,
    href: pageOf("cluster", id),
    estate: ownEstate.value,
  }));
  const storage = {
    ...branch("datastores", datastores.length, true, () =>
      datastores.map((datastore) => ({
        key: datastore.id,
        label: datastore.name,
        note: ownerOf(datastore),
        icon: KIND_ICONS.datastore,
        href: pageOf("datastore", datastore.id),
        state: datastoreState(datastore),
        stale: datastore.stale,
      })),
    ),
    label: "Datastores",
    icon: Folder,
    href: "/datastores",
    estate: ownEstate.value,
  };
  const filed = {
    ...branch("folders", allFolders().length, true, () => folderNodes(vms?.get(FILED) ?? [])),
    label: "Folders",
    icon: Folder,
  };
  return flatten(
    [
      ...clusterNodes,
      ...farClusters,
      ...hostsOf(null),
      ...(allFolders().length ? [filed] : []),
      ...(datastores.length ? [storage] : []),
    ],
    1,
  );
}
