// Generated from the OpenAPI document by `npm run types`. Do not edit.

export type AccessRole = {
  id: string;
  name: string;
  revision: number;
  built_in: boolean;
  capabilities: string[];
};

export type AccessRoles = {
  items: AccessRole[];
  total: number;
};

/** `authority` signed the ACME server's own certificate. Without it, a public CA must have. */
export type AcmeServer = {
  directory_url: string;
  email?: string;
  authority?: string;
  agree_to_terms?: boolean;
};

/** With `dns_challenge`, the names are proved in their DNS zone, and not on port 80. */
export type AcmeSettings = {
  directory_url: string;
  email?: string;
  authority?: string;
  agree_to_terms?: boolean;
  names: string[];
  dns_challenge?: boolean;
};

/** `failure` is that of the last attempt, if it failed. */
export type AcmeStanding = {
  settings: AcmeSettings;
  next_attempt_at: string;
  failure: string;
};

/** The host's own address on a network, with its prefix length: `198.51.100.7/24`. */
export type Adapter = {
  id: string;
  purpose: "migration" | "storage";
  network_id: string;
  address: string;
};

export type AdapterState = {
  id: string;
  purpose: "migration" | "storage";
  network_id: string;
  address: string;
  owner: "controller" | "host";
  interface: string;
  mtu: number;
  problems: string[];
};

/** It binds running VMs. `vms` and `hosts` are those that are still in the cluster. `met` is null while a host of one of its VMs does not report. `violations` are sentences. `unsatisfiable` says why no choice of the cluster's hosts could meet it. */
export type AffinityRule = {
  id: string;
  cluster_id: string;
  name: string;
  revision: number;
  kind: "apart" | "hosts" | "together";
  hard: boolean;
  vms: NamedVm[];
  hosts: NamedHost[];
  met: boolean | null;
  violations: string[];
  unsatisfiable: string | null;
};

export type AffinityRules = {
  items: AffinityRule[];
  total: number;
};

/** It lasts as long as its cause. `id` is the same for the same cause on the same object. One with a `cause_id` is a consequence of that alarm, and is not counted or sent by itself. A host with no controller keeps no `since`. */
export type Alarm = {
  id: string;
  kind: string;
  severity: "critical" | "warning";
  target: Target;
  message: string;
  area:
    "certificates" | "controller" | "ha" | "hci" | "hosts" | "network" | "storage" | "time" | "vms";
  affects: string;
  remedy: string;
  cause_id: string | null;
  since: string | null;
  cleared_at: string | null;
  acknowledged: null | AlarmMark;
  silenced: null | AlarmMark;
};

/** An acknowledgement, or a silence, which lasts `until`. */
export type AlarmMark = {
  by: string;
  at: string;
  note: string;
  until: string | null;
};

export type Alarms = {
  items: Alarm[];
  total: number;
};

export type AuditEntries = {
  items: AuditEntry[];
  total: number;
};

/** A change writes `requested` before it acts, and its outcome afterwards. */
export type AuditEntry = {
  sequence: number;
  at: string;
  actor: string;
  source: string;
  action: string;
  request_id: string;
  outcome: "accepted" | "cancelled" | "failed" | "refused" | "requested" | "succeeded";
  detail: string;
  hash: string;
};

/** `faults` has a sentence for each of the first 20 of `fault_count`. */
export type AuditVerdict = {
  intact: boolean;
  entries: number;
  head: string;
  faults: string[];
  fault_count: number;
};

/** `usable_at` are the sites that could go on alone. `resilience` is the storage's own. */
export type Backend = {
  datastore_id: string;
  datastore: string;
  kind: string;
  usable_at: string[];
  detail: string;
  resilience: "both-sites" | "catching-up" | "one-site" | "unknown";
  resilience_detail: string;
};

/** A restore point. `snapshot` is restic's id for it, and `vm` its VM's name at the time. `why_full` is empty if only changes were read. `booted` is the outcome of its restore test. */
export type Backup = {
  id: string;
  snapshot: string;
  repository_id: string;
  repository: string;
  vm_id: string;
  vm: string;
  job_id: string | null;
  job: string | null;
  taken_at: string;
  quiesced: boolean;
  why_full: string;
  capacity_bytes: number;
  data_bytes: number;
  added_bytes: number;
  booted: boolean | null;
};

/** `folder` and `cluster_id` are where its VM is, or last was, in this estate. */
export type BackupDetails = {
  backup: Backup;
  contents: PointContents;
  folder: string;
  cluster_id: string | null;
  vm_exists: boolean;
};

/** `cap_mib_s` is shared by the VMs that it backs up `at_once`. `last_outcome` is empty while a run is under way, and before the first. */
export type BackupJob = {
  id: string;
  name: string;
  revision: number;
  enabled: boolean;
  repository_id: string;
  repository: string;
  selection: VmSelection;
  schedule: Timetable;
  retention: Retention;
  cap_mib_s: number;
  at_once: number;
  test_schedule: null | Timetable;
  test_timeout_s: number;
  next_run_at: string | null;
  next_test_at: string | null;
  last_run_at: string | null;
  last_outcome: string;
};

export type BackupJobs = {
  items: BackupJob[];
  total: number;
};

/** `failure` is that of the last attempt. */
export type BackupSchedule = {
  datastore_id: string;
  every_hours: number;
  keep: number;
  succeeded_at: string | null;
  due_at: string;
  failure: string;
};

/** `warnings` say what a restore has yet to settle, or would not reach. */
export type BackupStatus = {
  schedule: null | BackupSchedule;
  restored_at: string | null;
  restored_from: string | null;
  warnings: string[];
};

export type Backups = {
  items: Backup[];
  total: number;
};

/** `waiting` says why nothing is recommended for now, and `notes` what no move would mend. */
export type Balance = {
  revision: number;
  settings: BalanceSettings;
  hosts: MemberLoad[];
  recommendations: Recommendation[];
  waiting: string[];
  notes: string[];
};

/** A host is overloaded when its CPU or memory stays over the threshold for `window_s`. A move must leave its destination a margin below where its source stood. The VM then rests. */
export type BalanceSettings = {
  mode?: "automatic" | "off" | "recommend";
  threshold_percent?: number;
  margin_percent?: number;
  window_s?: number;
  rest_s?: number;
};

export type BootScreenshot = {
  png: string;
};

/** As busctl prints it. */
export type BusText = {
  text: string;
};

/** `networks` are the subnets that it could use. `problem` says why it could not be read. */
export type Candidate = {
  host_id: string;
  host: string;
  member: boolean;
  drives: Drive[];
  networks: string[];
  problem: string;
};

export type Candidates = {
  hosts: Candidate[];
  networks: StorageNetwork[];
};

/** One that is not `scoped` counts only in a grant on the fleet. */
export type Capability = {
  name: string;
  meaning: string;
  scoped: boolean;
  admins_only: boolean;
};

export type CapabilityList = {
  items: Capability[];
};

/** Of the hosts and datastores that report now. Those that do not are `left_out`, by name. */
export type Capacity = {
  hosts: number;
  cpus: number;
  memory_mib: number;
  memory_used_mib: number;
  running_vms: number;
  running_vcpus: number;
  running_memory_mib: number;
  datastores: number;
  storage_mib: number;
  storage_free_mib: number;
  left_out: string[];
};

/** A signing request, whose key stays on the machine. */
export type CertificateRequest = {
  names: string[];
  pem: string;
};

/** `next_fingerprint` is of a certificate that is checked and about to be served. */
export type CertificateStatus = {
  served: ServedCertificate;
  request: null | CertificateRequest;
  acme: null | AcmeStanding;
  next_fingerprint: string | null;
};

/** `error` is that of the last attempt, at `tried_at`, and `failures` counts those in a row. `waiting` notifications are in the outbox, and `dropped` ones did not fit in it. */
export type Channel = {
  id: string;
  name: string;
  kind: "email" | "syslog" | "webhook";
  revision: number;
  url: string;
  ca: string;
  username: string;
  sender: string | null;
  recipients: string[];
  critical_only: boolean;
  enabled: boolean;
  tried_at: string | null;
  error: string;
  failures: number;
  waiting: number;
  dropped: number;
};

export type Channels = {
  items: Channel[];
  total: number;
};

export type Checklist = {
  steps: ChecklistStep[];
};

/** `page` is where in the web UI it is done, and `command` how from the CLI. */
export type ChecklistStep = {
  key: string;
  title: string;
  done: boolean;
  advice: string;
  page: string;
  command: string;
};

/** Giving the `serial` confirms that this disk may be erased. */
export type ChosenDisk = {
  host_id: string;
  disk_id: string;
  serial: string;
};

/** `user_data` takes the place of user and keys, and `network_config` that of the addresses. `addresses` have a prefix length, and go to the first NIC. With none, it uses DHCP. */
export type CloudInit = {
  hostname?: string | null;
  user?: string | null;
  ssh_keys?: string[];
  addresses?: string[];
  gateways?: string[];
  dns?: string[];
  user_data?: string | null;
  network_config?: string | null;
};

