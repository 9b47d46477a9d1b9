"""What a caller of the public API can be allowed to do."""

SESSION = "session.use"
ACCOUNT = "account.manage"
READ = "inventory.read"
MANAGE_HOSTS = "host.manage"
MANAGE_CLUSTERS = "cluster.manage"
MANAGE_VMS = "vm.manage"
POWER_VMS = "vm.power"
RUN_IN_GUESTS = "vm.exec"
USE_CONSOLES = "vm.console"
MANAGE_STORAGE = "datastore.manage"
MANAGE_NETWORKS = "network.manage"
MIGRATE_VMS = "vm.migrate"
DIAGNOSE_HOSTS = "host.diagnose"
MANAGE_HOST_USERS = "host.users"
DIAGNOSE_CONTROLLER = "controller.diagnose"
UPDATE_HOSTS = "host.update"
UPDATE_CONTROLLER = "controller.update"
CANCEL_TASKS = "task.cancel"
READ_AUDIT = "audit.read"
MANAGE_PEOPLE = "access.manage"
MANAGE_SIGN_IN = "sign-in.manage"
HANDLE_ALARMS = "alarm.handle"
MANAGE_NOTIFICATIONS = "notification.manage"
READ_METRICS = "metrics.read"
MANAGE_CERTIFICATES = "certificate.manage"
BACK_UP_CONTROLLER = "controller.backup"
MANAGE_ESTATES = "estate.manage"
BACK_UP_VMS = "vm.backup"
MANAGE_BACKUPS = "backup.manage"

SCOPED = {
    READ: "See VMs, hosts, datastores, networks, tasks and alarms",
    POWER_VMS: "Start, stop, pause and restart VMs",
    USE_CONSOLES: "Open VMs' screens and serial ports",
    RUN_IN_GUESTS: "Run programs in guests, and read and write their files",
    MANAGE_VMS: "Create, clone, edit, snapshot and delete VMs",
    MIGRATE_VMS: "Move VMs to other hosts and datastores",
    BACK_UP_VMS: "Back up VMs, and restore them",
    MANAGE_STORAGE: "Manage datastores, images and pooled storage",
    MANAGE_NETWORKS: "Change hosts' networking and VMs' firewalls",
    MANAGE_HOSTS: "Pair and remove hosts, and put them in maintenance",
    MANAGE_CLUSTERS: "Manage clusters, their switches, HA and balancing",
    DIAGNOSE_HOSTS: "Read hosts' logs, and make support bundles",
    UPDATE_HOSTS: "Update hosts",
    MANAGE_HOST_USERS: "Manage hosts' local users",
    CANCEL_TASKS: "Cancel tasks",
    HANDLE_ALARMS: "Acknowledge and silence alarms",
    MANAGE_PEOPLE: "Grant roles and, on the fleet, manage users, groups, roles and sessions",
}
"""Those that can be held on a cluster or a folder."""

FLEET_WIDE = {
    READ_AUDIT: "Read, export and verify the audit record",
    READ_METRICS: "Read /metrics",
    MANAGE_NOTIFICATIONS: "Say where alarms and logs are sent",
    MANAGE_CERTIFICATES: "Replace certificates",
    DIAGNOSE_CONTROLLER: "Read the controller's logs, and make its support bundle",
    UPDATE_CONTROLLER: "Update the controller, and change the VM that it runs in",
    MANAGE_SIGN_IN: "Set up the directory and single sign-on",
    BACK_UP_CONTROLLER: "Back up the controller, with all its secrets",
    MANAGE_BACKUPS: "Manage backup repositories and jobs, and restore any VM from them",
    MANAGE_ESTATES: "Join and detach other estates, and manage the mesh and its doors",
}
"""Those that mean nothing on less than the fleet."""

GRANTABLE = SCOPED | FLEET_WIDE
PERSONAL = frozenset({SESSION, ACCOUNT})
"""Every user has these."""

ADMINS_ONLY = frozenset({MANAGE_SIGN_IN, BACK_UP_CONTROLLER, MANAGE_ESTATES})
"""Each is a way to gain all the others, so no custom role has one."""
