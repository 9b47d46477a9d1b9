"""What a node remembers of its pool, and the files that follow from it."""

import grp
import os
import shutil
from pathlib import Path
from typing import get_args

from msgspec import Struct
from msgspec.structs import replace

from moorage_cephd import settings
from moorage_core import pool
from moorage_core.contracts.ceph import Keys, PoolDiskId, PoolRef, SiteId
from moorage_core.contracts.common import DatastoreId, HostId
from moorage_core.errors import Conflict
from moorage_core.state import StateFile, write_atomically

# QEMU can read no keyring. libvirt hands it the key to the disks, and no other.
_READERS = {"disks": "moorage-hostd", "folders": "moorage-poolfs", "leases": "moorage-leased"}


class Monitor(Struct, frozen=True):
    site_id: SiteId | None = None
    has_manager: bool = False


class Disk(Struct, frozen=True):
    """It has a `number` only while it is whole, and is to run."""

    id: PoolDiskId
    disk_id: str
    serial: str
    size_mib: int
    key: str
    number: int | None = None


class Member(Struct, frozen=True):
    pool_id: DatastoreId
    node_id: HostId
    address: str
    monitors: list[str]
    keys: Keys
    client_addresses: list[str] = []
    boot_id: str = ""
    """Of the boot in which `client_addresses` were seen."""
    monitor: Monitor | None = None
    disks: list[Disk] = []
    leaving: bool = False

    @property
    def is_witness(self) -> bool:
        return self.keys.admin is None

    @property
    def client(self) -> str:
        return "mon." if self.is_witness else "client.admin"

    @property
    def reserved_mib(self) -> int:
        return pool.reserved_mib([each.size_mib for each in self.disks], self.monitor is not None)

    def disk(self, id: PoolDiskId) -> Disk | None:
        return next((each for each in self.disks if each.id == id), None)


class Membership:
    """`own` is cephd's folder alone. Each daemon sees only its part of `daemons`."""

    def __init__(self, own: Path, daemons: Path, deadline_scale: float) -> None:
        self.own = own
        self.daemons = daemons
        self.conf = daemons / "daemon.conf"
        self.keyring = own / "own.keyring"
        self._scale = deadline_scale
        # moorage-cephd.path starts cephd at boot if this file exists.
        self._file = StateFile(own / "member.json", Member)
        self.current = self._file.read()

    def get(self) -> Member:
        if self.current is None or self.current.leaving:
            raise Conflict("This node is not a member of an HCI pool.")
        return self.current

    def of(self, request: PoolRef) -> Member:
        return self.of_pool(request.pool_id)

    def of_pool(self, pool_id: DatastoreId) -> Member:
        self.refuse_another(pool_id)
        return self.get()

    def refuse_another(self, pool_id: DatastoreId) -> None:
        if self.current and self.current.pool_id != pool_id:
            raise Conflict("This node is a member of another HCI pool.")

    def change(self, **fields: object) -> None:
        self.store(replace(self.get(), **fields))

    def put_disk(self, id: PoolDiskId, disk: Disk | None) -> None:
        others = [each for each in self.get().disks if each.id != id]
        self.change(disks=[*others, disk] if disk else others)

    def store(self, member: Member) -> None:
        if member != self.current:
            self._file.write(member)
            self.current = member
        self.write_files()

    def write_files(self) -> None:
        member = self.current
        if member is None:
            return
        if member.leaving:
            pool.access_file().remove()
            return
        known = member.pool_id, member.monitors, self._scale
        sizes = {each.number: each.size_mib for each in member.disks if each.number is not None}
        _put(self.conf, settings.for_daemons(*known, member.address, self.daemons, sizes), 0o644)
        site = member.monitor and member.monitor.site_id
        place = f"--set-crush-location datacenter={site}" if site else ""
        _put(self.daemons / "node.env", f"NODE={member.node_id}\nPLACE={place}\n", 0o644)
        _put(pool.CONF, settings.for_clients(*known), 0o644)
        key = member.keys.admin or member.keys.monitor
        _put(self.keyring, settings.keyring(member.client, key), 0o600)
        if member.is_witness:
            return
        for part in get_args(pool.Part):
            text = settings.keyring(f"client.{part}", getattr(member.keys, part))
            _put(pool.keyring(part), text, 0o640)
            os.chown(pool.keyring(part), -1, grp.getgrnam(_READERS[part]).gr_gid)
        addresses = sorted({member.address, *member.client_addresses})
        access = pool.Access(member.pool_id, addresses, member.reserved_mib)
        if pool.access_file().read() != access:
            pool.access_file().write(access)

    def forget(self) -> None:
        for each in (*pool.ACCESS_FOLDER.iterdir(), *self.daemons.iterdir(), self.keyring):
            erase(each)
        self._file.remove()
        self.current = None


def erase(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def fresh_folder(path: Path) -> Path:
    erase(path)
    path.mkdir(mode=0o700, parents=True)
    return path


def _put(path: Path, text: str, mode: int) -> None:
    if not path.exists() or path.read_text() != text:
        write_atomically(path, text.encode(), mode=mode)