export type Cloudflare = {
  zone_id: string;
};

export type Cluster = {
  id: string;
  name: string;
  revision: number;
  host_count: number;
  ha_enabled: boolean;
};

export type ClusterHa = {
  cluster_id: string;
  cluster: string;
  settings: HaSettings;
  timing: Timing;
  controller: null | ControllerVm;
  members: HaMember[];
  protected_vms: number;
  active_failovers: number;
};

/** While `stale`, what was observed is `age_s` seconds old, and `health` is `unknown`. `survives` are sentences on what could be lost now. `task_id` is the work under way. */
export type ClusterHci = {
  cluster_id: string;
  cluster: string;
  state: "disabling" | "enabling" | "off" | "on";
  datastore_id: string | null;
  name: string;
  subnet: string;
  health: "critical" | "healthy" | "unknown" | "warning";
  summary: string;
  findings: Finding[];
  stale: boolean;
  age_s: number;
  copies: number;
  survives: string[];
  capacity: null | HciCapacity;
  performance: null | HciPerformance;
  recovery: null | HciRecovery;
  hosts: HciHost[];
  disks: HciDisk[];
  witness: null | HciWitness;
  task_id: string | null;
};

/** `common_models` are the CPU models that every member that answered has, the richest first. */
export type ClusterMigration = {
  revision: number;
  settings: MigrationSettings;
  common_models: string[];
  members: MemberReadiness[];
};

/** Each view is a few seconds old at most. `mode` is that of the members that answered. `online` and `quorum` are the controller's own count. `cannot_arm` says why not, if so. */
export type ClusterQuorum = {
  id: string;
  name: string;
  mode: "armed" | "mixed" | "shadow" | "unknown";
  quorum: "held" | "lost" | "unknown";
  online: number;
  needed: number;
  members: MemberView[];
  disagreements: Disagreement[];
  cannot_arm: string;
};

/** `enforced` while HA is on and `host_failures` is not 0. `summary` is a sentence. `gaps` are the five worst losses. `uncovered` are protected VMs that no room would help. With `sites`, room is kept for the loss of a site too, and is enforced while HA is on. */
export type ClusterReserve = {
  enforced: boolean;
  host_failures: number;
  state: "broken" | "held" | "unproven";
  summary: string;
  gaps: ReserveGap[];
  uncovered: WouldStayDown[];
  hosts: HostRoom[];
  sites: boolean;
};

/** `site_id` is the site that is degraded, in maintenance, or cut off in a netsplit. */
export type ClusterStretch = {
  cluster_id: string;
  cluster: string;
  enabled: boolean;
  revision: number;
  state:
    | "degraded"
    | "error"
    | "healthy"
    | "maintenance"
    | "netsplit"
    | "off"
    | "recovering"
    | "unknown";
  summary: string;
  site_id: string | null;
  reserve: boolean;
  sites: SiteView[];
  backends: Backend[];
  vms: VmCover[];
};

/** `uploaded_version` is that of the ISO which the controller keeps for the cluster. */
export type ClusterUpdate = {
  controller_version: string;
  members: MemberRelease[];
  uploaded_version: string | null;
  latest: null | Rollout;
};

export type Clusters = {
  items: Cluster[];
  total: number;
};

export type Configuration = {
  id: string;
  label: string;
  description: string;
};

/** Each holds only while both estates give it. */
export type Consent = {
  mesh: boolean;
  replicas: boolean;
  reach: boolean;
};

/** `found` by its MAC address, not named in the settings. Hosts restart it if it is `kept`. */
export type ControllerVm = {
  vm_id: string;
  name: string;
  host: string;
  found: boolean;
  kept: boolean;
  detail: string;
};

/** Frames from one member to another that did not all arrive. `largest` is 0 if none did. */
export type Crossing = {
  sender: string;
  receiver: string;
  largest: number;
};

/** `stale` when no host can read it now. */
export type Datastore = {
  id: string;
  name: string;
  kind: "hci" | "local" | "nfs" | "shared-directory";
  stale: boolean;
  space: null | Space;
  images: Image[];
  mounts: Mount[];
  uploads: Upload[];
  nfs: null | NfsExport;
  disk_id: string | null;
};

export type Datastores = {
  items: Datastore[];
  total: number;
};

export type Declaration = {
  datastore_id: string;
  name: string;
  kind: "hci" | "local" | "nfs" | "shared-directory";
  path: string | null;
  nfs: null | NfsExport;
  members: Member[];
};

export type Declarations = {
  items: Declaration[];
  total: number;
};

export type DeclaredNetwork = {
  id: string;
  name: string;
  vlan: number | null;
};

/** An estate that was not `told` learns of it at its next call. */
export type Detached = {
  told: boolean;
  warnings: string[];
};

/** `pairs` counts the paths that were tried, from one node to another. */
export type Diagnosis = {
  findings: DoctorFinding[];
  pairs: number;
};

/** One field of a record that both estates have. Its values are JSON, cut short if long. */
export type Difference = {
  kind: string;
  id: string;
  name: string;
  field: string;
  ours: string;
  theirs: string;
};

/** `ldap://` is always raised to TLS by StartTLS. `kind` fills in what is left out. With no `authorities`, the public ones are trusted. */
export type Directory = {
  kind?: "active-directory" | "ldap";
  urls: string[];
  authorities?: string;
  bind_name: string;
  user_base: string;
  group_base: string;
  user_attribute?: string | null;
  user_filter?: string | null;
  recheck_s?: number;
};

/** Between the host `host_id` and the controller, on the host `about`. */
export type Disagreement = {
  kind: "liveness" | "membership";
  host_id: string;
  about: string;
  message: string;
};

/** What is in the CD-ROM drive. */
export type Disc = {
  path: string;
  datastore_id: string | null;
  image_id: string | null;
  guest_tools: boolean;
};

/** An `own` disk lies in its VM's folder on a datastore, and is erased with the VM. */
export type Disk = {
  device: string;
  path: string;
  datastore_id: string | null;
  capacity_mib: number | null;
  own: boolean;
  bus: string;
};

export type DiskSize = {
  device: string;
  size_mib: number;
};

/** As declared. One that is `on_management` puts its networks on each management switch. */
export type DistributedSwitch = {
  id: string;
  cluster_id: string;
  cluster: string;
  name: string;
  revision: number;
  on_management: boolean;
  slots: number;
  bond: "active-backup" | "lacp";
  mtu: number;
  networks: DeclaredNetwork[];
  members: SwitchMember[];
};

export type DistributedSwitches = {
  items: DistributedSwitch[];
  total: number;
};

export type DoctorFinding = {
  node: string;
  check:
    | "answers"
    | "certificate"
    | "clock"
    | "dns"
    | "gateway"
    | "link"
    | "management"
    | "mesh"
    | "time";
  outcome: "failed" | "passed" | "skipped";
  detail: string;
};

/** The operation succeeded, and has nothing to report. */
export type Done = Record<string, never>;

export type Doors = {
  zones: ZoneSettings[];
  nodes: NodeDoor[];
  front: null | FrontDoor;
  offered: OfferedDoor[];
};

/** `refusal` says why it cannot be added. One that is in the pool has a `pool_disk_id`. */
export type Drive = {
  disk_id: string;
  serial: string;
  device: string;
  model: string;
  size_mib: number;
  smart: Smart;
  refusal: string;
  pool_disk_id: string | null;
  remains: null | Remains;
};

/** A joined estate. While it is `silent`, this is what it last said, at `heard_at`. Its `name` is unique here, and so may differ from the one that it has at home. */
export type Estate = {
  id: string;
  name: string;
  address: string;
  calls_us_at: string;
  ours: Consent;
  theirs: Consent;
  agreed: Consent;
  nodes: Node[];
  silent: null | Problem;
  heard_at: string | null;
  warnings: string[];
};

export type Estates = {
  items: Estate[];
  total: number;
};

/** `task` carries the task; `inventory` says to read again; `ping` comes when all is quiet. */
export type Event = {
  kind: "inventory" | "ping" | "task";
  task: null | Task;
};

export type FactorHolder = {
  id: string;
  name: string;
  enabled_at: string;
  recovery_codes_left: number;
};

export type FactorHolders = {
  items: FactorHolder[];
  total: number;
};

/** One VM's. `detail` says how it stands. It is active until `finished_at`. */
export type Failover = {
  id: string;
  cluster_id: string;
  vm_id: string;
  vm: string;
  priority: "high" | "low" | "normal";
  cause: "crash" | "host-lost" | "keeper" | "quarantine" | "reclaim" | "storage-lost";
  state: "ended" | "failed" | "held" | "recovered" | "starting" | "waiting" | "watching";
  detail: string;
  source_id: string;
  source: string;
  destination_id: string | null;
  destination: string | null;
  failed_on: string[];
  refusals: Refusal[];
  timeline: Moment[];
  started_at: string;
  finished_at: string | null;
};

export type Failovers = {
  items: Failover[];
  total: number;
};

