"""The controller's public API."""

from moorage_core.api.capabilities import (
    ACCOUNT,
    CANCEL_TASKS,
    DIAGNOSE_CONTROLLER,
    DIAGNOSE_HOSTS,
    GRANTABLE,
    MANAGE_CLUSTERS,
    MANAGE_HOST_USERS,
    MANAGE_HOSTS,
    PERSONAL,
    READ,
    SESSION,
    UPDATE_CONTROLLER,
    UPDATE_HOSTS,
)
from moorage_core.api.controller_audit import AuditOperations
from moorage_core.api.controller_availability import AvailabilityOperations
from moorage_core.api.controller_backups import BackupOperations
from moorage_core.api.controller_certificates import CertificateOperations
from moorage_core.api.controller_doors import DoorOperations
from moorage_core.api.controller_estates import EstateOperations
from moorage_core.api.controller_far import FarOperations
from moorage_core.api.controller_fleet import FleetOperations
from moorage_core.api.controller_hci import HciOperations
from moorage_core.api.controller_health import HealthOperations
from moorage_core.api.controller_imports import ImportOperations
from moorage_core.api.controller_mesh import MeshOperations
from moorage_core.api.controller_migration import MigrationOperations
from moorage_core.api.controller_networks import NetworkOperations
from moorage_core.api.controller_people import PeopleOperations
from moorage_core.api.controller_quorum import QuorumOperations
from moorage_core.api.controller_recovery import RecoveryOperations
from moorage_core.api.controller_rollouts import RolloutOperations
from moorage_core.api.controller_scheduling import SchedulingOperations
from moorage_core.api.controller_sign_in import SignInOperations
from moorage_core.api.controller_storage import StorageOperations
from moorage_core.api.controller_stretch import StretchOperations
from moorage_core.api.controller_upkeep import UpkeepOperations
from moorage_core.api.controller_vms import VmOperations
from moorage_core.api.operation import PUBLIC, Deadline, Operation
from moorage_core.contracts import (
    access,
    appliance,
    devices,
    fleet,
    monitoring,
    tasks,
    update_requests,
    updates,
)
from moorage_core.contracts.common import Done, Nothing


