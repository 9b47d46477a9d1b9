import { computed, signal } from "@preact/signals";
import { api, readAll, type Request } from "../api/client";
import { farVm } from "../api/far";
import type { FleetEstate, FleetFolder, Gap, Host, Vm } from "../api/generated/records";
import { standalone } from "../api/role";
import { keepShared, type Reading } from "./reading";

/** A row that says whose it is, once there is more than one estate. */
export type Owned<T> = T & { estate?: string; far?: boolean };

interface Fleet {
  estates: FleetEstate[];
  /** Their ids, and their clusters', begin with their estate's: ours may have the same. */
  farHosts: Owned<Host>[];
  folders: FleetFolder[];
}

const ALONE: Fleet = { estates: [], farHosts: [], folders: [] };

const reading = signal<Reading<Fleet>>({});
export const fleet = computed(() => reading.value.data ?? ALONE);
export const federated = computed(() => fleet.value.estates.length > 0);
export const ownEstate = computed(() => fleet.value.estates.find(({ far }) => !far)?.name);

let mayHaveJoined = true;

/** A lone estate does not poll for others. It looks when the controller reports a change. */
export function lookForEstates(): void {
  mayHaveJoined = true;
}

async function readFleet(): Promise<Fleet> {
  if (standalone.peek() || !mayHaveJoined) return ALONE;
  mayHaveJoined = false;
  const estates = await readAll(api.list_fleet_estates).catch((error: unknown) => {
    lookForEstates();
    throw error;
  });
  if (!estates.some(({ far }) => far)) return ALONE;
  lookForEstates();
  const [hosts, folders] = await Promise.all([
    readAll(api.list_fleet_hosts),
    readAll(api.list_fleet_folders),
  ]);
  const farHosts = hosts
    .filter(({ far }) => far)
    .map((host) => ({
      ...host,
      id: `${host.estate_id}/${host.id}`,
      cluster_id: host.cluster_id && `${host.estate_id}/${host.cluster_id}`,
    }));
  return { estates, farHosts, folders };
}

export function followFleet(): () => void {
  lookForEstates();
  return keepShared(reading, readFleet);
}

export interface VmPage {
  items: Owned<Vm>[];
  total: number;
  gaps: Gap[];
}

/** With `merged`, the VMs of all estates. */
export async function listVms(merged: boolean, asked: Request<"list_fleet_vms">): Promise<VmPage> {
  if (!merged) return { ...(await api.list_vms(asked)), gaps: [] };
  const page = await api.list_fleet_vms(asked);
  return { ...page, items: page.items.map((vm) => (vm.far ? farVm(vm.estate_id, vm) : vm)) };
}

/** The providers by which these hosts are grouped: none, unless there is more than one. */
export function providersOf(hosts: Host[]): string[] {
  const labels = [...new Set(hosts.map(({ provider }) => provider).filter(Boolean))];
  return labels.length > 1 ? labels.sort((a, b) => a.localeCompare(b)) : [];
}