/** `size_bytes` and `sha256` are of the whole file at `url`. */
export type FeedRelease = {
  role: "controller" | "host";
  version: string;
  url: string;
  size_bytes: number;
  sha256: string;
};

/** `subject` is the id of the host or disk that it is about, if it is about one. */
export type Finding = {
  kind: string;
  severity: "critical" | "info" | "warning";
  text: string;
  next_step: string;
  subject: string;
};

/** The host fits if there are no `reasons`. `needs_datastore` says that it lacks the VM's datastore, so another must be chosen. */
export type Fit = {
  host_id: string;
  host: string;
  cluster: string | null;
  free_memory_mib: number | null;
  reasons: string[];
  warnings: string[];
  needs_datastore: boolean;
  encrypted: boolean;
};

/** `reasons` keep the VM from moving to any host. */
export type Fits = {
  live: boolean;
  reasons: string[];
  hosts: Fit[];
};

/** While `stale`, this is what its estate's controller said `age_s` seconds ago. */
export type FleetAlarm = {
  id: string;
  kind: string;
  severity: "critical" | "warning";
  target: Target;
  message: string;
  area:
    "certificates" | "controller" | "ha" | "hci" | "hosts" | "network" | "storage" | "time" | "vms";
  affects: string;
  remedy: string;
  cause_id: string | null;
  since: string | null;
  cleared_at: string | null;
  acknowledged: null | AlarmMark;
  silenced: null | AlarmMark;
  estate: string;
  estate_id: string;
  far: boolean;
  stale: boolean;
  age_s: number;
};

export type FleetAlarms = {
  items: FleetAlarm[];
  total: number;
  gaps: Gap[];
};

/** It is `replicated` while both sides consent to replicas. `silences` are sentences. */
export type FleetEstate = {
  id: string;
  name: string;
  far: boolean;
  replicated: boolean;
  silences: string[];
};

export type FleetEstates = {
  items: FleetEstate[];
  total: number;
};

/** Its `id` comes of its path, so `estates` that have the same path have one folder. */
export type FleetFolder = {
  path: string;
  vm_count: number;
  id: string;
  estates: string[];
};

export type FleetFolders = {
  items: FleetFolder[];
  total: number;
  gaps: Gap[];
};

export type FleetHost = {
  id: string;
  name: string;
  address: string;
  fingerprint: string;
  cluster: string | null;
  cluster_id: string | null;
  revision: number;
  liveness: "degraded" | "online" | "unreachable";
  stale: boolean;
  age_s: number;
  problem: null | Problem;
  needs_pairing: boolean;
  facts: HostFacts;
  load: null | HostLoad;
  networks: Network[];
  vm_count: number;
  running_vm_count: number;
  maintenance: "entering" | "in" | "no";
  isolated: boolean;
  quarantined: boolean;
  provider: string;
  estate: string;
  estate_id: string;
  far: boolean;
};

export type FleetHosts = {
  items: FleetHost[];
  total: number;
  gaps: Gap[];
};

export type FleetLogEntry = {
  unix_time_us: number;
  source: string;
  priority: "alert" | "crit" | "debug" | "emerg" | "err" | "info" | "notice" | "warning";
  message: string;
  node: string;
  node_id: string;
  estate: string;
  estate_id: string;
};

/** Newest first. */
export type FleetLogs = {
  items: FleetLogEntry[];
  gaps: Gap[];
};

/** Averages over the interval that began `at`, of the hosts and datastores that reported. */
export type FleetSample = {
  at: number;
  cpu_percent: number | null;
  memory_percent: number | null;
  storage_percent: number | null;
  running_vms: number | null;
  critical_alarms: number;
  warning_alarms: number;
};

/** Oldest first. Where the controller did not run, there is no sample. */
export type FleetSamples = {
  now: number;
  interval_s: number;
  span_s: number;
  samples: FleetSample[];
};

/** While `stale`, this is what its estate's controller said `age_s` seconds ago. */
export type FleetTask = {
  id: string;
  kind: string;
  title: string;
  target: Target;
  actor: string;
  state: "cancelled" | "failed" | "queued" | "running" | "succeeded" | "undoing";
  percent: number;
  message: string;
  error: null | Problem;
  cancellable: boolean;
  created_at: string;
  finished_at: string | null;
  warning: string;
  estate: string;
  estate_id: string;
  far: boolean;
  stale: boolean;
  age_s: number;
};

export type FleetTasks = {
  items: FleetTask[];
  total: number;
  gaps: Gap[];
};

/** The release that a machine runs. A controller's `id` is its estate's. */
export type FleetVersion = {
  id: string;
  name: string;
  kind: "controller" | "host";
  version: string;
  estate: string;
  estate_id: string;
  far: boolean;
  stale: boolean;
  age_s: number;
};

export type FleetVersions = {
  items: FleetVersion[];
  total: number;
  gaps: Gap[];
};

export type FleetVm = {
  vcpus: number;
  memory_mib: number;
  disks: Disk[];
  nics: Nic[];
  preset: "linux" | "windows";
  cores_per_socket: number;
  threads_per_core: number;
  cpu_model: string;
  pinned_cpus: number[];
  firmware: "bios" | "uefi";
  secure_boot: boolean;
  tpm: boolean;
  boot_order: ("cdrom" | "disk" | "network")[];
  disc: null | Disc;
  cloud_init: boolean;
  detached_disks: Disk[];
  pci_devices: string[];
  id: string;
  name: string;
  state:
    | "crashed"
    | "paused"
    | "running"
    | "sleeping"
    | "stopped"
    | "stopping"
    | "suspended"
    | "suspending"
    | "unknown";
  guest_agent: "absent" | "connected" | "disconnected";
  notes: string;
  tags: string[];
  autostart: boolean;
  start_order: number;
  start_delay_s: number;
  revision: number;
  template: boolean;
  pending: string[];
  next_start: null | Hardware;
  folder: string;
  fault: string;
  snapshots: Snapshot[];
  snapshot_id: string | null;
  filters: NicFilter[];
  rule_sets: RuleSetCopy[];
  protected: boolean;
  priority: "high" | "low" | "normal";
  host: string;
  host_id: string;
  cluster: string | null;
  cluster_id: string | null;
  stale: boolean;
  age_s: number;
  backed_up_at: string | null;
  backup_booted_at: string | null;
  estate: string;
  estate_id: string;
  far: boolean;
};

export type FleetVms = {
  items: FleetVm[];
  total: number;
  gaps: Gap[];
};

/** It exists while a VM is in it. `vm_count` includes those of the folders inside it. */
export type Folder = {
  path: string;
  vm_count: number;
};

export type Folders = {
  items: Folder[];
  total: number;
};

/** Without `ha_enabled` nothing would restart, and this shows what turning it on would do. */
export type Forecast = {
  ha_enabled: boolean;
  restarts: WouldRestart[];
  down: WouldStayDown[];
  hosts: HostRoom[];
};

/** `pointing` is null while the zone cannot be read. */
export type FrontDoor = {
  settings: FrontDoorSettings;
  pointing: null | Pointing;
  valid_until: string | null;
  shares: FrontDoorShare[];
  problem: string;
};

/** `address` is the IP address at which people reach this controller. */
export type FrontDoorSettings = {
  name: string;
  address: string;
  timing?: FrontDoorTiming;
};

/** `ready` is that estate's own word, that it has agreed and has its certificate. */
export type FrontDoorShare = {
  id: string;
  estate: string;
  verifiers: boolean;
  ready: boolean;
};

/** How long the owner must be silent, then answer again, and how long a claim lasts. */
export type FrontDoorTiming = {
  takeover_s?: number;
  hand_back_s?: number;
  lapse_s?: number;
};

/** What a list may lack, and why. */
export type Gap = {
  estate: string;
  estate_id: string;
  detail: string;
};

/** `holder` is the name of the user or the group. */
export type Grant = {
  id: string;
  role_id: string;
  role: string;
  user_id: string | null;
  group_id: string | null;
  holder: string;
  cluster_id: string | null;
  cluster: string | null;
  folder: string;
};

export type Grants = {
  items: Grant[];
  total: number;
};

export type Group = {
  id: string;
  name: string;
  revision: number;
  external_groups: string[];
  members: GroupMember[];
};

/** A `mapped` member was in one of the external groups when they last signed in. */
export type GroupMember = {
  id: string;
  name: string;
  mapped: boolean;
};

export type Groups = {
  items: Group[];
  total: number;
};

export type GuestFilePart = {
  data: string;
  end: boolean;
};

export type GuestFileSystem = {
  mount_point: string;
  type: string;
  used_mib: number | null;
  capacity_mib: number | null;
};

export type GuestInfo = {
  agent_version: string;
  hostname: string | null;
  os: string | null;
  kernel: string | null;
  interfaces: GuestInterface[] | null;
  file_systems: GuestFileSystem[] | null;
};

export type GuestInterface = {
  name: string;
  mac: string | null;
  addresses: string[];
};

/** A program ended by a signal has the status 128 plus the signal's number. */
export type GuestResult = {
  exit_status: number;
  stdout: string;
  stderr: string;
  truncated: boolean;
};