class ControllerApi(
    VmOperations,
    StorageOperations,
    NetworkOperations,
    MigrationOperations,
    AvailabilityOperations,
    SchedulingOperations,
    UpkeepOperations,
    QuorumOperations,
    HciOperations,
    StretchOperations,
    PeopleOperations,
    SignInOperations,
    HealthOperations,
    CertificateOperations,
    RecoveryOperations,
    RolloutOperations,
    AuditOperations,
    MeshOperations,
    EstateOperations,
    FarOperations,
    FleetOperations,
    DoorOperations,
    ImportOperations,
    BackupOperations,
):
    # Access
    get_welcome = Operation(
        "GET /welcome", Nothing, access.Welcome, PUBLIC, "Read what to show before sign-in"
    )
    set_up = Operation(
        "POST /setup",
        access.SetUp,
        access.Session,
        PUBLIC,
        "Create a new controller's admin account, and sign a browser in",
    )
    sign_in = Operation("POST /session", access.SignIn, access.Session, PUBLIC, "Sign a browser in")
    get_session = Operation("GET /session", Nothing, access.Session, SESSION, "Read who is calling")
    sign_out = Operation(
        "DELETE /session",
        Nothing,
        Done,
        SESSION,
        "End the calling session, or revoke the calling token",
    )
    change_password = Operation(
        "PUT /account/password",
        access.ChangePassword,
        Done,
        ACCOUNT,
        "Change the password, and end the account's other sessions",
    )
    exchange_password = Operation(
        "POST /tokens/exchange",
        access.ExchangePassword,
        access.NewToken,
        PUBLIC,
        "Trade a password for an API token",
    )
    create_token = Operation(
        "POST /tokens", access.CreateToken, access.NewToken, ACCOUNT, "Create an API token"
    )
    list_tokens = Operation(
        "GET /tokens", fleet.ListByName, access.Tokens, ACCOUNT, "List API tokens"
    )
    revoke_token = Operation(
        "DELETE /tokens/{id}", access.TokenRef, Done, ACCOUNT, "Revoke an API token"
    )

    # Hosts
    list_hosts = Operation("GET /hosts", fleet.ListHosts, fleet.Hosts, READ, "List hosts")
    get_host = Operation("GET /hosts/{id}", fleet.HostRef, fleet.Host, READ, "Read a host")
    probe_host = Operation(
        "POST /hosts/probe",
        fleet.ProbeHost,
        fleet.HostCertificate,
        MANAGE_HOSTS,
        "Fetch the fingerprint to compare before pairing",
    )
    pair_host = Operation(
        "POST /hosts",
        fleet.PairHost,
        fleet.Host,
        MANAGE_HOSTS,
        "Pair a host, or pair it again, and adopt its VMs",
    )
    unpair_host = Operation(
        "DELETE /hosts/{id}",
        fleet.UnpairHost,
        tasks.Task,
        MANAGE_HOSTS,
        "Unpair a host; its VMs keep running",
    )
    move_host = Operation(
        "PUT /hosts/{id}/cluster",
        fleet.MoveHost,
        fleet.Host,
        MANAGE_CLUSTERS,
        "Put a host in a cluster, or in none",
    )

    # Diagnostics
    list_host_units = Operation(
        "GET /hosts/{id}/units",
        fleet.HostRef,
        appliance.SystemUnits,
        DIAGNOSE_HOSTS,
        "List a host's systemd units",
    )
    read_host_logs = Operation(
        "GET /hosts/{id}/logs",
        appliance.ReadHostLogs,
        appliance.Logs,
        DIAGNOSE_HOSTS,
        "Read a host's journal",
    )
    inspect_host_bus = Operation(
        "GET /hosts/{id}/bus",
        appliance.InspectHostBus,
        appliance.BusText,
        DIAGNOSE_HOSTS,
        "Look at a host's system bus, without calling a method",
    )
    check_host_network = Operation(
        "GET /hosts/{id}/network-check",
        fleet.HostRef,
        appliance.NetworkChecks,
        DIAGNOSE_HOSTS,
        "Check a host's link, gateway, DNS, time and way to the controller",
    )
    make_host_bundle = Operation(
        "POST /hosts/{id}/support-bundle",
        fleet.HostRef,
        appliance.SupportBundle,
        DIAGNOSE_HOSTS,
        "Collect a host's logs and state, without secrets",
        deadline=Deadline.LONG,
    )
    read_controller_logs = Operation(
        "GET /controller/logs",
        appliance.ReadLogs,
        appliance.Logs,
        DIAGNOSE_CONTROLLER,
        "Read the controller's journal",
    )
    make_controller_bundle = Operation(
        "POST /controller/support-bundle",
        Nothing,
        appliance.SupportBundle,
        DIAGNOSE_CONTROLLER,
        "Collect the controller's logs and state, without secrets",
        deadline=Deadline.LONG,
    )

    # Updates
    get_host_update = Operation(
        "GET /hosts/{id}/update",
        fleet.HostRef,
        updates.UpdateStatus,
        READ,
        "Read which releases a host runs, has staged and can roll back to",
    )
    upload_host_update = Operation(
        "POST /hosts/{id}/update",
        update_requests.UploadHostUpdate,
        tasks.Task,
        UPDATE_HOSTS,
        "Upload a signed ISO, which a host verifies and stages",
        deadline=Deadline.TRANSFER,
        stream="upload",
    )
    activate_host_update = Operation(
        "POST /hosts/{id}/update/activate",
        update_requests.ChangeHostRelease,
        tasks.Task,
        UPDATE_HOSTS,
        "Reboot a host into the staged release, and wait for its trial",
    )
    roll_back_host = Operation(
        "POST /hosts/{id}/update/rollback",
        update_requests.ChangeHostRelease,
        tasks.Task,
        UPDATE_HOSTS,
        "Reboot a host into the previous release",
    )
    discard_host_update = Operation(
        "DELETE /hosts/{id}/update",
        fleet.HostRef,
        Done,
        UPDATE_HOSTS,
        "Forget a host's staged release",
    )
    get_controller_update = Operation(
        "GET /controller/update",
        Nothing,
        updates.UpdateStatus,
        READ,
        "Read which releases the controller runs, has staged and can roll back to",
    )
    upload_controller_update = Operation(
        "POST /controller/update",
        update_requests.UploadUpdate,
        tasks.Task,
        UPDATE_CONTROLLER,
        "Upload a signed ISO, which the controller verifies and stages",
        deadline=Deadline.TRANSFER,
        stream="upload",
    )
    activate_controller_update = Operation(
        "POST /controller/update/activate",
        update_requests.ChangeRelease,
        tasks.Task,
        UPDATE_CONTROLLER,
        "Reboot the controller into the staged release, and wait for its trial",
    )
    roll_back_controller = Operation(
        "POST /controller/update/rollback",
        update_requests.ChangeRelease,
        tasks.Task,
        UPDATE_CONTROLLER,
        "Reboot the controller into the previous release",
    )
    discard_controller_update = Operation(
        "DELETE /controller/update",
        Nothing,
        Done,
        UPDATE_CONTROLLER,
        "Forget the controller's staged release",
    )

    # A host's local users
    list_host_users = Operation(
        "GET /hosts/{id}/users",
        fleet.HostRef,
        appliance.LocalUsers,
        MANAGE_HOST_USERS,
        "List a host's local users",
    )
    add_host_user = Operation(
        "POST /hosts/{id}/users",
        appliance.SetHostUserPassword,
        appliance.LocalUser,
        MANAGE_HOST_USERS,
        "Add a local user to a host",
    )
    set_host_user_password = Operation(
        "PUT /hosts/{id}/users/{name}/password",
        appliance.SetHostUserPassword,
        appliance.LocalUser,
        MANAGE_HOST_USERS,
        "Set a local user's password",
    )
    remove_host_user = Operation(
        "DELETE /hosts/{id}/users/{name}",
        appliance.HostUserRef,
        Done,
        MANAGE_HOST_USERS,
        "Remove a local user other than admin",
    )

    # Clusters
    list_clusters = Operation(
        "GET /clusters", fleet.ListByName, fleet.Clusters, READ, "List clusters"
    )
    get_cluster = Operation(
        "GET /clusters/{id}", fleet.ClusterRef, fleet.Cluster, READ, "Read a cluster"
    )
    create_cluster = Operation(
        "POST /clusters", fleet.CreateCluster, fleet.Cluster, MANAGE_CLUSTERS, "Create a cluster"
    )
    rename_cluster = Operation(
        "PATCH /clusters/{id}",
        fleet.RenameCluster,
        fleet.Cluster,
        MANAGE_CLUSTERS,
        "Rename a cluster",
    )
    delete_cluster = Operation(
        "DELETE /clusters/{id}", fleet.ClusterRef, Done, MANAGE_CLUSTERS, "Delete an empty cluster"
    )

    # Monitoring
    get_host_samples = Operation(
        "GET /hosts/{id}/samples",
        monitoring.ReadHostSamples,
        monitoring.Samples,
        READ,
        "Read a host's use of CPU, memory, disks and network over time",
    )
    list_host_pci = Operation(
        "GET /hosts/{id}/pci",
        fleet.HostRef,
        devices.IommuGroups,
        READ,
        "List a host's PCI devices by IOMMU group",
    )
    get_capacity = Operation(
        "GET /clusters/{id}/capacity",
        fleet.ClusterRef,
        monitoring.Capacity,
        READ,
        "Total a cluster's capacity, counting a shared datastore once",
    )
    list_alarms = Operation(
        "GET /alarms",
        monitoring.ListAlarms,
        monitoring.Alarms,
        READ,
        "List what needs attention now",
    )

    # Tasks and records
    list_tasks = Operation(
        "GET /tasks", tasks.ListTasks, tasks.Tasks, READ, "List tasks, newest first"
    )
    get_task = Operation("GET /tasks/{id}", tasks.WaitForTask, tasks.Task, READ, "Read a task")
    cancel_task = Operation(
        "POST /tasks/{id}/cancel",
        tasks.TaskRef,
        tasks.Task,
        CANCEL_TASKS,
        "Ask a task to stop and undo its work",
    )
    watch_events = Operation(
        "GET /events",
        Nothing,
        tasks.Event,
        READ,
        "Follow tasks and inventory changes",
        stream="events",
    )


CAPABILITIES = PERSONAL.union(GRANTABLE)
