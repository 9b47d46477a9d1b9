"""An appliance's networking: on D-Bus at netd, and never over the network itself."""

from moorage_core.api.operation import BUS_ONLY, Api, BusObject, Deadline, Operation
from moorage_core.contracts import doors, firewall, network, switching
from moorage_core.contracts.common import Done, Nothing

SERVICE = "io.moorage.Network1"
NETWORK = BusObject(SERVICE, SERVICE, "/io/moorage/Network1", network.NetworkFacts)

READ = "io.moorage.network1.read"
CONFIGURE = "io.moorage.network1.configure"
SWITCH = "io.moorage.network1.switch"
DOOR = "io.moorage.network1.door"


class NetworkApi(Api):
    list_nics = Operation(
        BUS_ONLY,
        Nothing,
        network.HardwareNics,
        READ,
        "List NICs by permanent address",
        (NETWORK, "ListNics"),
    )
    get_management = Operation(
        BUS_ONLY,
        Nothing,
        network.Management,
        READ,
        "Read the management network, as configured and as observed",
        (NETWORK, "GetManagement"),
    )
    change_management = Operation(
        BUS_ONLY,
        network.ChangeManagement,
        network.PendingChange,
        CONFIGURE,
        "Apply settings, which undo themselves unless they are confirmed in time",
        (NETWORK, "ChangeManagement"),
    )
    confirm_change = Operation(
        BUS_ONLY,
        network.ChangeRef,
        Done,
        CONFIGURE,
        "Keep the pending change",
        (NETWORK, "ConfirmChange"),
    )
    undo_change = Operation(
        BUS_ONLY,
        network.ChangeRef,
        Done,
        CONFIGURE,
        "Undo the pending change now",
        (NETWORK, "UndoChange"),
    )
    get_networking = Operation(
        BUS_ONLY,
        Nothing,
        switching.Networking,
        READ,
        "Read NICs, switches, networks and adapters",
        (NETWORK, "GetNetworking"),
    )
    get_wiring = Operation(
        BUS_ONLY,
        Nothing,
        switching.Wiring,
        READ,
        "Read the networks and adapters that are in force",
        (NETWORK, "GetWiring"),
        deadline=Deadline.POLL,
    )
    change_networking = Operation(
        BUS_ONLY,
        switching.ChangeNetworking,
        switching.Networking,
        SWITCH,
        "Change switches, networks and adapters",
        (NETWORK, "ChangeNetworking"),
    )
    confirm_networking = Operation(
        BUS_ONLY,
        network.ChangeRef,
        switching.Networking,
        SWITCH,
        "Keep the pending change to the switches",
        (NETWORK, "ConfirmNetworking"),
    )
    undo_networking = Operation(
        BUS_ONLY,
        network.ChangeRef,
        switching.Networking,
        SWITCH,
        "Undo the pending change to the switches now",
        (NETWORK, "UndoNetworking"),
    )
    exchange_frames = Operation(
        BUS_ONLY,
        switching.ExchangeFrames,
        switching.HeardFrames,
        SWITCH,
        "Send test frames on some networks, and say whose arrived",
        (NETWORK, "ExchangeFrames"),
    )
    measure_path = Operation(
        BUS_ONLY,
        switching.MeasurePath,
        switching.PathMtu,
        SWITCH,
        "Find the largest packet that reaches another migration adapter",
        (NETWORK, "MeasurePath"),
    )
    admit_peers = Operation(
        BUS_ONLY,
        switching.AdmitPeers,
        Done,
        SWITCH,
        "Open the migration ports to these addresses alone",
        (NETWORK, "AdmitPeers"),
    )
    admit_to_door = Operation(
        BUS_ONLY,
        doors.AdmitToDoor,
        Done,
        DOOR,
        "Open the node door's port to these addresses alone",
        (NETWORK, "AdmitToDoor"),
    )
    filter_ports = Operation(
        BUS_ONLY,
        firewall.PortFilters,
        Done,
        SWITCH,
        "Put a VM's filters in force, before or while it runs",
        (NETWORK, "FilterPorts"),
    )
    list_filtered = Operation(
        BUS_ONLY,
        Nothing,
        firewall.FilteredVms,
        READ,
        "List the VMs that have filters in force",
        (NETWORK, "ListFiltered"),
    )