/** While `stale`, its watchdog and leases are `age_s` seconds old. `seen_by` never is. `reasons` say why it is not as the settings want it. `watchdog` is absent with no leased. */
export type HaMember = {
  host_id: string;
  host: string;
  liveness: "degraded" | "online" | "unreachable";
  stale: boolean;
  age_s: number;
  maintenance: "entering" | "in" | "no";
  isolated: boolean;
  quarantined: boolean;
  watchdog: null | WatchdogStatus;
  leases: MemberLease[];
  protected_vms: number;
  reasons: string[];
};

/** Room is kept for `host_failures`. With no `controller_vm_id`, the controller finds itself. */
export type HaSettings = {
  enabled: boolean;
  profile: "fast" | "patient";
  host_failures: number;
  controller_vm_id: string | null;
  revision: number;
};

/** The first disk and the first NIC are those that `boot_order` means. */
export type Hardware = {
  vcpus: number;
  memory_mib: number;
  disks: Disk[];
  nics: Nic[];
  preset: "linux" | "windows";
  cores_per_socket: number;
  threads_per_core: number;
  cpu_model: string;
  pinned_cpus: number[];
  firmware: "bios" | "uefi";
  secure_boot: boolean;
  tpm: boolean;
  boot_order: ("cdrom" | "disk" | "network")[];
  disc: null | Disc;
  cloud_init: boolean;
  detached_disks: Disk[];
  pci_devices: string[];
};

/** What is left out stays. A detached disk keeps its data until it is erased. `disk_bus` is for all the disks that are named sda, sdb and so on, and `nic_model` for all NICs. */
export type HardwareChange = {
  cores_per_socket?: number | null;
  threads_per_core?: number | null;
  cpu_model?: string | null;
  pinned_cpus?: number[] | null;
  boot_order?: ("cdrom" | "disk" | "network")[] | null;
  iso_id?: string | null;
  add_disks?: NewDisk[];
  pci_devices?: string[] | null;
  vcpus?: number | null;
  memory_mib?: number | null;
  eject?: boolean;
  insert_guest_tools?: boolean;
  grow_disks?: DiskSize[];
  detach_disks?: string[];
  attach_disks?: string[];
  erase_disks?: string[];
  add_nics?: NewNic[];
  remove_nics?: string[];
  connect_nics?: NicNetwork[];
  disk_bus?: "lsisas" | "pvscsi" | "sata" | "scsi" | null;
  nic_model?: "e1000" | "e1000e" | "virtio" | "vmxnet3" | null;
};

/** `mac` is the permanent address, if the NIC has one. `name` may change at any boot. */
export type HardwareNic = {
  mac: string;
  name: string;
  link: "no-carrier" | "off" | "up";
};

/** `usable_mib` and `used_mib` count one copy. */
export type HciCapacity = {
  usable_mib: number;
  used_mib: number;
  raw_mib: number;
  raw_used_mib: number;
};

export type HciDisk = {
  id: string;
  host_id: string;
  host: string;
  disk_id: string;
  serial: string;
  model: string;
  state: "adding" | "down" | "drained" | "draining" | "missing" | "unknown" | "working";
  size_mib: number | null;
  used_mib: number | null;
  latency_ms: number | null;
  smart: Smart;
};

/** One that `votes` runs a monitor. `fenced`: the pool refuses it, after a failover. */
export type HciHost = {
  host_id: string;
  host: string;
  address: string;
  state: "down" | "impaired" | "joining" | "leaving" | "maintenance" | "unknown" | "working";
  votes: boolean;
  in_quorum: boolean | null;
  fenced: boolean;
  disks: number;
  disks_working: number;
  size_mib: number;
  used_mib: number | null;
  reserved_memory_mib: number | null;
};

export type HciPerformance = {
  at: number;
  read_bytes_s: number;
  write_bytes_s: number;
  read_ops_s: number;
  write_ops_s: number;
  recovery_bytes_s: number;
  latency_ms: number | null;
};

/** It can be carried out if there are no `refusals`. All three lists hold sentences. */
export type HciPlan = {
  subnet: string;
  copies: number;
  raw_mib: number;
  usable_mib: number;
  reserved_memory_mib: number;
  witness: boolean;
  survives: string[];
  warnings: string[];
  refusals: string[];
};

/** `rebuilding` restores lost copies, and `rebalancing` only moves them. */
export type HciRecovery = {
  state: "idle" | "rebalancing" | "rebuilding" | "waiting";
  percent: number;
  bytes_s: number;
  remaining_s: number | null;
  text: string;
};

export type HciSamples = {
  items: HciPerformance[];
};

export type HciWitness = {
  address: string;
  in_quorum: boolean | null;
};

export type Health = {
  service: string;
};

/** `expires_at` is absent until the credentials have been fetched, and `problem` says why. */
export type HeldReach = {
  id: string;
  name: string;
  expires_at: string | null;
  shared: string[];
  problem: string;
};

/** While `stale`, all but `liveness` and `problem` is `age_s` seconds old. An `isolated` host does not answer, but other hosts see its heartbeat move. */
export type Host = {
  id: string;
  name: string;
  address: string;
  fingerprint: string;
  cluster: string | null;
  cluster_id: string | null;
  revision: number;
  liveness: "degraded" | "online" | "unreachable";
  stale: boolean;
  age_s: number;
  problem: null | Problem;
  needs_pairing: boolean;
  facts: HostFacts;
  load: null | HostLoad;
  networks: Network[];
  vm_count: number;
  running_vm_count: number;
  maintenance: "entering" | "in" | "no";
  isolated: boolean;
  quarantined: boolean;
  provider: string;
};

export type HostCertificate = {
  address: string;
  fingerprint: string;
};

/** `id` comes from the drive itself, and `device` may differ at the next boot. `refusal` says why it cannot become a datastore. One that `holds_datastore` is not formatted. */
export type HostDisk = {
  id: string;
  device: string;
  model: string;
  size_mib: number;
  holds_datastore: boolean;
  refusal: string;
};

export type HostDisks = {
  disks: HostDisk[];
};

/** `reserved_mib` is the share of the memory that is kept for HCI, and so not for VMs. */
export type HostFacts = {
  id: string;
  hostname: string;
  version: string;
  kernel: string;
  hypervisor: string;
  accelerator: "emulation" | "kvm";
  cpu_model: string;
  cpus: number;
  memory_mib: number;
  boot_id: string;
  reserved_mib: number;
};

export type HostLoad = {
  cpu_percent: number | null;
  memory_used_mib: number;
  uptime_s: number;
  clock: number | null;
};

/** `memory_mib` is what VMs may have. `arriving_mib` is what a what-if would add. */
export type HostRoom = {
  id: string;
  name: string;
  state: "lost" | "maintenance" | "open" | "quarantined" | "silent" | "witness";
  memory_mib: number;
  running_mib: number;
  protected_mib: number;
  arriving_mib: number;
};

/** `alive` and `members` count the host itself. In no cluster, `members` is 0. `detail` says why the quorum is `unknown`. `switchings` are the latest, newest first. */
export type HostView = {
  mode: "armed" | "shadow";
  quorum: "held" | "lost" | "unknown";
  detail: string;
  cluster: string;
  members: number;
  alive: number;
  needed: number;
  peers: PeerView[];
  alarms: QuorumAlarm[];
  switchings: Switching[];
};

export type Hosts = {
  items: Host[];
  total: number;
};

export type Image = {
  id: string;
  name: string;
  format: "iso" | "qcow2" | "raw";
  capacity_mib: number;
};

/** With no `vms`, all are imported as they are. */
export type ImportChoices = {
  vms?: VmChoice[];
  networks?: NetworkChoice[];
  properties?: PropertyChoice[];
  keep_macs?: boolean;
};

/** Any of `problems` stops the import. `host` and `datastore` are where the VMs would go. */
export type ImportPlan = {
  vms: PlannedVm[];
  configurations: Configuration[];
  configuration: string | null;
  licences: string[];
  warnings: string[];
  problems: string[];
  host: string | null;
  datastore: string | null;
};

/** One that has been neither used nor withdrawn, and has not expired. */
export type Invitation = {
  id: string;
  address: string;
  consent: Consent;
  made_by: string;
  expires_at: string;
};

export type Invitations = {
  items: Invitation[];
  total: number;
};

/** A VM takes a group whole. `refusal` says why none can, and `vm_ids` which have it. */
export type IommuGroup = {
  number: number;
  devices: PciDevice[];
  refusal: string;
  vm_ids: string[];
};

/** A host with no IOMMU has no groups. */
export type IommuGroups = {
  groups: IommuGroup[];
};

/** A long operation on a host. It does not outlive its service. */
export type Job = {
  id: string;
  operation: string;
  state: "cancelled" | "failed" | "running" | "succeeded";
  percent: number;
  message: string;
  error: null | Problem;
};

/** A measured round trip between two machines, by name. With no answer, `ms` is null. */
export type Latency = {
  source: string;
  destination: string;
  to_witness: boolean;
  ms: number | null;
};

