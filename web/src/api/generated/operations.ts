// Generated from the OpenAPI document by `npm run types`. Do not edit.

import type * as records from "./records";

export interface Operations {
  /** Answer at once, without asking any other service */
  health: {
    request: Record<string, never>;
    reply: records.Health;
  };
  /** Read what to show before sign-in */
  get_welcome: {
    request: Record<string, never>;
    reply: records.Welcome;
  };
  /** Create a new controller's admin account, and sign a browser in */
  set_up: {
    request: {
      appliance_password: string;
      new_password: string;
    };
    reply: records.Session;
  };
  /** Sign a browser in */
  sign_in: {
    request: {
      username: string;
      password: string;
      code?: string | null;
    };
    reply: records.Session;
  };
  /** Read who is calling */
  get_session: {
    request: Record<string, never>;
    reply: records.Session;
  };
  /** End the calling session, or revoke the calling token */
  sign_out: {
    request: Record<string, never>;
    reply: records.Done;
  };
  /** Change the password, and end the account's other sessions */
  change_password: {
    request: {
      password: string;
      new_password: string;
    };
    reply: records.Done;
  };
  /** Trade a password for an API token */
  exchange_password: {
    request: {
      username: string;
      password: string;
      code?: string | null;
      name: string;
    };
    reply: records.NewToken;
  };
  /** Create an API token */
  create_token: {
    request: {
      cluster_id?: string | null;
      folder?: string;
      name: string;
      read_only?: boolean;
      capabilities?: string[] | null;
      expires_in_s?: number | null;
    };
    reply: records.NewToken;
  };
  /** List API tokens */
  list_tokens: {
    request: {
      offset?: number;
      limit?: number;
      name?: string | null;
    };
    reply: records.Tokens;
  };
  /** Revoke an API token */
  revoke_token: {
    request: {
      id: string;
    };
    reply: records.Done;
  };
  /** List hosts */
  list_hosts: {
    request: {
      offset?: number;
      limit?: number;
      name?: string | null;
      search?: string | null;
      cluster_id?: string | null;
    };
    reply: records.Hosts;
  };
  /** Pair a host, or pair it again, and adopt its VMs */
  pair_host: {
    request: {
      address: string;
      fingerprint: string;
      password: string;
      cluster_id?: string | null;
      take_over?: boolean;
    };
    reply: records.Host;
  };
  /** Read a host */
  get_host: {
    request: {
      id: string;
    };
    reply: records.Host;
  };
  /** Unpair a host; its VMs keep running */
  unpair_host: {
    request: {
      idempotency_key?: string | null;
      id: string;
      force?: boolean;
    };
    reply: records.Task;
  };
  /** Fetch the fingerprint to compare before pairing */
  probe_host: {
    request: {
      address: string;
    };
    reply: records.HostCertificate;
  };
  /** Put a host in a cluster, or in none */
  move_host: {
    request: {
      id: string;
      cluster_id: string | null;
      revision: number;
    };
    reply: records.Host;
  };
  /** List a host's systemd units */
  list_host_units: {
    request: {
      id: string;
    };
    reply: records.SystemUnits;
  };
  /** Read a host's journal */
  read_host_logs: {
    request: {
      unit?: string | null;
      priority?: "alert" | "crit" | "debug" | "emerg" | "err" | "info" | "notice" | "warning";
      search?: string | null;
      lines?: number;
      id: string;
    };
    reply: records.Logs;
  };
  /** Look at a host's system bus, without calling a method */
  inspect_host_bus: {
    request: {
      verb: "get-property" | "introspect" | "list" | "tree";
      service?: string | null;
      path?: string | null;
      interface?: string | null;
      property?: string | null;
      id: string;
    };
    reply: records.BusText;
  };
  /** Check a host's link, gateway, DNS, time and way to the controller */
  check_host_network: {
    request: {
      id: string;
    };
    reply: records.NetworkChecks;
  };
  /** Collect a host's logs and state, without secrets */
  make_host_bundle: {
    request: {
      id: string;
    };
    reply: records.SupportBundle;
  };
  /** Read the controller's journal */
  read_controller_logs: {
    request: {
      unit?: string | null;
      priority?: "alert" | "crit" | "debug" | "emerg" | "err" | "info" | "notice" | "warning";
      search?: string | null;
      lines?: number;
    };
    reply: records.Logs;
  };
  /** Collect the controller's logs and state, without secrets */
  make_controller_bundle: {
    request: Record<string, never>;
    reply: records.SupportBundle;
  };
  /** Read which releases a host runs, has staged and can roll back to */
  get_host_update: {
    request: {
      id: string;
    };
    reply: records.UpdateStatus;
  };
  /** Upload a signed ISO, which a host verifies and stages */
  upload_host_update: {
    request: {
      idempotency_key?: string | null;
      size_bytes: number;
      id: string;
    };
    reply: records.Task;
  };
  /** Forget a host's staged release */
  discard_host_update: {
    request: {
      id: string;
    };
    reply: records.Done;
  };
  /** Reboot a host into the staged release, and wait for its trial */
  activate_host_update: {
    request: {
      id: string;
      idempotency_key?: string | null;
      version?: string | null;
      stop_vms?: boolean;
    };
    reply: records.Task;
  };
  /** Reboot a host into the previous release */
  roll_back_host: {
    request: {
      id: string;
      idempotency_key?: string | null;
      version?: string | null;
      stop_vms?: boolean;
    };
    reply: records.Task;
  };
  /** Read which releases the controller runs, has staged and can roll back to */
  get_controller_update: {
    request: Record<string, never>;
    reply: records.UpdateStatus;
  };
  /** Upload a signed ISO, which the controller verifies and stages */
  upload_controller_update: {
    request: {
      idempotency_key?: string | null;
      size_bytes: number;
    };
    reply: records.Task;
  };
  /** Forget the controller's staged release */
  discard_controller_update: {
    request: Record<string, never>;
    reply: records.Done;
  };
  /** Reboot the controller into the staged release, and wait for its trial */
  activate_controller_update: {
    request: {
      idempotency_key?: string | null;
      version?: string | null;
    };
    reply: records.Task;
  };
  /** Reboot the controller into the previous release */
  roll_back_controller: {
    request: {
      idempotency_key?: string | null;
      version?: string | null;
    };
    reply: records.Task;
  };
  /** List a host's local users */
  list_host_users: {
    request: {
      id: string;
    };
    reply: records.LocalUsers;
  };
  /** Add a local user to a host */
  add_host_user: {
    request: {
      id: string;
      name: string;
      password: string;
    };
    reply: records.LocalUser;
  };
  /** Set a local user's password */
  set_host_user_password: {
    request: {
      id: string;
      name: string;
      password: string;
    };
    reply: records.LocalUser;
  };
  /** Remove a local user other than admin */
  remove_host_user: {
    request: {
      name: string;
      id: string;
    };
    reply: records.Done;
  };
  /** List clusters */
  list_clusters: {
    request: {
      offset?: number;
      limit?: number;
      name?: string | null;
    };
    reply: records.Clusters;
  };
  /** Create a cluster */
  create_cluster: {
    request: {
      name: string;
    };
    reply: records.Cluster;
  };
  /** Read a cluster */
  get_cluster: {
    request: {
      id: string;
    };
    reply: records.Cluster;
  };
  /** Rename a cluster */
  rename_cluster: {
    request: {
      id: string;
      name: string;
      revision: number;
    };
    reply: records.Cluster;
  };
  /** Delete an empty cluster */
  delete_cluster: {
    request: {
      id: string;
    };
    reply: records.Done;
  };
  /** Read a host's use of CPU, memory, disks and network over time */
  get_host_samples: {
    request: {
      span?: "day" | "hour";
      id: string;
    };
    reply: records.Samples;
  };
  /** List a host's PCI devices by IOMMU group */
  list_host_pci: {
    request: {
      id: string;
    };
    reply: records.IommuGroups;
  };
  /** Total a cluster's capacity, counting a shared datastore once */
  get_capacity: {
    request: {
      id: string;
    };
    reply: records.Capacity;
  };
  /** List what needs attention now */
  list_alarms: {
    request: {
      offset?: number;
      limit?: number;
    };
    reply: records.Alarms;
  };
  /** List tasks, newest first */
  list_tasks: {
    request: {
      offset?: number;
      limit?: number;
      target_id?: string | null;
      active?: boolean;
    };
    reply: records.Tasks;
  };
  /** Read a task */
  get_task: {
    request: {
      id: string;
      wait_s?: number;
    };
    reply: records.Task;
  };
  /** Ask a task to stop and undo its work */
  cancel_task: {
    request: {
      id: string;
    };
    reply: records.Task;
  };
  /** Follow tasks and inventory changes */
  watch_events: {
    request: Record<string, never>;
    reply: records.Event;
  };
  /** List VMs */
  list_vms: {
    request: {
      offset?: number;
      limit?: number;
      name?: string | null;
      search?: string | null;
      cluster_id?: string | null;
      tag?: string | null;
      folder?: string | null;
      template?: boolean | null;
      host_id?: string | null;
      datastore_id?: string | null;
      state?:
        | "crashed"
        | "paused"
        | "running"
        | "sleeping"
        | "stopped"
        | "stopping"
        | "suspended"
        | "suspending"
        | "unknown"
        | null;
      sort?: "host" | "memory_mib" | "name" | "state" | "vcpus";
      descending?: boolean;
    };
    reply: records.Vms;
  };
  /** Create a VM */
  create_vm: {
    request: {
      idempotency_key?: string | null;
      name: string;
      host_id?: string | null;
      datastore_id?: string | null;
      image_id?: string | null;
      vcpus?: number;
      memory_mib?: number;
      disk_mib?: number | null;
      start?: boolean;
      hardware?: records.NewHardware;
      cloud_init?: null | records.CloudInit;
      protected?: boolean;
      priority?: "high" | "low" | "normal";
      site_id?: string | null;
      folder?: string;
    };
    reply: records.Task;
  };
  /** Read a VM */
  get_vm: {
    request: {
      id: string;
    };
    reply: records.Vm;
  };
  /** Change a VM's settings or hardware */
  edit_vm: {
    request: {
      id: string;
      idempotency_key?: string | null;
      revision: number;
      name?: string | null;
      notes?: string | null;
      tags?: string[] | null;
      autostart?: boolean | null;
      start_order?: number | null;
      start_delay_s?: number | null;
      template?: boolean | null;
      folder?: string | null;
      hardware?: null | records.HardwareChange;
      protected?: boolean | null;
      priority?: "high" | "low" | "normal" | null;
    };
    reply: records.Task;
  };
  /** Delete a VM and its own disks */
  delete_vm: {
    request: {
      idempotency_key?: string | null;
      id: string;
      force?: boolean;
    };
    reply: records.Task;
  };
  /** Copy a stopped VM or a template, and give the copy a new identity */
  clone_vm: {
    request: {
      id: string;
      idempotency_key?: string | null;
      name: string;
      datastore_id?: string | null;
      cloud_init?: null | records.CloudInit;
      start?: boolean;
    };
    reply: records.Task;
  };
  /** Start a VM */
  start_vm: {
    request: {
      id: string;
      idempotency_key?: string | null;
    };
    reply: records.Task;
  };
  /** Shut a VM down, or power it off */
  stop_vm: {
    request: {
      id: string;
      idempotency_key?: string | null;
      force?: boolean;
      timeout_s?: number;
    };
    reply: records.Task;
  };
  /** Shut a VM down, and start it again */
  reboot_vm: {
    request: {
      id: string;
      idempotency_key?: string | null;
      timeout_s?: number;
    };
    reply: records.Task;
  };
  /** Press a VM's reset button */
  reset_vm: {
    request: {
      id: string;
      idempotency_key?: string | null;
    };
    reply: records.Task;
  };
  /** Freeze a VM in its host's memory */
  pause_vm: {
    request: {
      id: string;
      idempotency_key?: string | null;
    };
    reply: records.Task;
  };
  /** Save a VM's memory to its datastore, and stop it */
  suspend_vm: {
    request: {
      id: string;
      idempotency_key?: string | null;
    };
    reply: records.Task;
  };
  /** Let a paused, suspended or sleeping VM go on */
  resume_vm: {
    request: {
      id: string;
      idempotency_key?: string | null;
    };
    reply: records.Task;
  };
  /** Ask the guest agent for the guest's system, addresses and file systems */
  get_guest: {
    request: {
      id: string;
    };
    reply: records.GuestInfo;
  };
  /** Run a program through the guest agent */
  run_in_guest: {
    request: {
      id: string;
      argv: string[];
      timeout_s?: number;
    };
    reply: records.GuestResult;
  };
  /** Open a VM's VNC console as a WebSocket */
  open_console: {
    request: {
      id: string;
    };
    reply: never;
  };
  /** Open a VM's serial port as a WebSocket, in place of whoever has it */
  open_serial: {
    request: {
      id: string;
    };
    reply: never;
  };
  /** Get a ticket that opens one console, once, within 30 seconds */
  create_ticket: {
    request: {
      id: string;
      kind?: "screen" | "serial";
    };
    reply: records.Ticket;
  };
  /** Open a ticket's console as a WebSocket */
  redeem_ticket: {
    request: {
      ticket: string;
    };
    reply: never;
  };
  /** Read up to 512 KiB of a file through the guest agent */
  read_guest_file: {
    request: {
      id: string;
      path: string;
      offset?: number;
    };
    reply: records.GuestFilePart;
  };
  /** Write up to 512 KiB of a file through the guest agent */
  write_guest_file: {
    request: {
      id: string;
      path: string;
      offset?: number;
      data: string;
    };
    reply: records.Done;
  };
  /** Read a VM's use of CPU, memory, disks and network over time */
  get_vm_samples: {
    request: {
      span?: "day" | "hour";
      id: string;
    };
    reply: records.Samples;
  };
  /** Take a snapshot of a VM */
  create_snapshot: {
    request: {
      id: string;
      idempotency_key?: string | null;
      name: string;
      description?: string;
      memory?: boolean;
      quiesce?: boolean | null;
    };
    reply: records.Task;
  };
  /** Take a VM back to a snapshot, and lose its present state */
  revert_snapshot: {
    request: {
      id: string;
      snapshot_id: string;
      idempotency_key?: string | null;
      memory?: boolean;
    };
    reply: records.Task;
  };
  /** Delete a snapshot */
  delete_snapshot: {
    request: {
      idempotency_key?: string | null;
      id: string;
      snapshot_id: string;
    };
    reply: records.Task;
  };
  /** Take a stopped VM off its host, and leave its files */
  unregister_vm: {
    request: {
      id: string;
      idempotency_key?: string | null;
    };
    reply: records.Task;
  };
  /** Put a VM that lies on a datastore on a host */
  register_vm: {
    request: {
      id: string;
      vm_id: string;
      idempotency_key?: string | null;
      host_id?: string | null;
      take_over?: boolean;
    };
    reply: records.Task;
  };
  /** List the folders that VMs are in, each before those inside it */
  list_folders: {
    request: {
      offset?: number;
      limit?: number;
    };
    reply: records.Folders;
  };
  /** On a standalone host, install a controller in a new VM from its ISO */
  deploy_controller: {
    request: {
      idempotency_key?: string | null;
      iso_id: string;
      admin_password: string;
      name?: string;
      hostname?: string;
      datastore_id?: string | null;
      vcpus?: number;
      memory_mib?: number;
      disk_mib?: number;
      address?: string | null;
      gateway?: string | null;
      dns?: string[];
    };
    reply: records.Task;
  };
  /** List datastores, with their images */
  list_datastores: {
    request: {
      offset?: number;
      limit?: number;
      name?: string | null;
      host_id?: string | null;
    };
    reply: records.Datastores;
  };
  /** Use a directory, an NFS export or a blank disk as a datastore on some hosts */
  add_datastore: {
    request: {
      idempotency_key?: string | null;
      name: string;
      kind: "hci" | "local" | "nfs" | "shared-directory";
      path?: string | null;
      nfs?: null | records.NfsExport;
      disk_id?: string | null;
      host_ids: string[];
    };
    reply: records.Task;
  };
  /** Read a datastore */
  get_datastore: {
    request: {
      id: string;
    };
    reply: records.Datastore;
  };
  /** Stop using a datastore, and leave its files */
  remove_datastore: {
    request: {
      idempotency_key?: string | null;
      id: string;
      host_id?: string | null;
    };
    reply: records.Task;
  };
  /** Rename a datastore */
  rename_datastore: {
    request: {
      id: string;
      name: string;
    };
    reply: records.Task;
  };
  /** Upload a disk image to create VMs from, or an ISO */
  upload_image: {
    request: {
      idempotency_key?: string | null;
      id: string;
      name: string;
      format: "iso" | "qcow2" | "raw";
      size_bytes: number;
      sha256?: string | null;
      upload_id?: string | null;
      offset?: number;
    };
    reply: records.Task;
  };
  /** Delete a disk image; VMs made from it are not affected */
  delete_image: {
    request: {
      idempotency_key?: string | null;
      id: string;
      image_id: string;
    };
    reply: records.Task;
  };
  /** Fetch a disk image or an ISO from a URL, and check its checksum */
  download_image: {
    request: {
      id: string;
      idempotency_key?: string | null;
      name: string;
      format: "iso" | "qcow2" | "raw";
      url: string;
      sha256: string;
    };
    reply: records.Task;
  };
  /** Discard an upload that broke off */
  discard_upload: {
    request: {
      id: string;
      upload_id: string;
    };
    reply: records.Done;
  };
  /** List a folder of a datastore */
  list_files: {
    request: {
      offset?: number;
      limit?: number;
      id: string;
      path?: string;
    };
    reply: records.StoredFiles;
  };
  /** List the VMs and disks on a datastore that no known host uses */
  list_orphans: {
    request: {
      id: string;
    };
    reply: records.Orphans;
  };
  /** List a host's disks, and say which can become datastores */
  list_host_disks: {
    request: {
      id: string;
    };
    reply: records.HostDisks;
  };
  /** List a cluster's declared datastores, as each member has them */
  list_declarations: {
    request: {
      id: string;
    };
    reply: records.Declarations;
  };
  /** Give a datastore to a cluster's present and future members, in a task for each */
  declare_datastore: {
    request: {
      id: string;
      name: string;
      path?: string | null;
      nfs?: null | records.NfsExport;
    };
    reply: records.Tasks;
  };
  /** Give a declared datastore to the members that lack it */
  apply_declaration: {
    request: {
      id: string;
      datastore_id: string;
    };
    reply: records.Tasks;
  };
  /** Stop giving a datastore to new members; those that have it keep it */
  withdraw_declaration: {
    request: {
      id: string;
      datastore_id: string;
    };
    reply: records.Done;
  };
  /** Read a host's NICs, switches, networks and adapters */
  get_networking: {
    request: {
      id: string;
    };
    reply: records.Networking;
  };
  /** Change a host's own switches, networks and adapters */
  change_networking: {
    request: {
      id: string;
      revision?: number | null;
      switches?: records.Switch[];
      networks?: records.PortGroup[];
      adapters?: records.Adapter[];
      remove?: string[];
      confirm_within_s?: number;
    };
    reply: records.Networking;
  };
  /** Keep a host's pending change */
  confirm_networking: {
    request: {
      id: string;
      change: string;
    };
    reply: records.Networking;
  };
  /** Undo a host's pending change now */
  undo_networking: {
    request: {
      id: string;
      change: string;
    };
    reply: records.Networking;
  };
  /** List distributed switches, as declared */
  list_switches: {
    request: {
      offset?: number;
      limit?: number;
      name?: string | null;
      cluster_id?: string | null;
    };
    reply: records.DistributedSwitches;
  };
  /** Declare a switch for a cluster, with no host attached */
  create_switch: {
    request: {
      cluster_id: string;
      name: string;
      on_management?: boolean;
      slots?: number;
      bond?: "active-backup" | "lacp";
      mtu?: number;
    };
    reply: records.DistributedSwitch;
  };
  /** Read a distributed switch, and each member's share of it now */
  get_switch: {
    request: {
      id: string;
    };
    reply: records.SwitchView;
  };
  /** Change a distributed switch */
  edit_switch: {
    request: {
      id: string;
      revision: number;
      name?: string | null;
      slots?: number | null;
      bond?: "active-backup" | "lacp" | null;
      mtu?: number | null;
    };
    reply: records.SwitchWork;
  };
  /** Delete a distributed switch that has no host attached */
  delete_switch: {
    request: {
      id: string;
    };
    reply: records.Done;
  };
  /** Add a network to a distributed switch */
  add_network: {
    request: {
      id: string;
      name: string;
      vlan?: number | null;
    };
    reply: records.SwitchWork;
  };
  /** Change a network's name or VLAN */
  edit_network: {
    request: {
      id: string;
      network_id: string;
      revision: number;
      name: string;
      vlan?: number | null;
    };
    reply: records.SwitchWork;
  };
  /** Remove a network that nothing uses */
  remove_network: {
    request: {
      id: string;
      network_id: string;
    };
    reply: records.SwitchWork;
  };
  /** Attach a host, or change its uplinks and adapters */
  attach_host: {
    request: {
      id: string;
      host_id: string;
      uplinks?: string[];
      adapters?: records.MemberAdapter[];
    };
    reply: records.SwitchWork;
  };
  /** Take a distributed switch off a host */
  detach_host: {
    request: {
      id: string;
      host_id: string;
      force?: boolean;
    };
    reply: records.SwitchWork;
  };
  /** Give the members what they lack of a switch, and remove nothing */
  apply_switch: {
    request: {
      id: string;
    };
    reply: records.SwitchWork;
  };
  /** Send frames between the members, to prove each VLAN and the MTU */
  check_switch: {
    request: {
      id: string;
    };
    reply: records.SwitchHealth;
  };
  /** List firewall rule sets */
  list_rule_sets: {
    request: {
      offset?: number;
      limit?: number;
      name?: string | null;
    };
    reply: records.RuleSets;
  };
  /** Create a rule set */
  create_rule_set: {
    request: {
      name: string;
      rules?: records.Rule[];
    };
    reply: records.RuleSet;
  };
  /** Read a rule set */
  get_rule_set: {
    request: {
      id: string;
    };
    reply: records.RuleSetUse;
  };
  /** Change a rule set, for every VM that has it */
  edit_rule_set: {
    request: {
      id: string;
      revision: number;
      name?: string | null;
      rules?: records.Rule[] | null;
    };
    reply: records.RuleSetWork;
  };
  /** Delete a rule set that no VM has */
  delete_rule_set: {
    request: {
      id: string;
    };
    reply: records.Done;
  };
  /** Bring older copies of a rule set up to date */
  apply_rule_set: {
    request: {
      id: string;
    };
    reply: records.RuleSetWork;
  };
  /** Read a VM's filters, with its copies of their rules */
  get_firewall: {
    request: {
      id: string;
    };
    reply: records.VmFirewall;
  };
  /** Set the filters on a VM's NICs */
  set_firewall: {
    request: {
      id: string;
      idempotency_key?: string | null;
      revision: number;
      filters: records.NicFilter[];
    };
    reply: records.Task;
  };
  /** Say which hosts a VM can move to, and every reason why the others do not fit */
  check_migration: {
    request: {
      id: string;
      host_id?: string | null;
      datastore_id?: string | null;
    };
    reply: records.Fits;
  };
  /** Move a VM to another host or datastore, without stopping it */
  migrate_vm: {
    request: {
      id: string;
      idempotency_key?: string | null;
      host_id?: string | null;
      datastore_id?: string | null;
      bandwidth_mib?: number | null;
      deadline_s?: number | null;
    };
    reply: records.Task;
  };
  /** Read a cluster's migration settings, and its members' readiness */
  get_migration_settings: {
    request: {
      id: string;
    };
    reply: records.ClusterMigration;
  };
  /** Set a cluster's migration settings */
  set_migration_settings: {
    request: {
      id: string;
      encrypt_data?: boolean;
      bandwidth_mib?: number;
      at_once?: number;
      deadline_s?: number;
      cpu_baseline?: string | null;
      revision: number;
    };
    reply: records.ClusterMigration;
  };
  /** Read a cluster's HA settings, and its members' watchdogs and leases */
  get_ha: {
    request: {
      id: string;
    };
    reply: records.ClusterHa;
  };
  /** Set a cluster's timing profile, reserve and controller VM */
  set_ha: {
    request: {
      id: string;
      revision: number;
      profile?: "fast" | "patient";
      host_failures?: number;
      controller_vm_id?: string | null;
    };
    reply: records.ClusterHa;
  };
  /** Check whether a cluster is ready for HA, with a locking round trip between its hosts */
  check_ha: {
    request: {
      id: string;
    };
    reply: records.Readiness;
  };
  /** Turn HA on if no readiness check fails, and wait until every member is armed */
  enable_ha: {
    request: {
      id: string;
    };
    reply: records.ClusterHa;
  };
  /** Turn HA off, and wait until every member that answers is disarmed */
  disable_ha: {
    request: {
      id: string;
    };
    reply: records.ClusterHa;
  };
  /** List failovers, and restarts that hosts made by themselves */
  list_failovers: {
    request: {
      offset?: number;
      limit?: number;
      cluster_id?: string | null;
      vm_id?: string | null;
      active?: boolean;
    };
    reply: records.Failovers;
  };
  /** Read a failover and its timeline */
  get_failover: {
    request: {
      id: string;
    };
    reply: records.Failover;
  };
  /** Declare that a silent host is off for good, which frees its VMs' disks */
  retire_host: {
    request: {
      id: string;
    };
    reply: records.Retired;
  };
  /** Let a host that was reset too often arm its watchdog and run protected VMs again */
  end_host_quarantine: {
    request: {
      id: string;
    };
    reply: records.Host;
  };
  /** Say what would restart where if these hosts, or a site, were lost */
  what_if: {
    request: {
      id: string;
      lose?: string | null;
      lose_site?: string | null;
    };
    reply: records.Forecast;
  };
  /** Say whether a cluster has room for the host failures that it is to survive */
  get_reserve: {
    request: {
      id: string;
    };
    reply: records.ClusterReserve;
  };
  /** List a cluster's affinity rules, and whether each is met */
  list_affinity_rules: {
    request: {
      id: string;
    };
    reply: records.AffinityRules;
  };
  /** Keep VMs together, apart, or on certain hosts */
  create_affinity_rule: {
    request: {
      id: string;
      name: string;
      kind: "apart" | "hosts" | "together";
      vm_ids: string[];
      host_ids?: string[];
      hard?: boolean;
    };
    reply: records.AffinityRule;
  };
  /** Change an affinity rule */
  edit_affinity_rule: {
    request: {
      id: string;
      rule_id: string;
      revision: number;
      name?: string | null;
      vm_ids?: string[] | null;
      host_ids?: string[] | null;
      hard?: boolean | null;
    };
    reply: records.AffinityRule;
  };
  /** Delete an affinity rule */
  delete_affinity_rule: {
    request: {
      id: string;
      rule_id: string;
    };
    reply: records.Done;
  };
  /** Say what would move where to empty a host, and what cannot move */
  plan_maintenance: {
    request: {
      id: string;
      move_stopped?: boolean;
      shut_down?: boolean;
    };
    reply: records.MaintenancePlan;
  };
  /** Move a host's VMs away without stopping them, and keep others off it */
  enter_maintenance: {
    request: {
      id: string;
      idempotency_key?: string | null;
      move_stopped?: boolean;
      shut_down?: boolean;
    };
    reply: records.Task;
  };
  /** Let a host run VMs again */
  exit_maintenance: {
    request: {
      id: string;
      idempotency_key?: string | null;
    };
    reply: records.Task;
  };
  /** Read a cluster's load, its balancing settings, and the moves that are recommended */
  get_balance: {
    request: {
      id: string;
    };
    reply: records.Balance;
  };
  /** Set how a cluster is balanced */
  set_balance_settings: {
    request: {
      id: string;
      mode?: "automatic" | "off" | "recommend";
      threshold_percent?: number;
      margin_percent?: number;
      window_s?: number;
      rest_s?: number;
      revision: number;
    };
    reply: records.Balance;
  };
  /** Make a move that is recommended */
  apply_recommendation: {
    request: {
      id: string;
      idempotency_key?: string | null;
      vm_id: string;
      destination_id: string;
    };
    reply: records.Task;
  };
  /** Read each member's view of its peers, and where it differs from the controller's */
  get_quorum: {
    request: {
      id: string;
    };
    reply: records.ClusterQuorum;
  };
  /** Have the members raise alarms from their own view (experimental) */
  arm_quorum: {
    request: {
      id: string;
      experimental?: boolean;
    };
    reply: records.ClusterQuorum;
  };
  /** Return the members to shadow mode */
  disarm_quorum: {
    request: {
      id: string;
    };
    reply: records.ClusterQuorum;
  };
  /** Read a cluster's pooled storage: health, capacity, hosts, disks and recovery */
  get_hci: {
    request: {
      id: string;
    };
    reply: records.ClusterHci;
  };
  /** Read the pooled storage's recent performance */
  get_hci_samples: {
    request: {
      id: string;
    };
    reply: records.HciSamples;
  };
  /** List the members' disks and networks, and why any cannot be pooled */
  list_hci_candidates: {
    request: {
      id: string;
    };
    reply: records.Candidates;
  };
  /** Say what pooling these disks, with any that are pooled, would hold and survive */
  plan_hci: {
    request: {
      id: string;
      disks: records.ChosenDisk[];
      subnet?: string | null;
    };
    reply: records.HciPlan;
  };
  /** Erase the disks, and make one datastore of them for every member */
  enable_hci: {
    request: {
      id: string;
      idempotency_key?: string | null;
      disks: records.ChosenDisk[];
      subnet?: string | null;
      name?: string;
    };
    reply: records.Task;
  };
  /** Erase a pooled datastore that no VM uses, and blank its disks */
  disable_hci: {
    request: {
      id: string;
      idempotency_key?: string | null;
      name: string;
    };
    reply: records.Task;
  };
  /** Erase more disks, and add them */
  add_hci_disks: {
    request: {
      id: string;
      idempotency_key?: string | null;
      disks: records.ChosenDisk[];
    };
    reply: records.Task;
  };
  /** Move all data off a disk */
  drain_hci_disk: {
    request: {
      id: string;
      disk: string;
      idempotency_key?: string | null;
    };
    reply: records.Task;
  };
  /** Use a drained disk again */
  refill_hci_disk: {
    request: {
      id: string;
      disk: string;
      idempotency_key?: string | null;
    };
    reply: records.Task;
  };
  /** Drain a disk, take it out of the pool, and blank it */
  remove_hci_disk: {
    request: {
      id: string;
      disk: string;
      idempotency_key?: string | null;
    };
    reply: records.Task;
  };
  /** Add a new disk, and then remove a working or dead one */
  replace_hci_disk: {
    request: {
      id: string;
      disk: string;
      idempotency_key?: string | null;
      new: records.ChosenDisk;
    };
    reply: records.Task;
  };
  /** Give a member the pooled datastore, and add its disks */
  add_hci_host: {
    request: {
      id: string;
      host_id: string;
      idempotency_key?: string | null;
      disks?: records.ChosenDisk[];
    };
    reply: records.Task;
  };
  /** Move all data off a working or dead host, and take it out of the pool */
  decommission_hci_host: {
    request: {
      id: string;
      host_id: string;
      idempotency_key?: string | null;
    };
    reply: records.Task;
  };
  /** Read a cluster's sites, their state, and which VMs would outlive one */
  get_stretch: {
    request: {
      id: string;
    };
    reply: records.ClusterStretch;
  };
  /** Say which hosts are at which site */
  set_sites: {
    request: {
      id: string;
      sites: records.SiteChoice[];
      witness: records.SiteChoice;
      reserve?: boolean;
      revision?: number | null;
    };
    reply: records.ClusterStretch;
  };
  /** Check the sites and their storage, with timed round trips between them */
  check_stretch: {
    request: {
      id: string;
    };
    reply: records.StretchReadiness;
  };
  /** Stretch the cluster over its sites, if no readiness check fails */
  enable_stretch: {
    request: {
      id: string;
      idempotency_key?: string | null;
    };
    reply: records.Task;
  };
  /** Make it an ordinary cluster again, if both sites are healthy */
  disable_stretch: {
    request: {
      id: string;
      idempotency_key?: string | null;
    };
    reply: records.Task;
  };
  /** Move a site's VMs to the other without stopping them, and put it in maintenance */
  evacuate_site: {
    request: {
      id: string;
      site_id: string;
      idempotency_key?: string | null;
    };
    reply: records.Task;
  };
  /** End a site's maintenance */
  return_site: {
    request: {
      id: string;
      site_id: string;
      idempotency_key?: string | null;
    };
    reply: records.Task;
  };
  /** Say at which site a VM should run */
  prefer_site: {
    request: {
      id: string;
      site_id?: string | null;
    };
    reply: records.VmCover;
  };
  /** List users */
  list_users: {
    request: {
      offset?: number;
      limit?: number;
      name?: string | null;
    };
    reply: records.People;
  };
  /** Create a local user */
  create_user: {
    request: {
      name: string;
      password: string;
    };
    reply: records.Person;
  };
  /** Disable or enable a user, or reset their password */
  edit_user: {
    request: {
      id: string;
      disabled?: boolean | null;
      password?: string | null;
    };
    reply: records.Person;
  };
  /** Delete a user, with their grants and tokens */
  delete_user: {
    request: {
      id: string;
    };
    reply: records.Done;
  };
  /** List groups */
  list_groups: {
    request: {
      offset?: number;
      limit?: number;
      name?: string | null;
    };
    reply: records.Groups;
  };
  /** Create a group */
  create_group: {
    request: {
      name: string;
      member_ids?: string[];
      external_groups?: string[];
    };
    reply: records.Group;
  };
  /** Change a group's name, members or external groups */
  edit_group: {
    request: {
      id: string;
      revision: number;
      name?: string | null;
      member_ids?: string[] | null;
      external_groups?: string[] | null;
    };
    reply: records.Group;
  };
  /** Delete a group, with its grants */
  delete_group: {
    request: {
      id: string;
    };
    reply: records.Done;
  };
  /** List what roles and tokens are made of */
  list_capabilities: {
    request: Record<string, never>;
    reply: records.CapabilityList;
  };
  /** List roles */
  list_roles: {
    request: {
      offset?: number;
      limit?: number;
      name?: string | null;
    };
    reply: records.AccessRoles;
  };
  /** Create a role */
  create_role: {
    request: {
      name: string;
      capabilities: string[];
    };
    reply: records.AccessRole;
  };
  /** Change a custom role */
  edit_role: {
    request: {
      id: string;
      revision: number;
      name?: string | null;
      capabilities?: string[] | null;
    };
    reply: records.AccessRole;
  };
  /** Delete a custom role that nobody has */
  delete_role: {
    request: {
      id: string;
    };
    reply: records.Done;
  };
  /** List who has which role, and where */
  list_grants: {
    request: {
      offset?: number;
      limit?: number;
      user_id?: string | null;
    };
    reply: records.Grants;
  };
  /** Grant a role on the fleet, a cluster or a folder */
  create_grant: {
    request: {
      cluster_id?: string | null;
      folder?: string;
      role_id: string;
      user_id?: string | null;
      group_id?: string | null;
    };
    reply: records.Grant;
  };
  /** Withdraw a grant */
  delete_grant: {
    request: {
      id: string;
    };
    reply: records.Done;
  };
  /** List your sessions and tokens */
  list_own_sessions: {
    request: {
      offset?: number;
      limit?: number;
      username?: string | null;
      kind?: "session" | "token" | null;
    };
    reply: records.Logins;
  };
  /** End a session or token of yours, with its consoles and streams */
  end_own_session: {
    request: {
      id: string;
    };
    reply: records.Done;
  };
  /** List everybody's sessions and tokens */
  list_sessions: {
    request: {
      offset?: number;
      limit?: number;
      username?: string | null;
      kind?: "session" | "token" | null;
    };
    reply: records.Logins;
  };
  /** End anybody's session or token, with its consoles and streams */
  end_session: {
    request: {
      id: string;
    };
    reply: records.Done;
  };
  /** Read the directory and the OpenID Connect provider */
  get_sign_in_settings: {
    request: Record<string, never>;
    reply: records.SignInSettings;
  };
  /** Let the users of an LDAP directory or an Active Directory sign in */
  set_directory: {
    request: {
      directory: records.Directory;
      bind_password?: string | null;
    };
    reply: records.Done;
  };
  /** Forget the directory, and end its users' sessions and tokens */
  remove_directory: {
    request: Record<string, never>;
    reply: records.Done;
  };
  /** Try a user's sign-in, and explain each step */
  try_directory: {
    request: {
      username: string;
      password?: string | null;
    };
    reply: records.SignInTrial;
  };
  /** Let the users of an OpenID Connect provider sign in */
  set_provider: {
    request: {
      provider: records.Provider;
      client_secret?: string | null;
    };
    reply: records.Done;
  };
  /** Forget the provider, and end its users' sessions and tokens */
  remove_provider: {
    request: Record<string, never>;
    reply: records.Done;
  };
  /** Check the provider's description, its keys and the client's secret */
  try_provider: {
    request: Record<string, never>;
    reply: records.SignInTrial;
  };
  /** Begin a browser's sign-in at the provider */
  start_single_sign_on: {
    request: Record<string, never>;
    reply: records.ProviderPage;
  };
  /** Sign in the browser that began, with the provider's answer */
  finish_single_sign_on: {
    request: {
      state: string;
      code: string;
    };
    reply: records.Session;
  };
  /** Read whether the account has a second factor */
  get_second_factor: {
    request: Record<string, never>;
    reply: records.SecondFactor;
  };
  /** Make a secret for an authenticator app, which counts once it is confirmed */
  begin_second_factor: {
    request: {
      password: string;
    };
    reply: records.NewSecondFactor;
  };
  /** Turn the second factor on, and end the account's other sessions */
  confirm_second_factor: {
    request: {
      code: string;
    };
    reply: records.RecoveryCodes;
  };
  /** Replace the recovery codes */
  renew_recovery_codes: {
    request: {
      password: string;
      code: string;
    };
    reply: records.RecoveryCodes;
  };
  /** Turn the second factor off */
  remove_second_factor: {
    request: {
      password: string;
      code: string;
    };
    reply: records.Done;
  };
  /** List the users who have a second factor */
  list_second_factors: {
    request: {
      offset?: number;
      limit?: number;
    };
    reply: records.FactorHolders;
  };
  /** Remove the second factor of another user, who holds no more than the caller */
  reset_second_factor: {
    request: {
      id: string;
    };
    reply: records.Done;
  };
  /** List cleared alarms, the last first */
  list_past_alarms: {
    request: {
      offset?: number;
      limit?: number;
    };
    reply: records.Alarms;
  };
  /** Tell others that an alarm is being seen to */
  acknowledge_alarm: {
    request: {
      id: string;
      note?: string;
    };
    reply: records.Alarm;
  };
  /** Take an acknowledgement back */
  unacknowledge_alarm: {
    request: {
      id: string;
    };
    reply: records.Alarm;
  };
  /** Notify nobody of an alarm for some time */
  silence_alarm: {
    request: {
      id: string;
      note?: string;
      minutes: number;
    };
    reply: records.Alarm;
  };
  /** End a silence early */
  unsilence_alarm: {
    request: {
      id: string;
    };
    reply: records.Alarm;
  };
  /** Read which steps toward a protected cluster are done */
  get_checklist: {
    request: Record<string, never>;
    reply: records.Checklist;
  };
  /** Read the whole fleet's load, storage and alarms over time */
  get_fleet_samples: {
    request: {
      span?: "day" | "hour" | "month" | "week";
    };
    reply: records.FleetSamples;
  };
  /** List where alarms and logs are sent, and how the last delivery went */
  list_channels: {
    request: {
      offset?: number;
      limit?: number;
    };
    reply: records.Channels;
  };
  /** Add a mail server, a webhook or a syslog receiver */
  create_channel: {
    request: {
      name: string;
      url: string;
      ca?: string;
      username?: string;
      sender?: string | null;
      recipients?: string[];
      critical_only?: boolean;
      enabled?: boolean;
      secret?: string | null;
    };
    reply: records.Channel;
  };
  /** Change a channel's settings */
  edit_channel: {
    request: {
      id: string;
      name: string;
      url: string;
      ca?: string;
      username?: string;
      sender?: string | null;
      recipients?: string[];
      critical_only?: boolean;
      enabled?: boolean;
      secret?: string | null;
      revision: number;
    };
    reply: records.Channel;
  };
  /** Remove a channel, with what waits for it */
  delete_channel: {
    request: {
      id: string;
    };
    reply: records.Done;
  };
  /** Send a test now, and fail with the reason if it is not taken */
  test_channel: {
    request: {
      id: string;
    };
    reply: records.Done;
  };
  /** Read the certificate that the controller serves */
  get_controller_certificate: {
    request: Record<string, never>;
    reply: records.CertificateStatus;
  };
  /** Check a certificate, and serve it from the controller */
  upload_controller_certificate: {
    request: {
      secret_pem: string;
      passphrase?: string | null;
      any_name?: boolean;
    };
    reply: records.CertificateStatus;
  };
  /** Make a signing request, whose key stays on the controller */
  request_controller_certificate: {
    request: {
      names: string[];
      key_type?: "ecdsa" | "rsa";
    };
    reply: records.CertificateRequest;
  };
  /** Serve a new self-signed certificate from the controller */
  self_sign_controller: {
    request: {
      names?: string[];
    };
    reply: records.CertificateStatus;
  };
  /** Get the controller's certificate from an ACME server, and keep it renewed */
  set_controller_acme: {
    request: {
      directory_url: string;
      email?: string;
      authority?: string;
      agree_to_terms?: boolean;
      names: string[];
      dns_challenge?: boolean;
    };
    reply: records.CertificateStatus;
  };
  /** Stop renewing the controller's certificate */
  stop_controller_acme: {
    request: Record<string, never>;
    reply: records.CertificateStatus;
  };
  /** Read the certificate that a host serves */
  get_host_certificate: {
    request: {
      id: string;
    };
    reply: records.CertificateStatus;
  };
  /** Check a certificate, serve it from a host, and move the pin */
  upload_host_certificate: {
    request: {
      id: string;
      secret_pem: string;
      passphrase?: string | null;
      any_name?: boolean;
    };
    reply: records.CertificateStatus;
  };
  /** Make a signing request, whose key stays on the host */
  request_host_certificate: {
    request: {
      id: string;
      names: string[];
      key_type?: "ecdsa" | "rsa";
    };
    reply: records.CertificateRequest;
  };
  /** Serve a new self-signed certificate from a host, and move the pin */
  self_sign_host: {
    request: {
      id: string;
      names?: string[];
    };
    reply: records.CertificateStatus;
  };
  /** Get a host's certificate from an ACME server, and keep it renewed */
  set_host_acme: {
    request: {
      id: string;
      directory_url: string;
      email?: string;
      authority?: string;
      agree_to_terms?: boolean;
      names: string[];
      dns_challenge?: boolean;
    };
    reply: records.CertificateStatus;
  };
  /** Stop renewing a host's certificate */
  stop_host_acme: {
    request: {
      id: string;
    };
    reply: records.CertificateStatus;
  };
  /** Trust a host again after its certificate changed behind the controller's back */
  trust_host: {
    request: {
      id: string;
      fingerprint: string;
    };
    reply: records.Host;
  };
  /** Make an encrypted backup of the controller, to be downloaded */
  make_controller_backup: {
    request: {
      passphrase: string;
    };
    reply: records.MadeBackup;
  };
  /** Read a piece of a backup that was just made */
  read_controller_backup: {
    request: {
      id: string;
      offset?: number;
    };
    reply: records.Piece;
  };
  /** Read the schedule of the controller's backups, and what a restore has left to settle */
  get_backup_status: {
    request: Record<string, never>;
    reply: records.BackupStatus;
  };
  /** Back the controller up to a datastore at an interval */
  set_backup_schedule: {
    request: {
      datastore_id: string;
      every_hours?: number;
      keep?: number;
      passphrase?: string | null;
    };
    reply: records.BackupStatus;
  };
  /** Stop the scheduled backups, and leave their files */
  end_backup_schedule: {
    request: Record<string, never>;
    reply: records.Done;
  };
  /** Make the next scheduled backup now */
  run_backup_schedule: {
    request: Record<string, never>;
    reply: records.BackupStatus;
  };
  /** List the controller's backups on a datastore: by default, that of the schedule */
  list_stored_backups: {
    request: {
      datastore_id?: string | null;
    };
    reply: records.StoredBackups;
  };
  /** Read a piece of a backup on a datastore */
  read_stored_backup: {
    request: {
      datastore_id: string;
      name: string;
      offset?: number;
    };
    reply: records.Piece;
  };
  /** Ask to restore a backup on a controller that has never had a host */
  begin_restore: {
    request: {
      appliance_password: string;
      passphrase: string;
      size_bytes: number;
    };
    reply: records.RestoreTicket;
  };
  /** Send the backup. If it is sound, the controller restarts as the one that made it */
  send_backup: {
    request: {
      token: string;
    };
    reply: records.Restored;
  };
  /** Replace the token by which the controller calls a host, with no outage */
  rotate_host_token: {
    request: {
      id: string;
    };
    reply: records.Done;
  };
  /** Read which releases a cluster runs, and its latest rolling update host by host */
  get_cluster_update: {
    request: {
      id: string;
    };
    reply: records.ClusterUpdate;
  };
  /** Upload a signed host ISO for a cluster, and check whether it can be rolled out */
  upload_cluster_update: {
    request: {
      id: string;
      size_bytes: number;
    };
    reply: records.RolloutCheck;
  };
  /** Delete the ISO that was uploaded for a cluster */
  discard_cluster_update: {
    request: {
      id: string;
    };
    reply: records.Done;
  };
  /** Give every reason against a rolling update or rollback */
  check_rollout: {
    request: {
      id: string;
      back?: boolean;
    };
    reply: records.RolloutCheck;
  };
  /** Update a cluster's hosts in turn from the uploaded ISO, while its VMs run on */
  update_cluster: {
    request: {
      id: string;
      idempotency_key?: string | null;
      version?: string | null;
      move_back?: boolean;
    };
    reply: records.Task;
  };
  /** Roll back in turn the hosts that run a cluster's highest version */
  roll_back_cluster: {
    request: {
      id: string;
      idempotency_key?: string | null;
      version?: string | null;
      move_back?: boolean;
    };
    reply: records.Task;
  };
  /** Read the release feed's address, and the newer releases that it listed */
  get_release_feed: {
    request: Record<string, never>;
    reply: records.ReleaseFeed;
  };
  /** Follow a release feed, which is fetched and verified first, or follow none */
  set_release_feed: {
    request: {
      url?: string | null;
    };
    reply: records.ReleaseFeed;
  };
  /** Fetch the release feed now */
  check_release_feed: {
    request: Record<string, never>;
    reply: records.ReleaseFeed;
  };
  /** List the audit record, newest first */
  list_audit: {
    request: {
      offset?: number;
      limit?: number;
      actor?: string | null;
      action?: string | null;
      outcome?: "accepted" | "cancelled" | "failed" | "refused" | "requested" | "succeeded" | null;
      since?: string | null;
      until?: string | null;
      search?: string | null;
      request_id?: string | null;
    };
    reply: records.AuditEntries;
  };
  /** Download every matching audit entry, oldest first, as JSON or CSV */
  export_audit: {
    request: {
      format?: "csv" | "json";
      actor?: string | null;
      action?: string | null;
      outcome?: "accepted" | "cancelled" | "failed" | "refused" | "requested" | "succeeded" | null;
      since?: string | null;
      until?: string | null;
      search?: string | null;
      request_id?: string | null;
    };
    reply: records.AuditEntries;
  };
  /** Check the audit record's hash chain */
  verify_audit: {
    request: {
      head?: string | null;
    };
    reply: records.AuditVerdict;
  };
  /** Read the mesh's addresses, and how each node and joined estate stands in it */
  get_mesh: {
    request: Record<string, never>;
    reply: records.MeshStatus;
  };
  /** Turn the mesh on, or change its base or its packet size */
  enable_mesh: {
    request: {
      base?: string | null;
      mtu?: number | null;
    };
    reply: records.MeshStatus;
  };
  /** Take every node out of the mesh */
  disable_mesh: {
    request: Record<string, never>;
    reply: records.MeshStatus;
  };
  /** Say where other estates reach a node that is behind NAT */
  set_mesh_endpoint: {
    request: {
      id: string;
      endpoint?: string;
    };
    reply: records.MeshStatus;
  };
  /** Check every pair of nodes with real traffic, and their time, DNS and certificates */
  run_doctor: {
    request: Record<string, never>;
    reply: records.Diagnosis;
  };
  /** Read this estate's name and address */
  get_own_estate: {
    request: Record<string, never>;
    reply: records.OwnEstate;
  };
  /** Rename this estate, or advertise an address to those that it has joined */
  edit_own_estate: {
    request: {
      name?: string | null;
      advertise?: string | null;
    };
    reply: records.OwnEstate;
  };
  /** Make an invitation, with which one other estate can join */
  invite_estate: {
    request: {
      mesh?: boolean;
      replicas?: boolean;
      reach?: boolean;
      address?: string | null;
      expires_in_s?: number;
    };
    reply: records.NewInvitation;
  };
  /** List the invitations that can still be used */
  list_invitations: {
    request: {
      offset?: number;
      limit?: number;
    };
    reply: records.Invitations;
  };
  /** Withdraw an invitation */
  withdraw_invitation: {
    request: {
      id: string;
    };
    reply: records.Done;
  };
  /** List joined estates */
  list_estates: {
    request: {
      offset?: number;
      limit?: number;
    };
    reply: records.Estates;
  };
  /** Join the estate that made an invitation */
  join_estate: {
    request: {
      mesh?: boolean;
      replicas?: boolean;
      reach?: boolean;
      address?: string | null;
      secret_invitation: string;
    };
    reply: records.Estate;
  };
  /** Read a joined estate */
  get_estate: {
    request: {
      id: string;
    };
    reply: records.Estate;
  };
  /** Give or withdraw a consent, or call an estate at another address */
  edit_estate: {
    request: {
      id: string;
      mesh?: boolean | null;
      replicas?: boolean | null;
      reach?: boolean | null;
      address?: string | null;
    };
    reply: records.Estate;
  };
  /** Detach an estate, whether or not it answers */
  detach_estate: {
    request: {
      id: string;
    };
    reply: records.Detached;
  };
  /** List the unreachable hosts whose hardware has been paired again as a new host */
  list_reinstalls: {
    request: Record<string, never>;
    reply: records.Reinstalls;
  };
  /** Confirm that a host was reinstalled, and give its entry to the new installation */
  confirm_reinstall: {
    request: {
      id: string;
      successor_id: string;
    };
    reply: records.Host;
  };
  /** List the estates that hold reach into this one, and those into which it has reach */
  get_reach: {
    request: Record<string, never>;
    reply: records.ReachReport;
  };
  /** List hosts, in another estate */
  far_list_hosts: {
    request: {
      offset?: number;
      limit?: number;
      name?: string | null;
      search?: string | null;
      cluster_id?: string | null;
      estate: string;
    };
    reply: records.Hosts;
  };
  /** List VMs, in another estate */
  far_list_vms: {
    request: {
      offset?: number;
      limit?: number;
      name?: string | null;
      search?: string | null;
      cluster_id?: string | null;
      tag?: string | null;
      folder?: string | null;
      template?: boolean | null;
      host_id?: string | null;
      datastore_id?: string | null;
      state?:
        | "crashed"
        | "paused"
        | "running"
        | "sleeping"
        | "stopped"
        | "stopping"
        | "suspended"
        | "suspending"
        | "unknown"
        | null;
      sort?: "host" | "memory_mib" | "name" | "state" | "vcpus";
      descending?: boolean;
      estate: string;
    };
    reply: records.Vms;
  };
  /** Read a VM, in another estate */
  far_get_vm: {
    request: {
      id: string;
      estate: string;
    };
    reply: records.Vm;
  };
  /** Change a VM's settings or hardware, in another estate */
  far_edit_vm: {
    request: {
      estate: string;
      id: string;
      idempotency_key?: string | null;
      revision: number;
      name?: string | null;
      notes?: string | null;
      tags?: string[] | null;
      autostart?: boolean | null;
      start_order?: number | null;
      start_delay_s?: number | null;
      template?: boolean | null;
      folder?: string | null;
      hardware?: null | records.HardwareChange;
      protected?: boolean | null;
      priority?: "high" | "low" | "normal" | null;
    };
    reply: records.Task;
  };
  /** Start a VM, in another estate */
  far_start_vm: {
    request: {
      estate: string;
      id: string;
      idempotency_key?: string | null;
    };
    reply: records.Task;
  };
  /** Shut a VM down, or power it off, in another estate */
  far_stop_vm: {
    request: {
      estate: string;
      id: string;
      idempotency_key?: string | null;
      force?: boolean;
      timeout_s?: number;
    };
    reply: records.Task;
  };
  /** Shut a VM down, and start it again, in another estate */
  far_reboot_vm: {
    request: {
      estate: string;
      id: string;
      idempotency_key?: string | null;
      timeout_s?: number;
    };
    reply: records.Task;
  };
  /** Press a VM's reset button, in another estate */
  far_reset_vm: {
    request: {
      estate: string;
      id: string;
      idempotency_key?: string | null;
    };
    reply: records.Task;
  };
  /** Freeze a VM in its host's memory, in another estate */
  far_pause_vm: {
    request: {
      estate: string;
      id: string;
      idempotency_key?: string | null;
    };
    reply: records.Task;
  };
  /** Save a VM's memory to its datastore, and stop it, in another estate */
  far_suspend_vm: {
    request: {
      estate: string;
      id: string;
      idempotency_key?: string | null;
    };
    reply: records.Task;
  };
  /** Let a paused, suspended or sleeping VM go on, in another estate */
  far_resume_vm: {
    request: {
      estate: string;
      id: string;
      idempotency_key?: string | null;
    };
    reply: records.Task;
  };
  /** Ask the guest agent for the guest's system, addresses and file systems, in another estate */
  far_get_guest: {
    request: {
      id: string;
      estate: string;
    };
    reply: records.GuestInfo;
  };
  /** Run a program through the guest agent, in another estate */
  far_run_in_guest: {
    request: {
      estate: string;
      id: string;
      argv: string[];
      timeout_s?: number;
    };
    reply: records.GuestResult;
  };
  /** Read up to 512 KiB of a file through the guest agent, in another estate */
  far_read_guest_file: {
    request: {
      estate: string;
      id: string;
      path: string;
      offset?: number;
    };
    reply: records.GuestFilePart;
  };
  /** Write up to 512 KiB of a file through the guest agent, in another estate */
  far_write_guest_file: {
    request: {
      estate: string;
      id: string;
      path: string;
      offset?: number;
      data: string;
    };
    reply: records.Done;
  };
  /** Open a VM's VNC console as a WebSocket, in another estate */
  far_open_console: {
    request: {
      id: string;
      estate: string;
    };
    reply: never;
  };
  /** Open a VM's serial port as a WebSocket, in place of whoever has it, in another estate */
  far_open_serial: {
    request: {
      id: string;
      estate: string;
    };
    reply: never;
  };
  /** Get a ticket that opens one console, once, within 30 seconds, in another estate */
  far_create_ticket: {
    request: {
      estate: string;
      id: string;
      kind?: "screen" | "serial";
    };
    reply: records.Ticket;
  };
  /** Open a ticket's console as a WebSocket, in another estate */
  far_redeem_ticket: {
    request: {
      ticket: string;
      estate: string;
    };
    reply: never;
  };
  /** Take a snapshot of a VM, in another estate */
  far_create_snapshot: {
    request: {
      estate: string;
      id: string;
      idempotency_key?: string | null;
      name: string;
      description?: string;
      memory?: boolean;
      quiesce?: boolean | null;
    };
    reply: records.Task;
  };
  /** Take a VM back to a snapshot, and lose its present state, in another estate */
  far_revert_snapshot: {
    request: {
      estate: string;
      id: string;
      snapshot_id: string;
      idempotency_key?: string | null;
      memory?: boolean;
    };
    reply: records.Task;
  };
  /** Delete a snapshot, in another estate */
  far_delete_snapshot: {
    request: {
      idempotency_key?: string | null;
      id: string;
      snapshot_id: string;
      estate: string;
    };
    reply: records.Task;
  };
  /** List a cluster's affinity rules, and whether each is met, in another estate */
  far_list_affinity_rules: {
    request: {
      id: string;
      estate: string;
    };
    reply: records.AffinityRules;
  };
  /** Keep VMs together, apart, or on certain hosts, in another estate */
  far_create_affinity_rule: {
    request: {
      estate: string;
      id: string;
      name: string;
      kind: "apart" | "hosts" | "together";
      vm_ids: string[];
      host_ids?: string[];
      hard?: boolean;
    };
    reply: records.AffinityRule;
  };
  /** Change an affinity rule, in another estate */
  far_edit_affinity_rule: {
    request: {
      estate: string;
      id: string;
      rule_id: string;
      revision: number;
      name?: string | null;
      vm_ids?: string[] | null;
      host_ids?: string[] | null;
      hard?: boolean | null;
    };
    reply: records.AffinityRule;
  };
  /** Delete an affinity rule, in another estate */
  far_delete_affinity_rule: {
    request: {
      id: string;
      rule_id: string;
      estate: string;
    };
    reply: records.Done;
  };
  /** List the backup jobs, in another estate */
  far_list_backup_jobs: {
    request: {
      offset?: number;
      limit?: number;
      estate: string;
    };
    reply: records.BackupJobs;
  };
  /** Change a backup job, in another estate */
  far_edit_backup_job: {
    request: {
      estate: string;
      id: string;
      revision: number;
      name?: string | null;
      selection?: null | records.VmSelection;
      schedule?: null | records.Timetable;
      repository_id?: string | null;
      retention?: null | records.Retention;
      enabled?: boolean | null;
      cap_mib_s?: number | null;
      at_once?: number | null;
      test_schedule?: null | records.Timetable;
      test_timeout_s?: number | null;
      no_tests?: boolean;
    };
    reply: records.BackupJob;
  };
  /** List the estates whose objects the caller may see, and what of them is silent */
  list_fleet_estates: {
    request: {
      offset?: number;
      limit?: number;
    };
    reply: records.FleetEstates;
  };
  /** List all estates' VMs */
  list_fleet_vms: {
    request: {
      offset?: number;
      limit?: number;
      name?: string | null;
      search?: string | null;
      cluster_id?: string | null;
      tag?: string | null;
      folder?: string | null;
      template?: boolean | null;
      host_id?: string | null;
      datastore_id?: string | null;
      state?:
        | "crashed"
        | "paused"
        | "running"
        | "sleeping"
        | "stopped"
        | "stopping"
        | "suspended"
        | "suspending"
        | "unknown"
        | null;
      sort?: "host" | "memory_mib" | "name" | "state" | "vcpus";
      descending?: boolean;
      estate_id?: string | null;
    };
    reply: records.FleetVms;
  };
  /** List all estates' folders */
  list_fleet_folders: {
    request: {
      offset?: number;
      limit?: number;
    };
    reply: records.FleetFolders;
  };
  /** List all estates' hosts, by provider */
  list_fleet_hosts: {
    request: {
      offset?: number;
      limit?: number;
      name?: string | null;
      search?: string | null;
      cluster_id?: string | null;
      estate_id?: string | null;
      provider?: string | null;
    };
    reply: records.FleetHosts;
  };
  /** List all estates' tasks, newest first */
  list_fleet_tasks: {
    request: {
      offset?: number;
      limit?: number;
      target_id?: string | null;
      active?: boolean;
      estate_id?: string | null;
      search?: string | null;
    };
    reply: records.FleetTasks;
  };
  /** List what needs attention in any estate */
  list_fleet_alarms: {
    request: {
      offset?: number;
      limit?: number;
      estate_id?: string | null;
      search?: string | null;
    };
    reply: records.FleetAlarms;
  };
  /** List the release that each machine of each estate runs */
  list_fleet_versions: {
    request: {
      offset?: number;
      limit?: number;
      estate_id?: string | null;
      search?: string | null;
    };
    reply: records.FleetVersions;
  };
  /** Search the journals of all estates' machines */
  search_fleet_logs: {
    request: {
      unit?: string | null;
      priority?: "alert" | "crit" | "debug" | "emerg" | "err" | "info" | "notice" | "warning";
      search?: string | null;
      lines?: number;
      estate_id?: string | null;
      offset?: number;
    };
    reply: records.FleetLogs;
  };
  /** Compare an estate's records with those of ours that have the same ids */
  get_verdict: {
    request: {
      id: string;
    };
    reply: records.Verdict;
  };
  /** Label a host with its provider */
  set_host_provider: {
    request: {
      id: string;
      provider: string | null;
    };
    reply: records.Host;
  };
  /** Read the DNS zones, and how each door stands */
  get_doors: {
    request: Record<string, never>;
    reply: records.Doors;
  };
  /** Add or change a DNS zone, once a record has been written to it and removed */
  set_dns_zone: {
    request: {
      zone: records.ZoneSettings;
      secret?: string | null;
    };
    reply: records.Doors;
  };
  /** Forget a DNS zone that no door uses */
  remove_dns_zone: {
    request: {
      name: string;
    };
    reply: records.Doors;
  };
  /** Give a host a DNS name and a certificate, for joined estates that the mesh fails */
  open_node_door: {
    request: {
      id: string;
      name: string;
      address?: string | null;
    };
    reply: records.Doors;
  };
  /** Close a host's door, and remove its name */
  close_node_door: {
    request: {
      id: string;
    };
    reply: records.Doors;
  };
  /** Give the controller a name that can fail over */
  set_front_door: {
    request: {
      name: string;
      address: string;
      timing?: records.FrontDoorTiming;
    };
    reply: records.Doors;
  };
  /** Give up the front door, and withdraw all that was shared for it */
  remove_front_door: {
    request: Record<string, never>;
    reply: records.Doors;
  };
  /** Share the front door's DNS credentials and people's roles with an estate */
  share_front_door: {
    request: {
      id: string;
      verifiers?: boolean;
    };
    reply: records.Doors;
  };
  /** Withdraw what was shared with an estate for the front door */
  unshare_front_door: {
    request: {
      id: string;
    };
    reply: records.Doors;
  };
  /** Agree to answer at an estate's front door while its controller is down */
  stand_in: {
    request: {
      id: string;
      name: string;
      address: string;
    };
    reply: records.Doors;
  };
  /** Stop standing in for an estate, and hand its front door back */
  stand_down: {
    request: {
      id: string;
    };
    reply: records.Doors;
  };
  /** Show what an import would make, and what it cannot carry over */
  plan_import: {
    request: {
      idempotency_key?: string | null;
      source: records.PackageSource;
      descriptor?: null | records.SentDescriptor;
      choices?: records.ImportChoices;
      host_id?: string | null;
      datastore_id?: string | null;
      folder?: string;
    };
    reply: records.ImportPlan;
  };
  /** Make VMs from an OVA, an OVF, a .vmx or a disk */
  import_vms: {
    request: {
      idempotency_key?: string | null;
      source: records.PackageSource;
      descriptor?: null | records.SentDescriptor;
      choices?: records.ImportChoices;
      host_id?: string | null;
      datastore_id?: string | null;
      folder?: string;
    };
    reply: records.Task;
  };
  /** Send the files that an import's task waits for. The task says how it ends */
  send_package: {
    request: {
      id: string;
    };
    reply: records.Done;
  };
  /** Pack a stopped VM as an OVA */
  export_vm: {
    request: {
      id: string;
      idempotency_key?: string | null;
    };
    reply: records.Task;
  };
  /** Download the OVA of an export's task, as application/x-tar. It breaks off if that fails */
  fetch_export: {
    request: {
      id: string;
    };
    reply: records.Done;
  };
  /** List the backup repositories */
  list_repositories: {
    request: {
      offset?: number;
      limit?: number;
    };
    reply: records.Repositories;
  };
  /** Create a backup repository, or attach one by its key */
  add_repository: {
    request: {
      name: string;
      datastore_id?: string | null;
      folder?: string;
      s3?: null | records.S3Bucket;
      password?: string | null;
    };
    reply: records.RepositoryKey;
  };
  /** Rename a repository, make it the default, or change its S3 credentials */
  edit_repository: {
    request: {
      id: string;
      revision: number;
      name?: string | null;
      make_default?: boolean;
      access_key?: string | null;
      secret_key?: string | null;
    };
    reply: records.Repository;
  };
  /** Forget a repository and its key, and leave its files */
  remove_repository: {
    request: {
      id: string;
    };
    reply: records.Done;
  };
  /** Read a repository's key, on record */
  reveal_repository_key: {
    request: {
      id: string;
    };
    reply: records.RepositoryKey;
  };
  /** Read again which restore points a repository holds */
  scan_repository: {
    request: {
      id: string;
      idempotency_key?: string | null;
    };
    reply: records.Task;
  };
  /** Remove what the jobs no longer keep, and free all unused room */
  prune_repository: {
    request: {
      id: string;
      idempotency_key?: string | null;
    };
    reply: records.Task;
  };
  /** Look for damage in a repository */
  check_backups: {
    request: {
      id: string;
      idempotency_key?: string | null;
      read_percent?: number;
    };
    reply: records.Task;
  };
  /** List the backup jobs */
  list_backup_jobs: {
    request: {
      offset?: number;
      limit?: number;
    };
    reply: records.BackupJobs;
  };
  /** Back VMs up on a schedule */
  create_backup_job: {
    request: {
      name: string;
      selection: records.VmSelection;
      schedule: records.Timetable;
      repository_id?: string | null;
      retention?: records.Retention;
      enabled?: boolean;
      cap_mib_s?: number;
      at_once?: number;
      test_schedule?: null | records.Timetable;
      test_timeout_s?: number;
    };
    reply: records.BackupJob;
  };
  /** Read a backup job */
  get_backup_job: {
    request: {
      id: string;
    };
    reply: records.BackupJob;
  };
  /** Change a backup job */
  edit_backup_job: {
    request: {
      id: string;
      revision: number;
      name?: string | null;
      selection?: null | records.VmSelection;
      schedule?: null | records.Timetable;
      repository_id?: string | null;
      retention?: null | records.Retention;
      enabled?: boolean | null;
      cap_mib_s?: number | null;
      at_once?: number | null;
      test_schedule?: null | records.Timetable;
      test_timeout_s?: number | null;
      no_tests?: boolean;
    };
    reply: records.BackupJob;
  };
  /** Delete a backup job, and keep its restore points */
  delete_backup_job: {
    request: {
      id: string;
    };
    reply: records.Done;
  };
  /** Run a job's backups, or its restore tests, now */
  run_backup_job: {
    request: {
      id: string;
      idempotency_key?: string | null;
      test?: boolean;
    };
    reply: records.Task;
  };
  /** Read a VM's jobs, its failed backups and its latest restore test */
  get_vm_backups: {
    request: {
      id: string;
    };
    reply: records.VmBackupStatus;
  };
  /** Back a VM up now */
  take_backup: {
    request: {
      id: string;
      idempotency_key?: string | null;
      repository_id?: string | null;
      full?: boolean;
      quiesce?: boolean | null;
      limit_kib_s?: number | null;
    };
    reply: records.Task;
  };
  /** Read the screenshot of a VM's latest restore test */
  get_boot_screenshot: {
    request: {
      id: string;
    };
    reply: records.BootScreenshot;
  };
  /** List restore points */
  list_backups: {
    request: {
      offset?: number;
      limit?: number;
      id?: string | null;
      vm_id?: string | null;
      repository_id?: string | null;
      task_id?: string | null;
      search?: string | null;
    };
    reply: records.Backups;
  };
  /** Read what a restore point holds */
  get_backup: {
    request: {
      id: string;
    };
    reply: records.BackupDetails;
  };
  /** Remove a restore point, and free its room */
  delete_backup: {
    request: {
      idempotency_key?: string | null;
      id: string;
    };
    reply: records.Task;
  };
  /** Restore a point as a new VM */
  restore_backup: {
    request: {
      id: string;
      idempotency_key?: string | null;
      name: string;
      folder?: string | null;
      cluster_id?: string | null;
      host_id?: string | null;
      datastore_id?: string | null;
      networks?: string[] | null;
      as_original?: boolean;
      start?: boolean;
    };
    reply: records.Task;
  };
  /** Take a VM back to a restore point */
  restore_backup_in_place: {
    request: {
      id: string;
      idempotency_key?: string | null;
      networks?: string[] | null;
      force?: boolean;
      start?: boolean;
    };
    reply: records.Task;
  };
  /** Restore a point, boot it with no network, and remove the copy */
  boot_backup: {
    request: {
      id: string;
      idempotency_key?: string | null;
      timeout_s?: number;
    };
    reply: records.Task;
  };
}

