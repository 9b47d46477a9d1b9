"""The parts of hostd that its larger features are built on."""

from dataclasses import dataclass

from moorage_core.bus.client import BusClient
from moorage_core.bus.server import BusServer
from moorage_core.contracts.common import HostId
from moorage_core.jobs import Jobs
from moorage_core.service import Unit
from moorage_hostd.creating import Creating
from moorage_hostd.datastores import Datastores
from moorage_hostd.deleting import Deleting
from moorage_hostd.firmware import Firmware
from moorage_hostd.guests import Guests
from moorage_hostd.host import Host
from moorage_hostd.host_limits import HostLimits
from moorage_hostd.hypervisor import Hypervisor
from moorage_hostd.power import Power
from moorage_hostd.registering import Registering
from moorage_hostd.staging import Staging
from moorage_hostd.turns import Turns
from moorage_hostd.vm_watch import VmWatch


@dataclass(frozen=True)
class Parts:
    unit: Unit
    server: BusServer
    bus: BusClient
    host_id: HostId
    host: Host
    libvirt: Hypervisor
    jobs: Jobs
    watch: VmWatch
    datastores: Datastores
    staging: Staging
    turns: Turns
    limits: HostLimits
    firmware: Firmware
    guests: Guests
    creating: Creating
    registering: Registering
    power: Power
    deleting: Deleting