/** `password_id` changes with the password, so what the old one opened can be closed. */
export type LocalUser = {
  id: string;
  name: string;
  password_id: string;
};

export type LocalUsers = {
  users: LocalUser[];
};

export type LogEntry = {
  unix_time_us: number;
  source: string;
  priority: "alert" | "crit" | "debug" | "emerg" | "err" | "info" | "notice" | "warning";
  message: string;
};

/** A browser session or an API token. Its use is noted once a minute. */
export type Login = {
  id: string;
  kind: "session" | "token";
  username: string;
  name: string;
  created_at: string;
  expires_at: string | null;
  used_at: string | null;
  used_from: string;
  current: boolean;
};

export type Logins = {
  items: Login[];
  total: number;
};

/** Oldest first. */
export type Logs = {
  entries: LogEntry[];
};

/** It can be read, piece by piece, for an hour. */
export type MadeBackup = {
  id: string;
  name: string;
  size_bytes: number;
};

/** `feasible` when no VM is blocked. `task_id` is the evacuation that is under way. */
export type MaintenancePlan = {
  host_id: string;
  host: string;
  maintenance: "entering" | "in" | "no";
  task_id: string | null;
  feasible: boolean;
  vms: VmFate[];
  warnings: string[];
};

/** `absent` is a host that does not have the datastore. While `stale`, `state` is old. */
export type Member = {
  host: string;
  host_id: string;
  state: "absent" | "missing" | "ready" | "slow" | "unknown" | "unreachable";
  detail: string;
  stale: boolean;
  age_s: number;
};

export type MemberAdapter = {
  purpose: "migration" | "storage";
  network_id: string;
  address: string;
};

/** By name: `takers` may take the host's VMs, and `seen_by` see its heartbeat move. */
export type MemberLease = {
  datastore_id: string;
  datastore: string;
  state: "fencing" | "lapsed" | "promised" | "renewing" | "slow" | "starting";
  detail: string;
  locking: "enforced" | "none" | "permanent" | "unproven";
  takers: string[];
  seen_by: string[];
  held_vms: number;
};

/** What its running VMs take of it. A figure that is not known is null. `overloaded` names what has been over the threshold for the whole window. */
export type MemberLoad = {
  host_id: string;
  host: string;
  maintenance: "entering" | "in" | "no";
  stale: boolean;
  running_vms: number;
  cpu_percent: number | null;
  memory_percent: number | null;
  overloaded: ("cpu" | "memory" | "rule")[];
};

/** `reasons` keep it from sending or taking VMs. `certificate_until` is seconds since 1970. */
export type MemberReadiness = {
  host_id: string;
  host: string;
  stale: boolean;
  address: string;
  certificate_until: number | null;
  reasons: string[];
};

/** One that is `too_far` is more than one release from the controller. */
export type MemberRelease = {
  host_id: string;
  host: string;
  version: string;
  too_far: boolean;
  stale: boolean;
  age_s: number;
};

/** `liveness` is the controller's view of it. With no `view` of its own, `problem` says why. */
export type MemberView = {
  host_id: string;
  host: string;
  liveness: "degraded" | "online" | "unreachable";
  view: null | HostView;
  problem: string;
};

/** What was admitted of its card. The `problem` says why that is not all. */
export type MeshEstate = {
  id: string;
  name: string;
  segments: string[];
  nodes: number;
  problem: string;
};

/** `tunnel` is its last answer, and absent if it gave none to the last question. `calls` is the way by which the controller now reaches a host. */
export type MeshMember = {
  id: string;
  name: string;
  kind: "controller" | "host";
  addresses: string[];
  endpoint: string;
  public_endpoint: string;
  state: "failed" | "joined" | "joining" | "leaving" | "unknown";
  tunnel: null | TunnelStatus;
  calls: "https" | "mesh" | null;
  problem: string;
};

/** It is `on` if it is `enabled`, or if a joined estate has agreed on it. */
export type MeshStatus = {
  on: boolean;
  enabled: boolean;
  base: string;
  mtu: number;
  segments: string[];
  renumbering: string;
  nodes: MeshMember[];
  estates: MeshEstate[];
};

/** `encrypt_data` can be off only between two members of the cluster. `at_once` is per host. */
export type MigrationSettings = {
  encrypt_data?: boolean;
  bandwidth_mib?: number;
  at_once?: number;
  deadline_s?: number;
  cpu_baseline?: string | null;
};

export type Moment = {
  at: string;
  kind: "acted" | "failed" | "observed" | "waited";
  text: string;
};

/** One host's view of a datastore. */
export type Mount = {
  host: string;
  host_id: string;
  path: string;
  state: "missing" | "ready" | "slow" | "unknown" | "unreachable";
  detail: string;
  stale: boolean;
  age_s: number;
};

export type NamedHost = {
  id: string;
  name: string;
};

export type NamedVm = {
  id: string;
  name: string;
};

/** What the other end of a cable says of itself, by LLDP. */
export type Neighbour = {
  system: string;
  port: string;
};

/** `key` is what a NIC's `network` holds: `management`, or else the network's id. */
export type Network = {
  name: string;
  bridge: string;
  ready: boolean;
  key: string;
  id: string | null;
  vlan: number | null;
  mtu: number;
  host_only: boolean;
  distributed: boolean;
};

export type NetworkCheck = {
  name: "controller" | "dns" | "gateway" | "link" | "time";
  outcome: "failed" | "passed" | "skipped";
  detail: string;
};

export type NetworkChecks = {
  checks: NetworkCheck[];
};

export type NetworkChoice = {
  source: string;
  network: string;
};

/** `proven` only if frames of the full MTU went between every two members that took part. */
export type NetworkHealth = {
  network_id: string;
  name: string;
  vlan: number | null;
  mtu: number;
  proven: boolean;
  summary: string;
  faults: Crossing[];
};

export type NetworkState = {
  id: string;
  name: string;
  switch_id: string | null;
  vlan: number | null;
  owner: "controller" | "host";
  bridge: string;
  mtu: number;
  problems: string[];
};

/** `management` is the management adapter, which only the console changes. */
export type Networking = {
  revision: number;
  nics: NicState[];
  switches: SwitchState[];
  networks: NetworkState[];
  adapters: AdapterState[];
  management: null | ObservedManagement;
  pending: null | PendingNetworking;
};

/** A blank disk, by default on the bus of the first. */
export type NewDisk = {
  size_mib: number;
  bus?: "lsisas" | "pvscsi" | "sata" | "scsi" | "virtio" | null;
};

/** The preset decides what is left out. Without `nics` there is one. */
export type NewHardware = {
  cores_per_socket?: number | null;
  threads_per_core?: number | null;
  cpu_model?: string | null;
  pinned_cpus?: number[] | null;
  boot_order?: ("cdrom" | "disk" | "network")[] | null;
  iso_id?: string | null;
  add_disks?: NewDisk[];
  pci_devices?: string[] | null;
  preset?: "linux" | "windows";
  firmware?: "bios" | "uefi" | null;
  secure_boot?: boolean | null;
  tpm?: boolean | null;
  disk_bus?: "lsisas" | "pvscsi" | "sata" | "scsi" | "virtio" | null;
  nics?: NewNic[] | null;
};

/** `invitation` is shown this once. Whoever has it can join. */
export type NewInvitation = {
  id: string;
  address: string;
  consent: Consent;
  made_by: string;
  expires_at: string;
  invitation: string;
  fingerprint: string;
  warnings: string[];
};

/** `network` is the name or the id of one of the host's networks. */
export type NewNic = {
  network?: string;
  model?: "e1000" | "e1000e" | "virtio" | "vmxnet3" | null;
  mac?: string | null;
};

/** `qr_image` is `uri` as a QR code, in a `data:` URL. */
export type NewSecondFactor = {
  secret: string;
  uri: string;
  qr_image: string;
};

/** The only time that the secret is shown. */
export type NewToken = {
  id: string;
  name: string;
  read_only: boolean;
  created_at: string;
  capabilities: string[] | null;
  cluster_id: string | null;
  folder: string;
  expires_at: string | null;
  secret: string;
};

export type NfsExport = {
  server: string;
  export: string;
  version?: "3" | "4.1";
};

/** An `unfiltered` NIC has a filter that is not in force until its VM next starts. */
export type Nic = {
  mac: string;
  network: string;
  model: string;
  unfiltered: boolean;
};

/** The first rule that matches decides, and else `inbound` or `outbound`. Replies pass. `pin_mac` drops what the guest sends from another MAC address, and `addresses`, if there are any, what it sends from another IP address. */
export type NicFilter = {
  mac: string;
  rule_set_ids?: string[];
  inbound?: "allow" | "drop";
  outbound?: "allow" | "drop";
  pin_mac?: boolean;
  addresses?: string[];
};

export type NicNetwork = {
  mac: string;
  network: string;
};

/** `active` is known only in a bond: whether it carries traffic now. */
export type NicState = {
  mac: string;
  name: string;
  link: "no-carrier" | "off" | "up";
  speed_mbit: number | null;
  mtu: number;
  neighbour: null | Neighbour;
  switch_id: string | null;
  active: boolean | null;
};