export const routes = {
  health: { method: "GET", path: "/healthz", permission: "public", kind: "json", keyed: false },
  get_welcome: {
    method: "GET",
    path: "/api/v1/welcome",
    permission: "public",
    kind: "json",
    keyed: false,
  },
  set_up: {
    method: "POST",
    path: "/api/v1/setup",
    permission: "public",
    kind: "json",
    keyed: false,
  },
  sign_in: {
    method: "POST",
    path: "/api/v1/session",
    permission: "public",
    kind: "json",
    keyed: false,
  },
  get_session: {
    method: "GET",
    path: "/api/v1/session",
    permission: "session.use",
    kind: "json",
    keyed: false,
  },
  sign_out: {
    method: "DELETE",
    path: "/api/v1/session",
    permission: "session.use",
    kind: "json",
    keyed: false,
  },
  change_password: {
    method: "PUT",
    path: "/api/v1/account/password",
    permission: "account.manage",
    kind: "json",
    keyed: false,
  },
  exchange_password: {
    method: "POST",
    path: "/api/v1/tokens/exchange",
    permission: "public",
    kind: "json",
    keyed: false,
  },
  create_token: {
    method: "POST",
    path: "/api/v1/tokens",
    permission: "account.manage",
    kind: "json",
    keyed: false,
  },
  list_tokens: {
    method: "GET",
    path: "/api/v1/tokens",
    permission: "account.manage",
    kind: "json",
    keyed: false,
  },
  revoke_token: {
    method: "DELETE",
    path: "/api/v1/tokens/{id}",
    permission: "account.manage",
    kind: "json",
    keyed: false,
  },
  list_hosts: {
    method: "GET",
    path: "/api/v1/hosts",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  pair_host: {
    method: "POST",
    path: "/api/v1/hosts",
    permission: "host.manage",
    kind: "json",
    keyed: false,
  },
  get_host: {
    method: "GET",
    path: "/api/v1/hosts/{id}",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  unpair_host: {
    method: "DELETE",
    path: "/api/v1/hosts/{id}",
    permission: "host.manage",
    kind: "json",
    keyed: true,
  },
  probe_host: {
    method: "POST",
    path: "/api/v1/hosts/probe",
    permission: "host.manage",
    kind: "json",
    keyed: false,
  },
  move_host: {
    method: "PUT",
    path: "/api/v1/hosts/{id}/cluster",
    permission: "cluster.manage",
    kind: "json",
    keyed: false,
  },
  list_host_units: {
    method: "GET",
    path: "/api/v1/hosts/{id}/units",
    permission: "host.diagnose",
    kind: "json",
    keyed: false,
  },
  read_host_logs: {
    method: "GET",
    path: "/api/v1/hosts/{id}/logs",
    permission: "host.diagnose",
    kind: "json",
    keyed: false,
  },
  inspect_host_bus: {
    method: "GET",
    path: "/api/v1/hosts/{id}/bus",
    permission: "host.diagnose",
    kind: "json",
    keyed: false,
  },
  check_host_network: {
    method: "GET",
    path: "/api/v1/hosts/{id}/network-check",
    permission: "host.diagnose",
    kind: "json",
    keyed: false,
  },
  make_host_bundle: {
    method: "POST",
    path: "/api/v1/hosts/{id}/support-bundle",
    permission: "host.diagnose",
    kind: "json",
    keyed: false,
  },
  read_controller_logs: {
    method: "GET",
    path: "/api/v1/controller/logs",
    permission: "controller.diagnose",
    kind: "json",
    keyed: false,
  },
  make_controller_bundle: {
    method: "POST",
    path: "/api/v1/controller/support-bundle",
    permission: "controller.diagnose",
    kind: "json",
    keyed: false,
  },
  get_host_update: {
    method: "GET",
    path: "/api/v1/hosts/{id}/update",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  upload_host_update: {
    method: "POST",
    path: "/api/v1/hosts/{id}/update",
    permission: "host.update",
    kind: "upload",
    keyed: true,
  },
  discard_host_update: {
    method: "DELETE",
    path: "/api/v1/hosts/{id}/update",
    permission: "host.update",
    kind: "json",
    keyed: false,
  },
  activate_host_update: {
    method: "POST",
    path: "/api/v1/hosts/{id}/update/activate",
    permission: "host.update",
    kind: "json",
    keyed: true,
  },
  roll_back_host: {
    method: "POST",
    path: "/api/v1/hosts/{id}/update/rollback",
    permission: "host.update",
    kind: "json",
    keyed: true,
  },
  get_controller_update: {
    method: "GET",
    path: "/api/v1/controller/update",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  upload_controller_update: {
    method: "POST",
    path: "/api/v1/controller/update",
    permission: "controller.update",
    kind: "upload",
    keyed: true,
  },
  discard_controller_update: {
    method: "DELETE",
    path: "/api/v1/controller/update",
    permission: "controller.update",
    kind: "json",
    keyed: false,
  },
  activate_controller_update: {
    method: "POST",
    path: "/api/v1/controller/update/activate",
    permission: "controller.update",
    kind: "json",
    keyed: true,
  },
  roll_back_controller: {
    method: "POST",
    path: "/api/v1/controller/update/rollback",
    permission: "controller.update",
    kind: "json",
    keyed: true,
  },
  list_host_users: {
    method: "GET",
    path: "/api/v1/hosts/{id}/users",
    permission: "host.users",
    kind: "json",
    keyed: false,
  },
  add_host_user: {
    method: "POST",
    path: "/api/v1/hosts/{id}/users",
    permission: "host.users",
    kind: "json",
    keyed: false,
  },
  set_host_user_password: {
    method: "PUT",
    path: "/api/v1/hosts/{id}/users/{name}/password",
    permission: "host.users",
    kind: "json",
    keyed: false,
  },
  remove_host_user: {
    method: "DELETE",
    path: "/api/v1/hosts/{id}/users/{name}",
    permission: "host.users",
    kind: "json",
    keyed: false,
  },
  list_clusters: {
    method: "GET",
    path: "/api/v1/clusters",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  create_cluster: {
    method: "POST",
    path: "/api/v1/clusters",
    permission: "cluster.manage",
    kind: "json",
    keyed: false,
  },
  get_cluster: {
    method: "GET",
    path: "/api/v1/clusters/{id}",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  rename_cluster: {
    method: "PATCH",
    path: "/api/v1/clusters/{id}",
    permission: "cluster.manage",
    kind: "json",
    keyed: false,
  },
  delete_cluster: {
    method: "DELETE",
    path: "/api/v1/clusters/{id}",
    permission: "cluster.manage",
    kind: "json",
    keyed: false,
  },
  get_host_samples: {
    method: "GET",
    path: "/api/v1/hosts/{id}/samples",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  list_host_pci: {
    method: "GET",
    path: "/api/v1/hosts/{id}/pci",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  get_capacity: {
    method: "GET",
    path: "/api/v1/clusters/{id}/capacity",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  list_alarms: {
    method: "GET",
    path: "/api/v1/alarms",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  list_tasks: {
    method: "GET",
    path: "/api/v1/tasks",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  get_task: {
    method: "GET",
    path: "/api/v1/tasks/{id}",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  cancel_task: {
    method: "POST",
    path: "/api/v1/tasks/{id}/cancel",
    permission: "task.cancel",
    kind: "json",
    keyed: false,
  },
  watch_events: {
    method: "GET",
    path: "/api/v1/events",
    permission: "inventory.read",
    kind: "stream",
    keyed: false,
  },
  list_vms: {
    method: "GET",
    path: "/api/v1/vms",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  create_vm: {
    method: "POST",
    path: "/api/v1/vms",
    permission: "vm.manage",
    kind: "json",
    keyed: true,
  },
  get_vm: {
    method: "GET",
    path: "/api/v1/vms/{id}",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  edit_vm: {
    method: "PATCH",
    path: "/api/v1/vms/{id}",
    permission: "vm.manage",
    kind: "json",
    keyed: true,
  },
  delete_vm: {
    method: "DELETE",
    path: "/api/v1/vms/{id}",
    permission: "vm.manage",
    kind: "json",
    keyed: true,
  },
  clone_vm: {
    method: "POST",
    path: "/api/v1/vms/{id}/clone",
    permission: "vm.manage",
    kind: "json",
    keyed: true,
  },
  start_vm: {
    method: "POST",
    path: "/api/v1/vms/{id}/start",
    permission: "vm.power",
    kind: "json",
    keyed: true,
  },
  stop_vm: {
    method: "POST",
    path: "/api/v1/vms/{id}/stop",
    permission: "vm.power",
    kind: "json",
    keyed: true,
  },
  reboot_vm: {
    method: "POST",
    path: "/api/v1/vms/{id}/reboot",
    permission: "vm.power",
    kind: "json",
    keyed: true,
  },
  reset_vm: {
    method: "POST",
    path: "/api/v1/vms/{id}/reset",
    permission: "vm.power",
    kind: "json",
    keyed: true,
  },
  pause_vm: {
    method: "POST",
    path: "/api/v1/vms/{id}/pause",
    permission: "vm.power",
    kind: "json",
    keyed: true,
  },
  suspend_vm: {
    method: "POST",
    path: "/api/v1/vms/{id}/suspend",
    permission: "vm.power",
    kind: "json",
    keyed: true,
  },
  resume_vm: {
    method: "POST",
    path: "/api/v1/vms/{id}/resume",
    permission: "vm.power",
    kind: "json",
    keyed: true,
  },
  get_guest: {
    method: "GET",
    path: "/api/v1/vms/{id}/guest",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  run_in_guest: {
    method: "POST",
    path: "/api/v1/vms/{id}/exec",
    permission: "vm.exec",
    kind: "json",
    keyed: false,
  },
  open_console: {
    method: "GET",
    path: "/api/v1/vms/{id}/console",
    permission: "vm.console",
    kind: "stream",
    keyed: false,
  },
  open_serial: {
    method: "GET",
    path: "/api/v1/vms/{id}/serial",
    permission: "vm.console",
    kind: "stream",
    keyed: false,
  },
  create_ticket: {
    method: "POST",
    path: "/api/v1/vms/{id}/console-tickets",
    permission: "vm.console",
    kind: "json",
    keyed: false,
  },
  redeem_ticket: {
    method: "GET",
    path: "/api/v1/consoles/{ticket}",
    permission: "public",
    kind: "stream",
    keyed: false,
  },
  read_guest_file: {
    method: "POST",
    path: "/api/v1/vms/{id}/files/read",
    permission: "vm.exec",
    kind: "json",
    keyed: false,
  },
  write_guest_file: {
    method: "POST",
    path: "/api/v1/vms/{id}/files/write",
    permission: "vm.exec",
    kind: "json",
    keyed: false,
  },
  get_vm_samples: {
    method: "GET",
    path: "/api/v1/vms/{id}/samples",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  create_snapshot: {
    method: "POST",
    path: "/api/v1/vms/{id}/snapshots",
    permission: "vm.manage",
    kind: "json",
    keyed: true,
  },
  revert_snapshot: {
    method: "POST",
    path: "/api/v1/vms/{id}/snapshots/{snapshot_id}/revert",
    permission: "vm.manage",
    kind: "json",
    keyed: true,
  },
  delete_snapshot: {
    method: "DELETE",
    path: "/api/v1/vms/{id}/snapshots/{snapshot_id}",
    permission: "vm.manage",
    kind: "json",
    keyed: true,
  },
  unregister_vm: {
    method: "POST",
    path: "/api/v1/vms/{id}/unregister",
    permission: "vm.manage",
    kind: "json",
    keyed: true,
  },
  register_vm: {
    method: "POST",
    path: "/api/v1/datastores/{id}/vms/{vm_id}/register",
    permission: "vm.manage",
    kind: "json",
    keyed: true,
  },
  list_folders: {
    method: "GET",
    path: "/api/v1/folders",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  deploy_controller: {
    method: "POST",
    path: "/api/v1/controller/deploy",
    permission: "vm.manage",
    kind: "json",
    keyed: true,
  },
  list_datastores: {
    method: "GET",
    path: "/api/v1/datastores",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  add_datastore: {
    method: "POST",
    path: "/api/v1/datastores",
    permission: "datastore.manage",
    kind: "json",
    keyed: true,
  },
  get_datastore: {
    method: "GET",
    path: "/api/v1/datastores/{id}",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  remove_datastore: {
    method: "DELETE",
    path: "/api/v1/datastores/{id}",
    permission: "datastore.manage",
    kind: "json",
    keyed: true,
  },
  rename_datastore: {
    method: "PATCH",
    path: "/api/v1/datastores/{id}",
    permission: "datastore.manage",
    kind: "json",
    keyed: false,
  },
  upload_image: {
    method: "POST",
    path: "/api/v1/datastores/{id}/images",
    permission: "datastore.manage",
    kind: "upload",
    keyed: true,
  },
  delete_image: {
    method: "DELETE",
    path: "/api/v1/datastores/{id}/images/{image_id}",
    permission: "datastore.manage",
    kind: "json",
    keyed: true,
  },
  download_image: {
    method: "POST",
    path: "/api/v1/datastores/{id}/downloads",
    permission: "datastore.manage",
    kind: "json",
    keyed: true,
  },
  discard_upload: {
    method: "DELETE",
    path: "/api/v1/datastores/{id}/uploads/{upload_id}",
    permission: "datastore.manage",
    kind: "json",
    keyed: false,
  },
  list_files: {
    method: "GET",
    path: "/api/v1/datastores/{id}/files",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  list_orphans: {
    method: "GET",
    path: "/api/v1/datastores/{id}/orphans",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  list_host_disks: {
    method: "GET",
    path: "/api/v1/hosts/{id}/disks",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  list_declarations: {
    method: "GET",
    path: "/api/v1/clusters/{id}/datastores",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  declare_datastore: {
    method: "POST",
    path: "/api/v1/clusters/{id}/datastores",
    permission: "cluster.manage",
    kind: "json",
    keyed: false,
  },
  apply_declaration: {
    method: "POST",
    path: "/api/v1/clusters/{id}/datastores/{datastore_id}/apply",
    permission: "cluster.manage",
    kind: "json",
    keyed: false,
  },
  withdraw_declaration: {
    method: "DELETE",
    path: "/api/v1/clusters/{id}/datastores/{datastore_id}",
    permission: "cluster.manage",
    kind: "json",
    keyed: false,
  },
  get_networking: {
    method: "GET",
    path: "/api/v1/hosts/{id}/networking",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  change_networking: {
    method: "PATCH",
    path: "/api/v1/hosts/{id}/networking",
    permission: "network.manage",
    kind: "json",
    keyed: false,
  },
  confirm_networking: {
    method: "POST",
    path: "/api/v1/hosts/{id}/networking/changes/{change}/confirm",
    permission: "network.manage",
    kind: "json",
    keyed: false,
  },
  undo_networking: {
    method: "POST",
    path: "/api/v1/hosts/{id}/networking/changes/{change}/undo",
    permission: "network.manage",
    kind: "json",
    keyed: false,
  },
  list_switches: {
    method: "GET",
    path: "/api/v1/switches",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  create_switch: {
    method: "POST",
    path: "/api/v1/switches",
    permission: "cluster.manage",
    kind: "json",
    keyed: false,
  },
  get_switch: {
    method: "GET",
    path: "/api/v1/switches/{id}",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  edit_switch: {
    method: "PATCH",
    path: "/api/v1/switches/{id}",
    permission: "cluster.manage",
    kind: "json",
    keyed: false,
  },
  delete_switch: {
    method: "DELETE",
    path: "/api/v1/switches/{id}",
    permission: "cluster.manage",
    kind: "json",
    keyed: false,
  },
  add_network: {
    method: "POST",
    path: "/api/v1/switches/{id}/networks",
    permission: "cluster.manage",
    kind: "json",
    keyed: false,
  },
  edit_network: {
    method: "PUT",
    path: "/api/v1/switches/{id}/networks/{network_id}",
    permission: "cluster.manage",
    kind: "json",
    keyed: false,
  },
  remove_network: {
    method: "DELETE",
    path: "/api/v1/switches/{id}/networks/{network_id}",
    permission: "cluster.manage",
    kind: "json",
    keyed: false,
  },
  attach_host: {
    method: "PUT",
    path: "/api/v1/switches/{id}/hosts/{host_id}",
    permission: "cluster.manage",
    kind: "json",
    keyed: false,
  },
  detach_host: {
    method: "DELETE",
    path: "/api/v1/switches/{id}/hosts/{host_id}",
    permission: "cluster.manage",
    kind: "json",
    keyed: false,
  },
  apply_switch: {
    method: "POST",
    path: "/api/v1/switches/{id}/apply",
    permission: "cluster.manage",
    kind: "json",
    keyed: false,
  },
  check_switch: {
    method: "POST",
    path: "/api/v1/switches/{id}/check",
    permission: "cluster.manage",
    kind: "json",
    keyed: false,
  },
  list_rule_sets: {
    method: "GET",
    path: "/api/v1/rule-sets",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  create_rule_set: {
    method: "POST",
    path: "/api/v1/rule-sets",
    permission: "network.manage",
    kind: "json",
    keyed: false,
  },
  get_rule_set: {
    method: "GET",
    path: "/api/v1/rule-sets/{id}",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  edit_rule_set: {
    method: "PATCH",
    path: "/api/v1/rule-sets/{id}",
    permission: "network.manage",
    kind: "json",
    keyed: false,
  },
  delete_rule_set: {
    method: "DELETE",
    path: "/api/v1/rule-sets/{id}",
    permission: "network.manage",
    kind: "json",
    keyed: false,
  },
  apply_rule_set: {
    method: "POST",
    path: "/api/v1/rule-sets/{id}/apply",
    permission: "network.manage",
    kind: "json",
    keyed: false,
  },
  get_firewall: {
    method: "GET",
    path: "/api/v1/vms/{id}/firewall",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  set_firewall: {
    method: "PUT",
    path: "/api/v1/vms/{id}/firewall",
    permission: "network.manage",
    kind: "json",
    keyed: true,
  },
  check_migration: {
    method: "GET",
    path: "/api/v1/vms/{id}/destinations",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  migrate_vm: {
    method: "POST",
    path: "/api/v1/vms/{id}/migrate",
    permission: "vm.migrate",
    kind: "json",
    keyed: true,
  },
  get_migration_settings: {
    method: "GET",
    path: "/api/v1/clusters/{id}/migration",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  set_migration_settings: {
    method: "PUT",
    path: "/api/v1/clusters/{id}/migration",
    permission: "cluster.manage",
    kind: "json",
    keyed: false,
  },
  get_ha: {
    method: "GET",
    path: "/api/v1/clusters/{id}/ha",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  set_ha: {
    method: "PUT",
    path: "/api/v1/clusters/{id}/ha",
    permission: "cluster.manage",
    kind: "json",
    keyed: false,
  },
  check_ha: {
    method: "GET",
    path: "/api/v1/clusters/{id}/ha/readiness",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  enable_ha: {
    method: "POST",
    path: "/api/v1/clusters/{id}/ha/enable",
    permission: "cluster.manage",
    kind: "json",
    keyed: false,
  },
  disable_ha: {
    method: "POST",
    path: "/api/v1/clusters/{id}/ha/disable",
    permission: "cluster.manage",
    kind: "json",
    keyed: false,
  },
  list_failovers: {
    method: "GET",
    path: "/api/v1/failovers",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  get_failover: {
    method: "GET",
    path: "/api/v1/failovers/{id}",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  retire_host: {
    method: "POST",
    path: "/api/v1/hosts/{id}/retire",
    permission: "host.manage",
    kind: "json",
    keyed: false,
  },
  end_host_quarantine: {
    method: "DELETE",
    path: "/api/v1/hosts/{id}/quarantine",
    permission: "host.manage",
    kind: "json",
    keyed: false,
  },
  what_if: {
    method: "GET",
    path: "/api/v1/clusters/{id}/what-if",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  get_reserve: {
    method: "GET",
    path: "/api/v1/clusters/{id}/reserve",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  list_affinity_rules: {
    method: "GET",
    path: "/api/v1/clusters/{id}/affinity-rules",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  create_affinity_rule: {
    method: "POST",
    path: "/api/v1/clusters/{id}/affinity-rules",
    permission: "cluster.manage",
    kind: "json",
    keyed: false,
  },
  edit_affinity_rule: {
    method: "PATCH",
    path: "/api/v1/clusters/{id}/affinity-rules/{rule_id}",
    permission: "cluster.manage",
    kind: "json",
    keyed: false,
  },
  delete_affinity_rule: {
    method: "DELETE",
    path: "/api/v1/clusters/{id}/affinity-rules/{rule_id}",
    permission: "cluster.manage",
    kind: "json",
    keyed: false,
  },
  plan_maintenance: {
    method: "GET",
    path: "/api/v1/hosts/{id}/maintenance",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  enter_maintenance: {
    method: "POST",
    path: "/api/v1/hosts/{id}/maintenance/enter",
    permission: "host.manage",
    kind: "json",
    keyed: true,
  },
  exit_maintenance: {
    method: "POST",
    path: "/api/v1/hosts/{id}/maintenance/exit",
    permission: "host.manage",
    kind: "json",
    keyed: true,
  },
  get_balance: {
    method: "GET",
    path: "/api/v1/clusters/{id}/balance",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  set_balance_settings: {
    method: "PUT",
    path: "/api/v1/clusters/{id}/balance",
    permission: "cluster.manage",
    kind: "json",
    keyed: false,
  },
  apply_recommendation: {
    method: "POST",
    path: "/api/v1/clusters/{id}/balance/apply",
    permission: "vm.migrate",
    kind: "json",
    keyed: true,
  },
  get_quorum: {
    method: "GET",
    path: "/api/v1/clusters/{id}/quorum",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  arm_quorum: {
    method: "POST",
    path: "/api/v1/clusters/{id}/quorum/arm",
    permission: "cluster.manage",
    kind: "json",
    keyed: false,
  },
  disarm_quorum: {
    method: "POST",
    path: "/api/v1/clusters/{id}/quorum/disarm",
    permission: "cluster.manage",
    kind: "json",
    keyed: false,
  },
  get_hci: {
    method: "GET",
    path: "/api/v1/clusters/{id}/hci",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  get_hci_samples: {
    method: "GET",
    path: "/api/v1/clusters/{id}/hci/samples",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  list_hci_candidates: {
    method: "GET",
    path: "/api/v1/clusters/{id}/hci/candidates",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  plan_hci: {
    method: "POST",
    path: "/api/v1/clusters/{id}/hci/plan",
    permission: "datastore.manage",
    kind: "json",
    keyed: false,
  },
  enable_hci: {
    method: "POST",
    path: "/api/v1/clusters/{id}/hci/enable",
    permission: "datastore.manage",
    kind: "json",
    keyed: true,
  },
  disable_hci: {
    method: "POST",
    path: "/api/v1/clusters/{id}/hci/disable",
    permission: "datastore.manage",
    kind: "json",
    keyed: true,
  },
  add_hci_disks: {
    method: "POST",
    path: "/api/v1/clusters/{id}/hci/disks",
    permission: "datastore.manage",
    kind: "json",
    keyed: true,
  },
  drain_hci_disk: {
    method: "POST",
    path: "/api/v1/clusters/{id}/hci/disks/{disk}/drain",
    permission: "datastore.manage",
    kind: "json",
    keyed: true,
  },
  refill_hci_disk: {
    method: "POST",
    path: "/api/v1/clusters/{id}/hci/disks/{disk}/refill",
    permission: "datastore.manage",
    kind: "json",
    keyed: true,
  },
  remove_hci_disk: {
    method: "POST",
    path: "/api/v1/clusters/{id}/hci/disks/{disk}/remove",
    permission: "datastore.manage",
    kind: "json",
    keyed: true,
  },
  replace_hci_disk: {
    method: "POST",
    path: "/api/v1/clusters/{id}/hci/disks/{disk}/replace",
    permission: "datastore.manage",
    kind: "json",
    keyed: true,
  },
  add_hci_host: {
    method: "POST",
    path: "/api/v1/clusters/{id}/hci/hosts/{host_id}",
    permission: "datastore.manage",
    kind: "json",
    keyed: true,
  },
  decommission_hci_host: {
    method: "POST",
    path: "/api/v1/clusters/{id}/hci/hosts/{host_id}/decommission",
    permission: "datastore.manage",
    kind: "json",
    keyed: true,
  },
  get_stretch: {
    method: "GET",
    path: "/api/v1/clusters/{id}/stretch",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  set_sites: {
    method: "PUT",
    path: "/api/v1/clusters/{id}/stretch",
    permission: "cluster.manage",
    kind: "json",
    keyed: false,
  },
  check_stretch: {
    method: "GET",
    path: "/api/v1/clusters/{id}/stretch/readiness",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  enable_stretch: {
    method: "POST",
    path: "/api/v1/clusters/{id}/stretch/enable",
    permission: "cluster.manage",
    kind: "json",
    keyed: true,
  },
  disable_stretch: {
    method: "POST",
    path: "/api/v1/clusters/{id}/stretch/disable",
    permission: "cluster.manage",
    kind: "json",
    keyed: true,
  },
  evacuate_site: {
    method: "POST",
    path: "/api/v1/clusters/{id}/stretch/sites/{site_id}/evacuate",
    permission: "host.manage",
    kind: "json",
    keyed: true,
  },
  return_site: {
    method: "POST",
    path: "/api/v1/clusters/{id}/stretch/sites/{site_id}/return",
    permission: "host.manage",
    kind: "json",
    keyed: true,
  },
  prefer_site: {
    method: "PUT",
    path: "/api/v1/vms/{id}/site",
    permission: "vm.manage",
    kind: "json",
    keyed: false,
  },
  list_users: {
    method: "GET",
    path: "/api/v1/users",
    permission: "access.manage",
    kind: "json",
    keyed: false,
  },
  create_user: {
    method: "POST",
    path: "/api/v1/users",
    permission: "access.manage",
    kind: "json",
    keyed: false,
  },
  edit_user: {
    method: "PATCH",
    path: "/api/v1/users/{id}",
    permission: "access.manage",
    kind: "json",
    keyed: false,
  },
  delete_user: {
    method: "DELETE",
    path: "/api/v1/users/{id}",
    permission: "access.manage",
    kind: "json",
    keyed: false,
  },
  list_groups: {
    method: "GET",
    path: "/api/v1/groups",
    permission: "access.manage",
    kind: "json",
    keyed: false,
  },
  create_group: {
    method: "POST",
    path: "/api/v1/groups",
    permission: "access.manage",
    kind: "json",
    keyed: false,
  },
  edit_group: {
    method: "PATCH",
    path: "/api/v1/groups/{id}",
    permission: "access.manage",
    kind: "json",
    keyed: false,
  },
  delete_group: {
    method: "DELETE",
    path: "/api/v1/groups/{id}",
    permission: "access.manage",
    kind: "json",
    keyed: false,
  },
  list_capabilities: {
    method: "GET",
    path: "/api/v1/capabilities",
    permission: "session.use",
    kind: "json",
    keyed: false,
  },
  list_roles: {
    method: "GET",
    path: "/api/v1/roles",
    permission: "access.manage",
    kind: "json",
    keyed: false,
  },
  create_role: {
    method: "POST",
    path: "/api/v1/roles",
    permission: "access.manage",
    kind: "json",
    keyed: false,
  },
  edit_role: {
    method: "PATCH",
    path: "/api/v1/roles/{id}",
    permission: "access.manage",
    kind: "json",
    keyed: false,
  },
  delete_role: {
    method: "DELETE",
    path: "/api/v1/roles/{id}",
    permission: "access.manage",
    kind: "json",
    keyed: false,
  },
  list_grants: {
    method: "GET",
    path: "/api/v1/grants",
    permission: "access.manage",
    kind: "json",
    keyed: false,
  },
  create_grant: {
    method: "POST",
    path: "/api/v1/grants",
    permission: "access.manage",
    kind: "json",
    keyed: false,
  },
  delete_grant: {
    method: "DELETE",
    path: "/api/v1/grants/{id}",
    permission: "access.manage",
    kind: "json",
    keyed: false,
  },
  list_own_sessions: {
    method: "GET",
    path: "/api/v1/account/sessions",
    permission: "account.manage",
    kind: "json",
    keyed: false,
  },
  end_own_session: {
    method: "DELETE",
    path: "/api/v1/account/sessions/{id}",
    permission: "account.manage",
    kind: "json",
    keyed: false,
  },
  list_sessions: {
    method: "GET",
    path: "/api/v1/sessions",
    permission: "access.manage",
    kind: "json",
    keyed: false,
  },
  end_session: {
    method: "DELETE",
    path: "/api/v1/sessions/{id}",
    permission: "access.manage",
    kind: "json",
    keyed: false,
  },
  get_sign_in_settings: {
    method: "GET",
    path: "/api/v1/sign-in",
    permission: "sign-in.manage",
    kind: "json",
    keyed: false,
  },
  set_directory: {
    method: "PUT",
    path: "/api/v1/sign-in/directory",
    permission: "sign-in.manage",
    kind: "json",
    keyed: false,
  },
  remove_directory: {
    method: "DELETE",
    path: "/api/v1/sign-in/directory",
    permission: "sign-in.manage",
    kind: "json",
    keyed: false,
  },
  try_directory: {
    method: "POST",
    path: "/api/v1/sign-in/directory/trial",
    permission: "sign-in.manage",
    kind: "json",
    keyed: false,
  },
  set_provider: {
    method: "PUT",
    path: "/api/v1/sign-in/provider",
    permission: "sign-in.manage",
    kind: "json",
    keyed: false,
  },
  remove_provider: {
    method: "DELETE",
    path: "/api/v1/sign-in/provider",
    permission: "sign-in.manage",
    kind: "json",
    keyed: false,
  },
  try_provider: {
    method: "POST",
    path: "/api/v1/sign-in/provider/trial",
    permission: "sign-in.manage",
    kind: "json",
    keyed: false,
  },
  start_single_sign_on: {
    method: "POST",
    path: "/api/v1/session/single-sign-on",
    permission: "public",
    kind: "json",
    keyed: false,
  },
  finish_single_sign_on: {
    method: "PUT",
    path: "/api/v1/session/single-sign-on",
    permission: "public",
    kind: "json",
    keyed: false,
  },
  get_second_factor: {
    method: "GET",
    path: "/api/v1/account/second-factor",
    permission: "account.manage",
    kind: "json",
    keyed: false,
  },
  begin_second_factor: {
    method: "POST",
    path: "/api/v1/account/second-factor",
    permission: "account.manage",
    kind: "json",
    keyed: false,
  },
  confirm_second_factor: {
    method: "PUT",
    path: "/api/v1/account/second-factor",
    permission: "account.manage",
    kind: "json",
    keyed: false,
  },
  renew_recovery_codes: {
    method: "POST",
    path: "/api/v1/account/second-factor/recovery-codes",
    permission: "account.manage",
    kind: "json",
    keyed: false,
  },
  remove_second_factor: {
    method: "POST",
    path: "/api/v1/account/second-factor/removal",
    permission: "account.manage",
    kind: "json",
    keyed: false,
  },
  list_second_factors: {
    method: "GET",
    path: "/api/v1/second-factors",
    permission: "access.manage",
    kind: "json",
    keyed: false,
  },
  reset_second_factor: {
    method: "DELETE",
    path: "/api/v1/second-factors/{id}",
    permission: "access.manage",
    kind: "json",
    keyed: false,
  },
  list_past_alarms: {
    method: "GET",
    path: "/api/v1/past-alarms",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  acknowledge_alarm: {
    method: "PUT",
    path: "/api/v1/alarms/{id}/acknowledgement",
    permission: "alarm.handle",
    kind: "json",
    keyed: false,
  },
  unacknowledge_alarm: {
    method: "DELETE",
    path: "/api/v1/alarms/{id}/acknowledgement",
    permission: "alarm.handle",
    kind: "json",
    keyed: false,
  },
  silence_alarm: {
    method: "PUT",
    path: "/api/v1/alarms/{id}/silence",
    permission: "alarm.handle",
    kind: "json",
    keyed: false,
  },
  unsilence_alarm: {
    method: "DELETE",
    path: "/api/v1/alarms/{id}/silence",
    permission: "alarm.handle",
    kind: "json",
    keyed: false,
  },
  get_checklist: {
    method: "GET",
    path: "/api/v1/checklist",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  get_fleet_samples: {
    method: "GET",
    path: "/api/v1/fleet/samples",
    permission: "metrics.read",
    kind: "json",
    keyed: false,
  },
  list_channels: {
    method: "GET",
    path: "/api/v1/channels",
    permission: "notification.manage",
    kind: "json",
    keyed: false,
  },
  create_channel: {
    method: "POST",
    path: "/api/v1/channels",
    permission: "notification.manage",
    kind: "json",
    keyed: false,
  },
  edit_channel: {
    method: "PUT",
    path: "/api/v1/channels/{id}",
    permission: "notification.manage",
    kind: "json",
    keyed: false,
  },
  delete_channel: {
    method: "DELETE",
    path: "/api/v1/channels/{id}",
    permission: "notification.manage",
    kind: "json",
    keyed: false,
  },
  test_channel: {
    method: "POST",
    path: "/api/v1/channels/{id}/test",
    permission: "notification.manage",
    kind: "json",
    keyed: false,
  },
  get_controller_certificate: {
    method: "GET",
    path: "/api/v1/controller/certificate",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  upload_controller_certificate: {
    method: "PUT",
    path: "/api/v1/controller/certificate",
    permission: "certificate.manage",
    kind: "json",
    keyed: false,
  },
  request_controller_certificate: {
    method: "POST",
    path: "/api/v1/controller/certificate/request",
    permission: "certificate.manage",
    kind: "json",
    keyed: false,
  },
  self_sign_controller: {
    method: "POST",
    path: "/api/v1/controller/certificate/self-signed",
    permission: "certificate.manage",
    kind: "json",
    keyed: false,
  },
  set_controller_acme: {
    method: "PUT",
    path: "/api/v1/controller/certificate/acme",
    permission: "certificate.manage",
    kind: "json",
    keyed: false,
  },
  stop_controller_acme: {
    method: "DELETE",
    path: "/api/v1/controller/certificate/acme",
    permission: "certificate.manage",
    kind: "json",
    keyed: false,
  },
  get_host_certificate: {
    method: "GET",
    path: "/api/v1/hosts/{id}/certificate",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  upload_host_certificate: {
    method: "PUT",
    path: "/api/v1/hosts/{id}/certificate",
    permission: "certificate.manage",
    kind: "json",
    keyed: false,
  },
  request_host_certificate: {
    method: "POST",
    path: "/api/v1/hosts/{id}/certificate/request",
    permission: "certificate.manage",
    kind: "json",
    keyed: false,
  },
  self_sign_host: {
    method: "POST",
    path: "/api/v1/hosts/{id}/certificate/self-signed",
    permission: "certificate.manage",
    kind: "json",
    keyed: false,
  },
  set_host_acme: {
    method: "PUT",
    path: "/api/v1/hosts/{id}/certificate/acme",
    permission: "certificate.manage",
    kind: "json",
    keyed: false,
  },
  stop_host_acme: {
    method: "DELETE",
    path: "/api/v1/hosts/{id}/certificate/acme",
    permission: "certificate.manage",
    kind: "json",
    keyed: false,
  },
  trust_host: {
    method: "PUT",
    path: "/api/v1/hosts/{id}/certificate/trust",
    permission: "host.manage",
    kind: "json",
    keyed: false,
  },
  make_controller_backup: {
    method: "POST",
    path: "/api/v1/controller/backups",
    permission: "controller.backup",
    kind: "json",
    keyed: false,
  },
  read_controller_backup: {
    method: "GET",
    path: "/api/v1/controller/backups/{id}",
    permission: "controller.backup",
    kind: "json",
    keyed: false,
  },
  get_backup_status: {
    method: "GET",
    path: "/api/v1/controller/backup-schedule",
    permission: "controller.backup",
    kind: "json",
    keyed: false,
  },
  set_backup_schedule: {
    method: "PUT",
    path: "/api/v1/controller/backup-schedule",
    permission: "controller.backup",
    kind: "json",
    keyed: false,
  },
  end_backup_schedule: {
    method: "DELETE",
    path: "/api/v1/controller/backup-schedule",
    permission: "controller.backup",
    kind: "json",
    keyed: false,
  },
  run_backup_schedule: {
    method: "POST",
    path: "/api/v1/controller/backup-schedule/run",
    permission: "controller.backup",
    kind: "json",
    keyed: false,
  },
  list_stored_backups: {
    method: "GET",
    path: "/api/v1/controller/stored-backups",
    permission: "controller.backup",
    kind: "json",
    keyed: false,
  },
  read_stored_backup: {
    method: "GET",
    path: "/api/v1/controller/stored-backups/{name}",
    permission: "controller.backup",
    kind: "json",
    keyed: false,
  },
  begin_restore: {
    method: "POST",
    path: "/api/v1/restore",
    permission: "public",
    kind: "json",
    keyed: false,
  },
  send_backup: {
    method: "PUT",
    path: "/api/v1/restore/{token}",
    permission: "public",
    kind: "upload",
    keyed: false,
  },
  rotate_host_token: {
    method: "POST",
    path: "/api/v1/hosts/{id}/token",
    permission: "host.manage",
    kind: "json",
    keyed: false,
  },
  get_cluster_update: {
    method: "GET",
    path: "/api/v1/clusters/{id}/update",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  upload_cluster_update: {
    method: "POST",
    path: "/api/v1/clusters/{id}/update",
    permission: "host.update",
    kind: "upload",
    keyed: false,
  },
  discard_cluster_update: {
    method: "DELETE",
    path: "/api/v1/clusters/{id}/update",
    permission: "host.update",
    kind: "json",
    keyed: false,
  },
  check_rollout: {
    method: "GET",
    path: "/api/v1/clusters/{id}/update/check",
    permission: "host.update",
    kind: "json",
    keyed: false,
  },
  update_cluster: {
    method: "POST",
    path: "/api/v1/clusters/{id}/update/start",
    permission: "host.update",
    kind: "json",
    keyed: true,
  },
  roll_back_cluster: {
    method: "POST",
    path: "/api/v1/clusters/{id}/update/rollback",
    permission: "host.update",
    kind: "json",
    keyed: true,
  },
  get_release_feed: {
    method: "GET",
    path: "/api/v1/release-feed",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  set_release_feed: {
    method: "PUT",
    path: "/api/v1/release-feed",
    permission: "controller.update",
    kind: "json",
    keyed: false,
  },
  check_release_feed: {
    method: "POST",
    path: "/api/v1/release-feed/check",
    permission: "controller.update",
    kind: "json",
    keyed: false,
  },
  list_audit: {
    method: "GET",
    path: "/api/v1/audit",
    permission: "audit.read",
    kind: "json",
    keyed: false,
  },
  export_audit: {
    method: "GET",
    path: "/api/v1/audit/export",
    permission: "audit.read",
    kind: "json",
    keyed: false,
  },
  verify_audit: {
    method: "POST",
    path: "/api/v1/audit/verify",
    permission: "audit.read",
    kind: "json",
    keyed: false,
  },
  get_mesh: {
    method: "GET",
    path: "/api/v1/mesh",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  enable_mesh: {
    method: "PUT",
    path: "/api/v1/mesh",
    permission: "estate.manage",
    kind: "json",
    keyed: false,
  },
  disable_mesh: {
    method: "DELETE",
    path: "/api/v1/mesh",
    permission: "estate.manage",
    kind: "json",
    keyed: false,
  },
  set_mesh_endpoint: {
    method: "PUT",
    path: "/api/v1/mesh/nodes/{id}/endpoint",
    permission: "estate.manage",
    kind: "json",
    keyed: false,
  },
  run_doctor: {
    method: "GET",
    path: "/api/v1/doctor",
    permission: "host.diagnose",
    kind: "json",
    keyed: false,
  },
  get_own_estate: {
    method: "GET",
    path: "/api/v1/estate",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  edit_own_estate: {
    method: "PATCH",
    path: "/api/v1/estate",
    permission: "estate.manage",
    kind: "json",
    keyed: false,
  },
  invite_estate: {
    method: "POST",
    path: "/api/v1/estate/invitations",
    permission: "estate.manage",
    kind: "json",
    keyed: false,
  },
  list_invitations: {
    method: "GET",
    path: "/api/v1/estate/invitations",
    permission: "estate.manage",
    kind: "json",
    keyed: false,
  },
  withdraw_invitation: {
    method: "DELETE",
    path: "/api/v1/estate/invitations/{id}",
    permission: "estate.manage",
    kind: "json",
    keyed: false,
  },
  list_estates: {
    method: "GET",
    path: "/api/v1/estates",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  join_estate: {
    method: "POST",
    path: "/api/v1/estates",
    permission: "estate.manage",
    kind: "json",
    keyed: false,
  },
  get_estate: {
    method: "GET",
    path: "/api/v1/estates/{id}",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  edit_estate: {
    method: "PATCH",
    path: "/api/v1/estates/{id}",
    permission: "estate.manage",
    kind: "json",
    keyed: false,
  },
  detach_estate: {
    method: "DELETE",
    path: "/api/v1/estates/{id}",
    permission: "estate.manage",
    kind: "json",
    keyed: false,
  },
  list_reinstalls: {
    method: "GET",
    path: "/api/v1/reinstalls",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  confirm_reinstall: {
    method: "POST",
    path: "/api/v1/hosts/{id}/reinstalled",
    permission: "host.manage",
    kind: "json",
    keyed: false,
  },
  get_reach: {
    method: "GET",
    path: "/api/v1/reach",
    permission: "estate.manage",
    kind: "json",
    keyed: false,
  },
  far_list_hosts: {
    method: "GET",
    path: "/api/v1/estates/{estate}/hosts",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  far_list_vms: {
    method: "GET",
    path: "/api/v1/estates/{estate}/vms",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  far_get_vm: {
    method: "GET",
    path: "/api/v1/estates/{estate}/vms/{id}",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  far_edit_vm: {
    method: "PATCH",
    path: "/api/v1/estates/{estate}/vms/{id}",
    permission: "vm.manage",
    kind: "json",
    keyed: true,
  },
  far_start_vm: {
    method: "POST",
    path: "/api/v1/estates/{estate}/vms/{id}/start",
    permission: "vm.power",
    kind: "json",
    keyed: true,
  },
  far_stop_vm: {
    method: "POST",
    path: "/api/v1/estates/{estate}/vms/{id}/stop",
    permission: "vm.power",
    kind: "json",
    keyed: true,
  },
  far_reboot_vm: {
    method: "POST",
    path: "/api/v1/estates/{estate}/vms/{id}/reboot",
    permission: "vm.power",
    kind: "json",
    keyed: true,
  },
  far_reset_vm: {
    method: "POST",
    path: "/api/v1/estates/{estate}/vms/{id}/reset",
    permission: "vm.power",
    kind: "json",
    keyed: true,
  },
  far_pause_vm: {
    method: "POST",
    path: "/api/v1/estates/{estate}/vms/{id}/pause",
    permission: "vm.power",
    kind: "json",
    keyed: true,
  },
  far_suspend_vm: {
    method: "POST",
    path: "/api/v1/estates/{estate}/vms/{id}/suspend",
    permission: "vm.power",
    kind: "json",
    keyed: true,
  },
  far_resume_vm: {
    method: "POST",
    path: "/api/v1/estates/{estate}/vms/{id}/resume",
    permission: "vm.power",
    kind: "json",
    keyed: true,
  },
  far_get_guest: {
    method: "GET",
    path: "/api/v1/estates/{estate}/vms/{id}/guest",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  far_run_in_guest: {
    method: "POST",
    path: "/api/v1/estates/{estate}/vms/{id}/exec",
    permission: "vm.exec",
    kind: "json",
    keyed: false,
  },
  far_read_guest_file: {
    method: "POST",
    path: "/api/v1/estates/{estate}/vms/{id}/files/read",
    permission: "vm.exec",
    kind: "json",
    keyed: false,
  },
  far_write_guest_file: {
    method: "POST",
    path: "/api/v1/estates/{estate}/vms/{id}/files/write",
    permission: "vm.exec",
    kind: "json",
    keyed: false,
  },
  far_open_console: {
    method: "GET",
    path: "/api/v1/estates/{estate}/vms/{id}/console",
    permission: "vm.console",
    kind: "stream",
    keyed: false,
  },
  far_open_serial: {
    method: "GET",
    path: "/api/v1/estates/{estate}/vms/{id}/serial",
    permission: "vm.console",
    kind: "stream",
    keyed: false,
  },
  far_create_ticket: {
    method: "POST",
    path: "/api/v1/estates/{estate}/vms/{id}/console-tickets",
    permission: "vm.console",
    kind: "json",
    keyed: false,
  },
  far_redeem_ticket: {
    method: "GET",
    path: "/api/v1/estates/{estate}/consoles/{ticket}",
    permission: "public",
    kind: "stream",
    keyed: false,
  },
  far_create_snapshot: {
    method: "POST",
    path: "/api/v1/estates/{estate}/vms/{id}/snapshots",
    permission: "vm.manage",
    kind: "json",
    keyed: true,
  },
  far_revert_snapshot: {
    method: "POST",
    path: "/api/v1/estates/{estate}/vms/{id}/snapshots/{snapshot_id}/revert",
    permission: "vm.manage",
    kind: "json",
    keyed: true,
  },
  far_delete_snapshot: {
    method: "DELETE",
    path: "/api/v1/estates/{estate}/vms/{id}/snapshots/{snapshot_id}",
    permission: "vm.manage",
    kind: "json",
    keyed: true,
  },
  far_list_affinity_rules: {
    method: "GET",
    path: "/api/v1/estates/{estate}/clusters/{id}/affinity-rules",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  far_create_affinity_rule: {
    method: "POST",
    path: "/api/v1/estates/{estate}/clusters/{id}/affinity-rules",
    permission: "cluster.manage",
    kind: "json",
    keyed: false,
  },
  far_edit_affinity_rule: {
    method: "PATCH",
    path: "/api/v1/estates/{estate}/clusters/{id}/affinity-rules/{rule_id}",
    permission: "cluster.manage",
    kind: "json",
    keyed: false,
  },
  far_delete_affinity_rule: {
    method: "DELETE",
    path: "/api/v1/estates/{estate}/clusters/{id}/affinity-rules/{rule_id}",
    permission: "cluster.manage",
    kind: "json",
    keyed: false,
  },
  far_list_backup_jobs: {
    method: "GET",
    path: "/api/v1/estates/{estate}/backup-jobs",
    permission: "backup.manage",
    kind: "json",
    keyed: false,
  },
  far_edit_backup_job: {
    method: "PATCH",
    path: "/api/v1/estates/{estate}/backup-jobs/{id}",
    permission: "backup.manage",
    kind: "json",
    keyed: false,
  },
  list_fleet_estates: {
    method: "GET",
    path: "/api/v1/fleet/estates",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  list_fleet_vms: {
    method: "GET",
    path: "/api/v1/fleet/vms",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  list_fleet_folders: {
    method: "GET",
    path: "/api/v1/fleet/folders",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  list_fleet_hosts: {
    method: "GET",
    path: "/api/v1/fleet/hosts",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  list_fleet_tasks: {
    method: "GET",
    path: "/api/v1/fleet/tasks",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  list_fleet_alarms: {
    method: "GET",
    path: "/api/v1/fleet/alarms",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  list_fleet_versions: {
    method: "GET",
    path: "/api/v1/fleet/versions",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  search_fleet_logs: {
    method: "GET",
    path: "/api/v1/fleet/logs",
    permission: "host.diagnose",
    kind: "json",
    keyed: false,
  },
  get_verdict: {
    method: "GET",
    path: "/api/v1/estates/{id}/verdict",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  set_host_provider: {
    method: "PUT",
    path: "/api/v1/hosts/{id}/provider",
    permission: "host.manage",
    kind: "json",
    keyed: false,
  },
  get_doors: {
    method: "GET",
    path: "/api/v1/doors",
    permission: "estate.manage",
    kind: "json",
    keyed: false,
  },
  set_dns_zone: {
    method: "PUT",
    path: "/api/v1/doors/zones",
    permission: "estate.manage",
    kind: "json",
    keyed: false,
  },
  remove_dns_zone: {
    method: "DELETE",
    path: "/api/v1/doors/zones/{name}",
    permission: "estate.manage",
    kind: "json",
    keyed: false,
  },
  open_node_door: {
    method: "PUT",
    path: "/api/v1/doors/hosts/{id}",
    permission: "estate.manage",
    kind: "json",
    keyed: false,
  },
  close_node_door: {
    method: "DELETE",
    path: "/api/v1/doors/hosts/{id}",
    permission: "estate.manage",
    kind: "json",
    keyed: false,
  },
  set_front_door: {
    method: "PUT",
    path: "/api/v1/doors/front",
    permission: "estate.manage",
    kind: "json",
    keyed: false,
  },
  remove_front_door: {
    method: "DELETE",
    path: "/api/v1/doors/front",
    permission: "estate.manage",
    kind: "json",
    keyed: false,
  },
  share_front_door: {
    method: "PUT",
    path: "/api/v1/doors/front/shares/{id}",
    permission: "estate.manage",
    kind: "json",
    keyed: false,
  },
  unshare_front_door: {
    method: "DELETE",
    path: "/api/v1/doors/front/shares/{id}",
    permission: "estate.manage",
    kind: "json",
    keyed: false,
  },
  stand_in: {
    method: "PUT",
    path: "/api/v1/doors/offered/{id}",
    permission: "estate.manage",
    kind: "json",
    keyed: false,
  },
  stand_down: {
    method: "DELETE",
    path: "/api/v1/doors/offered/{id}",
    permission: "estate.manage",
    kind: "json",
    keyed: false,
  },
  plan_import: {
    method: "POST",
    path: "/api/v1/import-plans",
    permission: "vm.manage",
    kind: "json",
    keyed: true,
  },
  import_vms: {
    method: "POST",
    path: "/api/v1/imports",
    permission: "vm.manage",
    kind: "json",
    keyed: true,
  },
  send_package: {
    method: "PUT",
    path: "/api/v1/imports/{id}",
    permission: "vm.manage",
    kind: "upload",
    keyed: false,
  },
  export_vm: {
    method: "POST",
    path: "/api/v1/vms/{id}/export",
    permission: "vm.manage",
    kind: "json",
    keyed: true,
  },
  fetch_export: {
    method: "GET",
    path: "/api/v1/exports/{id}",
    permission: "vm.manage",
    kind: "json",
    keyed: false,
  },
  list_repositories: {
    method: "GET",
    path: "/api/v1/backup-repositories",
    permission: "backup.manage",
    kind: "json",
    keyed: false,
  },
  add_repository: {
    method: "POST",
    path: "/api/v1/backup-repositories",
    permission: "backup.manage",
    kind: "json",
    keyed: false,
  },
  edit_repository: {
    method: "PATCH",
    path: "/api/v1/backup-repositories/{id}",
    permission: "backup.manage",
    kind: "json",
    keyed: false,
  },
  remove_repository: {
    method: "DELETE",
    path: "/api/v1/backup-repositories/{id}",
    permission: "backup.manage",
    kind: "json",
    keyed: false,
  },
  reveal_repository_key: {
    method: "POST",
    path: "/api/v1/backup-repositories/{id}/key",
    permission: "backup.manage",
    kind: "json",
    keyed: false,
  },
  scan_repository: {
    method: "POST",
    path: "/api/v1/backup-repositories/{id}/scan",
    permission: "backup.manage",
    kind: "json",
    keyed: true,
  },
  prune_repository: {
    method: "POST",
    path: "/api/v1/backup-repositories/{id}/prune",
    permission: "backup.manage",
    kind: "json",
    keyed: true,
  },
  check_backups: {
    method: "POST",
    path: "/api/v1/backup-repositories/{id}/check",
    permission: "backup.manage",
    kind: "json",
    keyed: true,
  },
  list_backup_jobs: {
    method: "GET",
    path: "/api/v1/backup-jobs",
    permission: "backup.manage",
    kind: "json",
    keyed: false,
  },
  create_backup_job: {
    method: "POST",
    path: "/api/v1/backup-jobs",
    permission: "backup.manage",
    kind: "json",
    keyed: false,
  },
  get_backup_job: {
    method: "GET",
    path: "/api/v1/backup-jobs/{id}",
    permission: "backup.manage",
    kind: "json",
    keyed: false,
  },
  edit_backup_job: {
    method: "PATCH",
    path: "/api/v1/backup-jobs/{id}",
    permission: "backup.manage",
    kind: "json",
    keyed: false,
  },
  delete_backup_job: {
    method: "DELETE",
    path: "/api/v1/backup-jobs/{id}",
    permission: "backup.manage",
    kind: "json",
    keyed: false,
  },
  run_backup_job: {
    method: "POST",
    path: "/api/v1/backup-jobs/{id}/run",
    permission: "backup.manage",
    kind: "json",
    keyed: true,
  },
  get_vm_backups: {
    method: "GET",
    path: "/api/v1/vms/{id}/backups",
    permission: "inventory.read",
    kind: "json",
    keyed: false,
  },
  take_backup: {
    method: "POST",
    path: "/api/v1/vms/{id}/backups",
    permission: "vm.backup",
    kind: "json",
    keyed: true,
  },
  get_boot_screenshot: {
    method: "GET",
    path: "/api/v1/vms/{id}/backups/screenshot",
    permission: "vm.backup",
    kind: "json",
    keyed: false,
  },
  list_backups: {
    method: "GET",
    path: "/api/v1/backups",
    permission: "vm.backup",
    kind: "json",
    keyed: false,
  },
  get_backup: {
    method: "GET",
    path: "/api/v1/backups/{id}",
    permission: "vm.backup",
    kind: "json",
    keyed: false,
  },
  delete_backup: {
    method: "DELETE",
    path: "/api/v1/backups/{id}",
    permission: "backup.manage",
    kind: "json",
    keyed: true,
  },
  restore_backup: {
    method: "POST",
    path: "/api/v1/backups/{id}/restore",
    permission: "vm.backup",
    kind: "json",
    keyed: true,
  },
  restore_backup_in_place: {
    method: "POST",
    path: "/api/v1/backups/{id}/restore-in-place",
    permission: "vm.backup",
    kind: "json",
    keyed: true,
  },
  boot_backup: {
    method: "POST",
    path: "/api/v1/backups/{id}/test",
    permission: "vm.backup",
    kind: "json",
    keyed: true,
  },
} as const;
