"""A host that is installed again over its built-in datastore."""

import uuid

import pytest
from estate import eventually

LOCAL = "/var/lib/moorage/datastores/local"
SERVICES = ["moorage-hostd", "moorage-leased", "libvirtd"]


def restart_hostd(estate):
    estate.on("host3", "systemctl", "restart", "moorage-hostd")


def reinstall(estate):
    """Erases the host's id, its datastores, its leases and libvirt's definitions, and reboots."""
    estate.on("host3", "systemctl", "stop", *SERVICES)
    erased = "/var/lib/moorage/hostd /var/lib/moorage/leased /etc/libvirt/qemu/*.xml"
    estate.on("host3", "sh", "-c", f"rm -r {erased}")
    estate.lab.power_off("host3")
    estate.lab.power_on("host3")
    estate.lab.wait_until_answering("host3")


def kept_files(estate):
    return estate.on("host3", "sh", "-c", f"sha256sum {LOCAL}/*/*/disk* {LOCAL}/*.json")


def settings(vm):
    return {key: vm[key] for key in ("id", "name", "vcpus", "memory_mib", "disks", "nics")}


@pytest.mark.slow
def test_a_reinstall_gives_back_the_whole_vms_of_the_built_in_datastore(estate, tmp_path):
    old_host, local = estate.host("host3")["id"], estate.datastore("local", "host3")["id"]
    (tmp_path / "seed.raw").write_bytes(b"seed" * 1024)
    estate.cli("image", "upload", tmp_path / "seed.raw", "--datastore", local)
    images = estate.datastore("local", "host3")["images"]

    def create(name, datastore=local):
        sizes = {"vcpus": 2, "memory_mib": 96, "disk_mib": 24}
        place = {"host_id": old_host, "datastore_id": datastore}
        task = estate.finished(estate.api("POST", "/vms", {"name": name} | sizes | place))
        assert task["error"] is None
        return estate.vm(task["target"]["id"])

    def folder(vm):
        return vm["disks"][0]["path"].rpartition("/")[0]

    def detail():
        return estate.datastore("local", "host3")["mounts"][0]["detail"]

    kept, older, damaged, deleted, staged = map(create, ["k <é>", "older", "bad", "gone", "staged"])
    shared = create("elsewhere", estate.datastore("shared")["id"])
    estate.finished(estate.api("DELETE", f"/vms/{deleted['id']}"))

    # A VM from a release that wrote no records gets one.
    estate.on("host3", "rm", f"{folder(older)}/vm.json")
    restart_hostd(estate)
    eventually(lambda: "older" in estate.on("host3", "cat", f"{folder(older)}/vm.json"))

    # A crash in a creation and one in a deletion both leave a whole folder in the stage.
    estate.on("host3", "systemctl", "stop", "moorage-hostd")
    estate.on("host3", "mv", folder(staged), f"{LOCAL}/staging/{old_host}/")
    record = estate.on("host3", "cat", f"{folder(damaged)}/vm.json")
    estate.on("host3", "tee", f"{folder(damaged)}/vm.json", input=record[:40])
    before = kept_files(estate)
    try:
        try:
            reinstall(estate)
        finally:
            estate.cli("host", "remove", "host3", "--force", "--yes")
            new_host = estate.pair("host3")["id"]
            estate.cli("datastore", "add", "shared", "--host", "host3", "--path", "/mnt/shared")
        assert new_host != old_host
        assert f"{damaged['id']} was not brought back" in eventually(detail)
        assert "vm.json is damaged" in detail()
        assert sorted(estate.domains("host3")) == sorted([kept["id"], older["id"]])
        for vm in (kept, older):
            now = estate.vm(vm["id"])
            assert (settings(now), now["state"]) == (settings(vm), "stopped")
        datastore = estate.datastore("local", "host3")
        assert (datastore["id"], datastore["images"]) == (local, images)
        eventually(lambda: old_host not in estate.on("host3", "ls", f"{LOCAL}/staging"))
        assert kept_files(estate) == before
        assert estate.on("host3", "cat", f"{folder(damaged)}/vm.json") == record[:40].strip()
        estate.cli("vm", "start", kept["id"])

        # A mended record is tried again. What this installation undefined stays undefined.
        estate.on("host3", "tee", f"{folder(damaged)}/vm.json", input=record)
        estate.on("host3", "virsh", "undefine", older["id"])
        last = f"{LOCAL}/staging/{uuid.uuid4()}"  # Cleared once every VM has been looked at.
        estate.on("host3", "install", "-d", "-o", "moorage-hostd", last)
        restart_hostd(estate)
        eventually(lambda: estate.lab.exec("host3", ["test", "-e", last]).returncode)
        assert sorted(estate.domains("host3")) == sorted([kept["id"], damaged["id"]])
        assert estate.domain_state(kept) == "running"
        eventually(lambda: settings(estate.vm(damaged["id"])) == settings(damaged))
        eventually(lambda: detail() == "")
    finally:
        estate.on("host3", "rm", "-r", folder(shared), folder(older))
        estate.cli("image", "delete", "seed", "--yes")


@pytest.mark.slow
def test_a_damaged_marker_is_reported_and_left_while_the_host_comes_up(estate):
    marker, known = f"{LOCAL}/moorage-datastore.json", "/var/lib/moorage/hostd/datastores.json"
    content = estate.on("host3", "cat", marker)
    estate.on("host3", "mv", known, f"{known}.aside")
    estate.on("host3", "tee", marker, input="{")
    try:
        restart_hostd(estate)

        def reported():
            host = estate.host("host3")["id"]
            items = estate.api("GET", f"/datastores?host_id={host}")["items"]
            return len(items) == 1 and "json is damaged" in items[0]["mounts"][0]["detail"]

        eventually(reported)
        assert estate.on("host3", "cat", marker) == "{"
    finally:
        estate.on("host3", "tee", marker, input=content)
        estate.on("host3", "mv", f"{known}.aside", known)
        restart_hostd(estate)