/** A host's `id` is its host id, and a controller's is its estate's. */
export type Node = {
  id: string;
  name: string;
  kind: "controller" | "host";
  address: string;
  fingerprint: string;
  next_fingerprint: string | null;
};

/** `state` is `unknown` until the host has answered, and whenever it does not. */
export type NodeDoor = {
  id: string;
  host: string;
  name: string;
  address: string;
  state: "closing" | "open" | "unknown";
  admits: number;
  valid_until: string | null;
  problem: string;
};

export type ObservedAddress = {
  address: string;
  static: boolean;
};

/** Link-local addresses are left out. */
export type ObservedManagement = {
  nic: null | HardwareNic;
  vlan: number | null;
  addresses: ObservedAddress[];
  gateways: string[];
  dns: string[];
  ntp: string[];
};

/** Another estate's front door. It has an `address` once this one has agreed to stand in. */
export type OfferedDoor = {
  id: string;
  estate: string;
  name: string;
  state: "offered" | "preparing" | "ready" | "standing-in";
  timing: FrontDoorTiming;
  address: string | null;
  probes: null | OwnerProbes;
  pointing: null | Pointing;
  valid_until: string | null;
  problem: string;
};

/** Folders of VMs that are on no known host, and disks that no known VM has. `unsure_of` names the hosts that use the datastore, and whose reports are old. */
export type Orphans = {
  vms: StoredVm[];
  disks: StoredDisk[];
  unsure_of: string[];
};

/** `address` is what invitations carry: the `advertised` one, or else the controller's own. */
export type OwnEstate = {
  id: string;
  name: string;
  address: string;
  advertised: string;
};

/** `for_s` is how long either has answered, or both have failed. */
export type OwnerProbes = {
  direct: boolean;
  through_hosts: boolean;
  for_s: number;
};

/** `path` is the OVA, the descriptor or the disk: on the datastore, or else among `files`. The bytes of `files` are sent afterwards, one after another in one body. `format` is a bare disk's, where its name's ending does not say. */
export type PackageSource = {
  path: string;
  datastore_id?: string | null;
  files?: SentFile[];
  format?: "qcow2" | "raw" | "vhdx" | "vmdk" | null;
  configuration?: string | null;
};

/** `ids` are the vendor's and the device's, as in 8086:10d3. A bridge stays with the host. */
export type PciDevice = {
  address: string;
  ids: string;
  kind: string;
  name: string;
  driver: string;
  bridge: boolean;
};

/** A `silent` peer has not answered for at least `silent_s`, and `detail` says why. */
export type PeerView = {
  host_id: string;
  name: string;
  state: "alive" | "silent" | "unknown";
  silent_s: number;
  detail: string;
};

export type PendingNetworking = {
  id: string;
  remaining_s: number;
};

export type People = {
  items: Person[];
  total: number;
};

export type Person = {
  id: string;
  name: string;
  source: "ldap" | "local" | "oidc";
  disabled: boolean;
  groups: string[];
};

/** Up to 4 MiB of a file. */
export type Piece = {
  content: string;
};

/** One with no `file` is blank. */
export type PlannedDisk = {
  capacity_bytes: number | null;
  file: string | null;
  bus: "lsisas" | "pvscsi" | "sata" | "scsi" | "virtio";
};

/** One with no `mac` gets a new one. */
export type PlannedNic = {
  source_network: string;
  network: string;
  model: "e1000" | "e1000e" | "virtio" | "vmxnet3";
  mac: string | null;
};

/** `lost` is what cannot be carried over. No secret property shows its value. */
export type PlannedVm = {
  source: string;
  name: string;
  vcpus: number;
  cores_per_socket: number;
  threads_per_core: number;
  memory_mib: number;
  firmware: "bios" | "uefi";
  secure_boot: boolean;
  tpm: boolean;
  windows: boolean;
  disks: PlannedDisk[];
  nics: PlannedNic[];
  disc: string | null;
  properties: SourceProperty[];
  lost: string[];
};

/** `networks` holds the key that each NIC's network had where the backup was made. */
export type PointContents = {
  vm_id: string;
  vm_name: string;
  vcpus: number;
  memory_mib: number;
  firmware: "bios" | "uefi";
  tpm: boolean;
  disk_bytes: number[];
  networks: string[];
};

/** What the zone's provider last answered. `holder` names the estate whose claim lives. */
export type Pointing = {
  addresses: string[];
  holder: string | null;
};

/** A network for VMs and adapters. With no switch it is host-only. */
export type PortGroup = {
  id: string;
  name: string;
  switch_id?: string | null;
  vlan?: number | null;
};

/** An RFC 9457 problem document, with Moorage's stable `code`. */
export type Problem = {
  type: string;
  title: string;
  status: number;
  detail: string;
  code: string;
};

/** With no `vm`, it is for each VM that has the property. */
export type PropertyChoice = {
  key: string;
  value: string;
  vm?: string | null;
};

/** `label` is the name on the sign-in page's button. `openid` is added to `scopes`. */
export type Provider = {
  label: string;
  issuer: string;
  authorities?: string;
  client_id: string;
  scopes?: string;
  name_claim?: string;
  groups_claim?: string;
};

/** Where to send the browser. */
export type ProviderPage = {
  url: string;
};

/** `about` is the silent peer, or else the host that has lost the quorum. */
export type QuorumAlarm = {
  kind: "quorum.lost" | "quorum.peer";
  severity: "critical" | "warning";
  about: string;
  message: string;
};

/** `hosts_behind` have not been seen to hold its present credentials. */
export type ReachHolder = {
  id: string;
  name: string;
  minted_at: string;
  renews_at: string;
  last_used_at: string | null;
  shared: string[];
  hosts_behind: string[];
};

/** `hosts_to_drop` may still hold credentials that were withdrawn while they were away. */
export type ReachReport = {
  holders: ReachHolder[];
  held: HeldReach[];
  hosts_to_drop: string[];
};

/** `ready` while no check fails. A dead host's VMs are free after `takeover_s` at the least. */
export type Readiness = {
  ready: boolean;
  takeover_s: number;
  checks: ReadinessCheck[];
};

export type ReadinessCheck = {
  name:
    | "controller"
    | "datastore"
    | "heartbeats"
    | "locking"
    | "members"
    | "room"
    | "takeover"
    | "watchdogs";
  title: string;
  outcome: "fail" | "pass" | "warn";
  detail: string;
};

/** One host of the cluster, read just now. `detail` says why one is `unread`. `drift` are differences from the declaration. `problems` are faults such as a dead link. */
export type Realized = {
  host_id: string;
  host: string;
  state: "drifted" | "in-step" | "not-attached" | "unread";
  detail: string;
  drift: string[];
  problems: string[];
  uplinks: NicState[];
  network_ids: string[];
  adapters: AdapterState[];
};

export type Recommendation = {
  vm_id: string;
  vm: string;
  source_id: string;
  source: string;
  destination_id: string;
  destination: string;
  cause: "cpu" | "memory" | "rule";
  reason: string;
};

/** The only time that they are shown. Each works once. */
export type RecoveryCodes = {
  codes: string[];
};

/** Why a host cannot take a waiting VM. */
export type Refusal = {
  host_id: string;
  host: string;
  reasons: string[];
};

/** The entry `id` is unreachable, and the successor has since been paired with its hardware. `vms_left` counts the entry's VMs that no other host reports. */
export type Reinstall = {
  id: string;
  name: string;
  successor_id: string;
  successor: string;
  successor_address: string;
  hardware_ids: string[];
  vms_left: number;
};

export type Reinstalls = {
  items: Reinstall[];
};

/** It is off while there is no `url`. `problem` is why the last check failed. `releases` are from the last feed that was accepted, and newer than some machine of their role. */
export type ReleaseFeed = {
  url: string | null;
  checked_at: string | null;
  problem: string | null;
  issued_at: string | null;
  releases: FeedRelease[];
};

/** The label of a disk that its host does not remember, as after a reinstall. */
export type Remains = {
  pool_id: string;
  id: string;
};

export type Repositories = {
  items: Repository[];
  total: number;
};

/** Its points are those that it held at `scanned_at`, with what this estate has done since. `problem` is why it was last not read or pruned, and `damage` why its last check failed. */
export type Repository = {
  id: string;
  name: string;
  revision: number;
  is_default: boolean;
  datastore_id: string | null;
  location: string;
  point_count: number;
  scanned_at: string | null;
  checked_at: string | null;
  problem: string;
  damage: string;
};

/** `password` is the key, as restic takes it. Nothing can be restored without it. */
export type RepositoryKey = {
  repository: Repository;
  password: string;
};

/** `site` names the site, if the lost hosts are one. */
export type ReserveGap = {
  lost: NamedHost[];
  stranded: WouldStayDown[];
  site: string | null;
};

/** A VM's latest, of the point that was taken at `taken_at`. */
export type RestoreTest = {
  at: string;
  taken_at: string;
  booted: boolean;
  detail: string;
  has_screenshot: boolean;
};

