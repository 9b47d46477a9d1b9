import { computed } from "@preact/signals";
import {
  Archive,
  Bell,
  Database,
  Globe,
  LayoutDashboard,
  ListChecks,
  Monitor,
  Network,
  ScrollText,
  Server,
  ServerCog,
  Settings,
  Shield,
  Users,
  type LucideIcon,
} from "lucide-preact";
import type { ComponentType } from "preact";
import { session } from "../api/client";
import type { Welcome } from "../api/generated/records";
import { role } from "../api/role";
import { AccountPage } from "../pages/access/AccountPage";
import { FailoverPage } from "../pages/availability/FailoverPage";
import { BackupsPage } from "../pages/backups/BackupsPage";
import { ClusterPage } from "../pages/clusters/ClusterPage";
import { DatastorePage } from "../pages/datastores/DatastorePage";
import { DatastoresPage } from "../pages/datastores/DatastoresPage";
import { ControllerPage } from "../pages/diagnostics/ControllerPage";
import { EstatePage } from "../pages/estates/EstatePage";
import { EstatesPage } from "../pages/estates/EstatesPage";
import { FarPage } from "../pages/far/FarPage";
import { RuleSetPage, RuleSetsPage } from "../pages/firewall/RuleSetPages";
import { FarAlarmCount, FleetPage } from "../pages/fleet/FleetPage";
import { HostPage } from "../pages/hosts/HostPage";
import { HostsPage } from "../pages/hosts/HostsPage";
import { OwnHostPage } from "../pages/hosts/OwnHostPage";
import { AlarmCount, AlarmsPage } from "../pages/monitoring/AlarmsPage";
import { OverviewPage } from "../pages/overview/OverviewPage";
import { PeoplePage } from "../pages/people/PeoplePage";
import { AuditPage } from "../pages/records/AuditPage";
import { TasksPage } from "../pages/records/TasksPage";
import { SettingsPage, settingsPanels } from "../pages/settings/SettingsPage";
import { SwitchPage } from "../pages/switches/SwitchPage";
import { VmPage } from "../pages/vms/VmPage";
import { VmsPage } from "../pages/vms/VmsPage";
import { federated } from "../state/fleet";
import { FLEET, may, mayCall, READ, seesClusters } from "../state/permission";

interface Section {
  /** The first part of the address. */
  slug: string;
  /** The one appliance that has it, if both do not. */
  on?: Welcome["role"];
  /** Whether the account has a use for it. */
  when?: () => boolean;
  /** Its place in the rail and in search. */
  link?: { label: string; icon: LucideIcon; badge?: ComponentType };
  /** The slug whose link the rail marks, for one that has none. */
  under?: string;
  /** The page at /slug, and the page of one object at /slug/id. */
  index?: ComponentType;
  object?: ComponentType<{ id: string }>;
  /** The page at /slug has tabs, at /slug/tab. */
  tabbed?: boolean;
}

/** False for another estate's user at its front door, who sees nothing of this one. */
const atHome = () => !session.value?.standing_in_for;
const inClusters = () => seesClusters.value && atHome();

/** Every page of the UI. */
const SECTIONS: Section[] = [
  {
    slug: "",
    when: inClusters,
    link: { label: "Overview", icon: LayoutDashboard },
    index: OverviewPage,
  },
  { slug: "", index: VmsPage },
  { slug: "vms", link: { label: "VMs", icon: Monitor }, index: VmsPage, object: VmPage },
  {
    slug: "hosts",
    on: "controller",
    when: inClusters,
    link: { label: "Hosts", icon: Server },
    index: HostsPage,
    object: HostPage,
  },
  {
    slug: "hosts",
    on: "host",
    link: { label: "Host", icon: Server },
    index: OwnHostPage,
    object: OwnHostPage,
  },
  { slug: "clusters", on: "controller", under: "hosts", object: ClusterPage },
  { slug: "failovers", on: "controller", under: "hosts", object: FailoverPage },
  { slug: "switches", on: "controller", under: "hosts", object: SwitchPage },
  {
    slug: "datastores",
    when: inClusters,
    link: { label: "Storage", icon: Database },
    index: DatastoresPage,
    object: DatastorePage,
  },
  {
    slug: "firewall",
    when: inClusters,
    link: { label: "Firewall", icon: Shield },
    index: RuleSetsPage,
    object: RuleSetPage,
  },
  {
    slug: "backups",
    when: () => may("vm.backup") || may("backup.manage"),
    on: "controller",
    link: { label: "Backups", icon: Archive },
    index: BackupsPage,
  },
  {
    slug: "estates",
    when: () => may(READ, FLEET) && atHome(),
    on: "controller",
    link: { label: "Estates", icon: Globe },
    index: EstatesPage,
    object: EstatePage,
    tabbed: true,
  },
  { slug: "estates", when: () => !atHome(), index: VmsPage, object: EstatePage },
  {
    slug: "fleet",
    when: () => federated.value,
    on: "controller",
    link: { label: "Fleet", icon: Network, badge: FarAlarmCount },
    index: FleetPage,
  },
  { slug: "far", on: "controller", under: "vms", object: FarPage },
  {
    slug: "alarms",
    when: atHome,
    link: { label: "Alarms", icon: Bell, badge: AlarmCount },
    index: AlarmsPage,
  },
  { slug: "tasks", link: { label: "Tasks", icon: ListChecks }, index: TasksPage },
  {
    slug: "audit",
    when: () => mayCall("list_audit"),
    on: "controller",
    link: { label: "Audit", icon: ScrollText },
    index: AuditPage,
  },
  {
    slug: "controller",
    when: () => mayCall("read_controller_logs"),
    on: "controller",
    link: { label: "Controller", icon: ServerCog },
    index: ControllerPage,
  },
  {
    slug: "people",
    when: () => mayCall("list_users"),
    on: "controller",
    link: { label: "People", icon: Users },
    index: PeoplePage,
  },
  {
    slug: "settings",
    when: () => settingsPanels().length > 0,
    on: "controller",
    link: { label: "Settings", icon: Settings },
    index: SettingsPage,
  },
  { slug: "account", index: AccountPage },
];

export const sections = computed(() =>
  SECTIONS.filter(({ on, when }) => (!on || on === role.value) && (!when || when())),
);

export const links = computed(() =>
  sections.value.flatMap(({ slug, link }) => (link ? [{ ...link, href: `/${slug}` }] : [])),
);
