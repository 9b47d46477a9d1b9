import {
  Boxes,
  Database,
  Monitor,
  Server,
  ServerCog,
  Waypoints,
  type LucideIcon,
} from "lucide-preact";
import type { Target } from "../api/generated/records";
import { clusters, hosts } from "../state/inventory";
import { pageOf } from "../state/location";
import { FLEET, may, READ } from "../state/permission";
import "./ObjectLink.css";

export const KIND_ICONS: Record<Target["kind"], LucideIcon> = {
  cluster: Boxes,
  host: Server,
  vm: Monitor,
  datastore: Database,
  controller: ServerCog,
  switch: Waypoints,
};

/** A VM can be in sight while its host and its cluster are not. */
export function inSight(kind: Target["kind"], id: string | null): boolean {
  if (may(READ, FLEET) || (kind !== "host" && kind !== "cluster")) return true;
  return (kind === "host" ? hosts : clusters).value.some((each) => each.id === id);
}

type Props = Omit<Target, "far_id"> & { far_id?: string };

/** An object's name as typed, whatever its length or script, leading to its page. */
export function ObjectLink({ kind, name, ...ids }: Props) {
  const id = ids.far_id || ids.id;
  const Icon = KIND_ICONS[kind];
  const href = id ? pageOf(kind, id) : kind === "controller" ? "/controller" : undefined;
  return (
    <a class="object-link" href={inSight(kind, id) ? href : undefined} title={name}>
      <Icon />
      <bdi class="truncate">{name}</bdi>
    </a>
  );
}