/** Good for one upload that begins within a minute. */
export type RestoreTicket = {
  token: string;
};

/** The controller now restarts, with the certificate that has this `fingerprint`. */
export type Restored = {
  made_at: string;
  version: string;
  hosts: number;
  fingerprint: string;
};

/** Keeps the `last` points, and the newest of each of so many days, weeks, months and years. */
export type Retention = {
  last?: number;
  daily?: number;
  weekly?: number;
  monthly?: number;
  yearly?: number;
};

/** The names of the datastores on which the host's VMs were freed. */
export type Retired = {
  datastores: string[];
};

/** The zone's primary server, and the TSIG key that may update it. */
export type Rfc2136 = {
  server: string;
  port?: number;
  key_name: string;
  algorithm?: "hmac-sha256" | "hmac-sha384" | "hmac-sha512";
};

/** `ahead` names the hosts that an update which stopped has left on the new version. */
export type Rollout = {
  task: Task;
  hosts: RolloutHost[];
  ahead: string[];
};

/** It can start if there are no `reasons` against it. `hosts` are in the order of their turns. `version` is the one that an update installs, or that a rollback leaves. */
export type RolloutCheck = {
  version: string | null;
  hosts: RolloutHost[];
  reasons: string[];
  warnings: string[];
};

/** `detail` says what it waits for, or why it failed. */
export type RolloutHost = {
  host_id: string;
  host: string;
  from_version: string;
  to_version: string;
  phase:
    | "cancelled"
    | "checking"
    | "done"
    | "evacuating"
    | "failed"
    | "rebooting"
    | "returning"
    | "staging"
    | "waiting";
  detail: string;
};

/** `in` is towards the VM. `ports` are the destination's, such as `80,443,8000-8099`. `peers` are the other side's addresses or networks. With none, it is anyone. */
export type Rule = {
  direction: "in" | "out";
  action: "allow" | "drop";
  protocol?: "any" | "icmp" | "tcp" | "udp";
  ports?: string;
  peers?: string[];
  comment?: string;
};

export type RuleSet = {
  id: string;
  name: string;
  revision: number;
  rules: Rule[];
};

export type RuleSetCopy = {
  id: string;
  name: string;
  revision: number;
};

/** `behind` names the VMs whose copy is older. */
export type RuleSetUse = {
  id: string;
  name: string;
  revision: number;
  rules: Rule[];
  vm_count: number;
  behind: string[];
};

/** With a task for each host that has a VM with an older copy. */
export type RuleSetWork = {
  rule_set: RuleSet;
  tasks: Task[];
};

export type RuleSets = {
  items: RuleSetUse[];
  total: number;
};

/** `ca_pem` is for a server whose certificate no public authority has signed. */
export type S3Bucket = {
  endpoint: string;
  bucket: string;
  prefix?: string;
  region?: string;
  access_key: string;
  secret_key: string;
  ca_pem?: string;
};

/** Averages over the interval that ended `at`, in Unix time. Rates are in bytes a second. A VM's `memory_mib` is what it takes of its host's, and 100 percent is all of its vCPUs. */
export type Sample = {
  at: number;
  cpu_percent: number;
  memory_mib: number;
  disk_read: number;
  disk_write: number;
  network_in: number;
  network_out: number;
};

/** Oldest first. Where nothing was measured, there is no sample. `now` is the host's time. */
export type Samples = {
  now: number;
  interval_s: number;
  span_s: number;
  samples: Sample[];
};

/** The fleet, a cluster, or the VMs in a folder and its subfolders. With both, those in both. */
export type Scope = {
  cluster_id?: string | null;
  folder?: string;
};

/** It is not `offered` to a user who signs in at a provider. */
export type SecondFactor = {
  offered: boolean;
  enabled: boolean;
  recovery_codes_left: number;
};

/** A copy of the .ovf or .vmx file in an upload, which may be compressed with gzip. */
export type SentDescriptor = {
  name: string;
  data: string;
};

/** `name` is relative to the folder of the package's main file. */
export type SentFile = {
  name: string;
  size_bytes: number;
};

/** `pem` is the whole chain, and `issuers` names those above the first, nearest first. A `built_in` one is self-signed by Moorage. */
export type ServedCertificate = {
  fingerprint: string;
  subject: string;
  issuers: string[];
  names: string[];
  key: string;
  valid_from: string;
  valid_until: string;
  built_in: boolean;
  pem: string;
};

/** A browser sends `csrf_token` in the `X-CSRF-Token` header of every change. `scopes` says where each of the `capabilities` is held, unless that is the whole fleet. `needs_fleet` are the operations for which that is not enough. With `standing_in_for`, the user is that estate's, and so are the scopes. */
export type Session = {
  username: string;
  role: "controller" | "host";
  capabilities: string[];
  csrf_token: string | null;
  version: string;
  scopes: Record<string, Scope[]>;
  needs_fleet: string[];
  standing_in_for: string;
};

export type SignInSettings = {
  directory: null | Directory;
  provider: null | Provider;
};

/** It ends at the first step that fails. It creates no user and no session. */
export type SignInTrial = {
  passed: boolean;
  steps: TrialStep[];
};

/** With an `id`, the site keeps it. */
export type SiteChoice = {
  name: string;
  host_ids?: string[];
  id?: string | null;
};

export type SiteHost = {
  host_id: string;
  host: string;
  answers: boolean;
};

export type SiteView = {
  id: string;
  name: string;
  role: "data" | "witness";
  state: "cut-off" | "down" | "maintenance" | "partial" | "unknown" | "up";
  hosts: SiteHost[];
  running_vms: number;
};

/** What the drive says of itself. `detail` says why it is `failing` or `unknown`. */
export type Smart = {
  health: "failing" | "good" | "unknown";
  detail: string;
  temperature_c: number | null;
  wear_percent: number | null;
  power_on_hours: number | null;
  media_errors: number | null;
};

/** `taken_at` is Unix time. `quiesced` says that the guest's file systems were frozen. */
export type Snapshot = {
  id: string;
  name: string;
  description: string;
  parent_id: string | null;
  taken_at: number;
  memory: boolean;
  quiesced: boolean;
  disks: string[];
};

/** `key` is the whole one, by which a guest finds it in its OVF environment. */
export type SourceProperty = {
  key: string;
  label: string;
  description: string;
  type: string;
  qualifiers: string;
  value: string;
  configurable: boolean;
  secret: boolean;
};

export type Space = {
  capacity_mib: number;
  free_mib: number;
};

/** `missing` names the hosts that have no address in the subnet. */
export type StorageNetwork = {
  subnet: string;
  name: string;
  purpose: "management" | "storage";
  missing: string[];
};

export type StoredBackup = {
  name: string;
  datastore_id: string;
  datastore: string;
  size_bytes: number;
  modified_at: number;
};

/** Newest first. */
export type StoredBackups = {
  items: StoredBackup[];
};

/** `path` is inside the datastore. */
export type StoredDisk = {
  path: string;
  used_bytes: number;
  modified_at: number;
};

/** `label` names the VM or image of a folder. `used_bytes` leaves out a thin file's holes. */
export type StoredFile = {
  name: string;
  kind: "file" | "folder" | "other";
  label: string;
  size_bytes: number;
  used_bytes: number;
  modified_at: number;
};

export type StoredFiles = {
  items: StoredFile[];
  total: number;
};

/** A VM's folder. `host_id` is the host that has it registered, by the folder's own record. `problem` says why that record cannot be read, and so the VM not be registered. */
export type StoredVm = {
  id: string;
  name: string;
  host_id: string | null;
  problem: string;
  disks: StoredDisk[];
};

export type StretchCheck = {
  name: string;
  title: string;
  outcome: "fail" | "pass" | "warn";
  detail: string;
};

/** For enabling, or if it is enabled for disabling. */
export type StretchReadiness = {
  ready: boolean;
  checks: StretchCheck[];
  latencies: Latency[];
};

/** A gzipped tar of logs and state, with no key, token or password. */
export type SupportBundle = {
  file_name: string;
  content: string;
};

/** Each slot holds a NIC's permanent address, or nothing. Two or more slots make a bond. The first slot of the management switch is the NIC that was chosen at the console. */
export type Switch = {
  id: string;
  name: string;
  uplinks: string[];
  bond?: "active-backup" | "lacp";
  mtu?: number;
};

/** `left_out` has a sentence for each member that could not take part. */
export type SwitchHealth = {
  hosts: string[];
  left_out: string[];
  networks: NetworkHealth[];
};

export type SwitchMember = {
  host_id: string;
  host: string;
  uplinks: string[];
  adapters: MemberAdapter[];
};

/** `problems` are sentences on where the kernel differs from this, or a link is down. */
export type SwitchState = {
  id: string;
  name: string;
  uplinks: string[];
  bond: "active-backup" | "lacp";
  mtu: number;
  owner: "controller" | "host";
  problems: string[];
};

export type SwitchView = {
  switch: DistributedSwitch;
  hosts: Realized[];
};

/** The declaration after a change, and the task that takes it to each host. */
export type SwitchWork = {
  switch: DistributedSwitch;
  tasks: Task[];
};

/** One use of a host's arm switch, `at` a Unix time. `refusal` is empty if it took effect. */
export type Switching = {
  at: number;
  mode: "armed" | "shadow";
  actor: string;
  refusal: string;
};

export type SystemUnit = {
  name: string;
  description: string;
  state: string;
  detail: string;
};

export type SystemUnits = {
  units: SystemUnit[];
};

/** Of the records of one kind that both estates have, `merged` are equal and `differ` not. */
export type Tally = {
  kind: string;
  ours: number;
  theirs: number;
  merged: number;
  differ: number;
};

/** Another estate's VM has a `far_id`, `ESTATE_ID/VM_ID`, and an `id` that is made of that. */
export type Target = {
  kind: "cluster" | "controller" | "datastore" | "host" | "switch" | "vm";
  id: string | null;
  name: string;
  far_id: string;
};

/** Work by an operator, or something that the controller did or noticed (actor `system`). One that succeeded can have a `warning`, of what went wrong all the same. */
export type Task = {
  id: string;
  kind: string;
  title: string;
  target: Target;
  actor: string;
  state: "cancelled" | "failed" | "queued" | "running" | "succeeded" | "undoing";
  percent: number;
  message: string;
  error: null | Problem;
  cancellable: boolean;
  created_at: string;
  finished_at: string | null;
  warning: string;
};

export type Tasks = {
  items: Task[];
  total: number;
};

/** It works once. The console ends when the session or token that asked for it does. */
export type Ticket = {
  ticket: string;
  expires_in_s: number;
};

/** At each of the `times`, on each of the `days`, or with none, every day. */
export type Timetable = {
  times: string[];
  days?: ("fri" | "mon" | "sat" | "sun" | "thu" | "tue" | "wed")[];
  time_zone?: string;
};

/** `landing_s` bounds how long a write that has reached the file server can wait inside it. */
export type Timing = {
  renew_s: number;
  give_up_s: number;
  watchdog_s: number;
  landing_s: number;
  takeover_s: number;
};

export type Token = {
  id: string;
  name: string;
  read_only: boolean;
  created_at: string;
  capabilities: string[] | null;
  cluster_id: string | null;
  folder: string;
  expires_at: string | null;
};

export type Tokens = {
  items: Token[];
  total: number;
};

export type TrialStep = {
  name: string;
  passed: boolean;
  detail: string;
};

/** `digest` is that of the plan in force. A `fault` is kept until a plan is next sent. `heard` counts the peers that shook hands lately. `draining` counts the connections on the node's second address. */
export type TunnelStatus = {
  public_key: string;
  digest: string;
  driver: "kernel" | "wireguard-go" | null;
  peers: number;
  heard: number;
  draining: number;
  fault: string;
};

/** A release that did not pass its trial. */
export type UpdateFailure = {
  version: string;
  reason: string;
};

/** `unsupported` says why this machine cannot be updated; it is absent when it can. `version` runs now, and is `on_trial` until it has passed its health check. `staged_version` is written and waits to be activated. `next_version` has been activated or rolled back to, and takes over at the reboot. `previous_version` can be rolled back to; with `rollback_restores_database`, that loses what the controller stored since the update. `last_failure` is forgotten at the next activation. `job` is the update job that is running. */
export type UpdateStatus = {
  version: string;
  boot_id: string;
  unsupported: string | null;
  on_trial: boolean;
  staged_version: string | null;
  next_version: string | null;
  previous_version: string | null;
  rollback_restores_database: boolean;
  last_failure: null | UpdateFailure;
  job: null | Job;
  secure_boot: boolean;
  state_encrypted: boolean;
  trusted_key_ids: string[];
};

/** One that has not ended. It can go on from `received_bytes`. */
export type Upload = {
  id: string;
  name: string;
  format: "iso" | "qcow2" | "raw";
  size_bytes: number;
  received_bytes: number;
};

/** Records that differ stay apart, each with its owner. `differences` are of the first 100. */
export type Verdict = {
  outcome: "differs" | "merged" | "unread";
  summary: string;
  tallies: Tally[];
  differences: Difference[];
};

/** While `stale`, this is what its host reported `age_s` seconds ago. `backed_up_at` is when its newest restore point was taken. */
export type Vm = {
  vcpus: number;
  memory_mib: number;
  disks: Disk[];
  nics: Nic[];
  preset: "linux" | "windows";
  cores_per_socket: number;
  threads_per_core: number;
  cpu_model: string;
  pinned_cpus: number[];
  firmware: "bios" | "uefi";
  secure_boot: boolean;
  tpm: boolean;
  boot_order: ("cdrom" | "disk" | "network")[];
  disc: null | Disc;
  cloud_init: boolean;
  detached_disks: Disk[];
  pci_devices: string[];
  id: string;
  name: string;
  state:
    | "crashed"
    | "paused"
    | "running"
    | "sleeping"
    | "stopped"
    | "stopping"
    | "suspended"
    | "suspending"
    | "unknown";
  guest_agent: "absent" | "connected" | "disconnected";
  notes: string;
  tags: string[];
  autostart: boolean;
  start_order: number;
  start_delay_s: number;
  revision: number;
  template: boolean;
  pending: string[];
  next_start: null | Hardware;
  folder: string;
  fault: string;
  snapshots: Snapshot[];
  snapshot_id: string | null;
  filters: NicFilter[];
  rule_sets: RuleSetCopy[];
  protected: boolean;
  priority: "high" | "low" | "normal";
  host: string;
  host_id: string;
  cluster: string | null;
  cluster_id: string | null;
  stale: boolean;
  age_s: number;
  backed_up_at: string | null;
  backup_booted_at: string | null;
};

/** `jobs` are those that are on and select it. `failures` last until a backup succeeds. */
export type VmBackupStatus = {
  jobs: string[];
  next_run_at: string | null;
  failures: string[];
  test: null | RestoreTest;
};

/** `source` is the VM's id or name in the package, and may be left out if it is alone there. */
export type VmChoice = {
  source?: string | null;
  name?: string | null;
  vcpus?: number | null;
  memory_mib?: number | null;
  firmware?: "bios" | "uefi" | null;
  windows?: boolean | null;
  disk_bus?: "lsisas" | "pvscsi" | "sata" | "scsi" | "virtio" | null;
  nic_model?: "e1000" | "e1000e" | "virtio" | "vmxnet3" | null;
};

/** Whether the other site may use its disks, if its own is lost. Null if that is not known. */
export type VmCover = {
  vm_id: string;
  vm: string;
  site_id: string | null;
  preferred_site_id: string | null;
  protected: boolean;
  covered: boolean | null;
  reason: string;
};

/** One that is to `move` has a destination. The others have `reasons`, as whole sentences. One that is to `stay` does not run. One that is `blocked` keeps the host out of maintenance. */
export type VmFate = {
  vm_id: string;
  vm: string;
  state:
    | "crashed"
    | "paused"
    | "running"
    | "sleeping"
    | "stopped"
    | "stopping"
    | "suspended"
    | "suspending"
    | "unknown";
  memory_mib: number;
  fate: "blocked" | "move" | "shut_down" | "stay";
  destination_id: string | null;
  destination: string | null;
  reasons: string[];
};

/** A VM carries its own copy of each rule set, so that no host needs the controller for it. */
export type VmFirewall = {
  filters: NicFilter[];
  rule_sets: RuleSet[];
};

/** The VMs that match any of these, as each run begins. A folder includes those inside it. */
export type VmSelection = {
  all_vms?: boolean;
  vm_ids?: string[];
  folders?: string[];
  tags?: string[];
};

export type Vms = {
  items: Vm[];
  total: number;
};

export type WatchdogStatus = {
  kind: "absent" | "hardware" | "software";
  identity: string;
  armed: boolean;
  detail: string;
};

/** What to show before sign-in. `setup`: a controller with no account. `paired`: a host that leaves all to `controller`. `single_sign_on` labels the button that leads to an identity provider, if there is one. */
export type Welcome = {
  role: "controller" | "host";
  stage: "paired" | "setup" | "sign-in";
  controller: string | null;
  single_sign_on: string;
};

export type WouldRestart = {
  id: string;
  name: string;
  host: string;
  host_id: string;
  memory_mib: number;
  priority: "high" | "low" | "normal";
  target: string;
  target_id: string;
  warnings: string[];
};

/** `tied`: by local storage, a device, pinning or a rule. `reasons` are sentences. */
export type WouldStayDown = {
  id: string;
  name: string;
  host: string;
  host_id: string;
  memory_mib: number;
  priority: "high" | "low" | "normal";
  cause: "no-fit" | "tied" | "unprotected";
  reasons: string[];
};

/** It has one provider. `acme` certifies its doors, `propagation_s` after a proof is written. */
export type ZoneSettings = {
  name: string;
  rfc2136?: null | Rfc2136;
  cloudflare?: null | Cloudflare;
  acme: AcmeServer;
  propagation_s?: number;
};
