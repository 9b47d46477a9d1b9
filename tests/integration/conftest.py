"""One lab serves the whole run. Set MOORAGE_TEST_LAB to use one that is already up."""

import os
import re
from contextlib import suppress
from pathlib import Path

import pools
import pytest
from estate import Estate, Standalone
from estates import estate_labs, joined, pair  # noqa: F401
from releases import Releases
from writers import writer  # noqa: F401

from moorage_core.errors import NotFound
from moorage_lab import lifecycle
from moorage_lab.lab import Lab

EVIDENCE = Path(__file__).parents[2] / "build/failures"


@pytest.fixture(scope="session")
def lab():
    if name := os.environ.get("MOORAGE_TEST_LAB"):
        yield Lab.load(name)
        return
    lifecycle.down("test")
    started = lifecycle.up("test", say=print)
    yield started
    started.down()


@pytest.fixture
def estate(lab):
    """Each test starts from a healthy lab, and whatever it broke by the lab's verbs is mended."""
    estate = Estate(lab)
    estate.wait_until_healthy()
    estate.attach_returned_hosts()
    before = {vm["id"] for vm in estate.api("GET", "/vms")["items"]}
    yield estate
    estate.mend()
    estate.end_maintenance()
    made = [vm for vm in estate.api("GET", "/vms")["items"] if vm["id"] not in before]
    for task in [estate.api("DELETE", f"/vms/{vm['id']}?force=true") for vm in made]:
        assert estate.finished(task)["error"] is None


@pytest.fixture
def ha(estate):
    """HA is on in the cluster `lab`. Afterwards it is off, and `demo` runs where it did."""
    before = estate.json("vm", "show", "demo")
    try:
        estate.cli("cluster", "ha", "enable", "lab")
        yield
        estate.mend()
        for name in estate.lab.hosts:
            estate.cli("host", "end-quarantine", name)
    finally:
        estate.cli("cluster", "ha", "disable", "lab")
    estate.wait_until_healthy()
    estate.end_maintenance()
    estate.put_back(before)


@pytest.fixture
def guarded(estate, writer):  # noqa: F811
    """For a module's own lab: HA is on and stays on, and writers start on the pool if any."""
    return pools.guard(estate, writer)


@pytest.fixture
def new_vm(estate):
    """Makes a VM from the demo image, or with `image=None` one that costs no CPU."""

    def create(name, *options, host="host2", image="demo"):
        disk = ["--image", image] if image else ["--disk", "16M"]
        return estate.json(
            "vm", "create", name, "--host", host, "--memory", "128M", *disk, *options
        )

    return create


@pytest.fixture
def alone(estate):
    estate.cli("host", "remove", "host3", "--yes")
    try:
        yield Standalone(estate.lab)
    finally:
        estate.pair("host3")


@pytest.fixture
def new_controller(estate):
    with estate.without_accounts():
        yield


@pytest.fixture
def own_lab(request):
    """Names for labs that the test starts itself. They are taken down afterwards."""
    names = []

    def name(suffix):
        names.append(f"test-{suffix}")
        lifecycle.down(names[-1])
        return names[-1]

    request.node.own_labs = names
    yield name
    for each in names:
        lifecycle.down(each)


@pytest.fixture(scope="session")
def releases(tmp_path_factory):
    """MOORAGE_TEST_ISOS names a folder in which they are kept from run to run."""
    kept = os.environ.get("MOORAGE_TEST_ISOS")
    return Releases(Path(kept) if kept else tmp_path_factory.mktemp("releases"))


def pytest_collection_modifyitems(items):
    """The two estates start once, and run beside no other test's lab."""
    items.sort(key=lambda item: "estate_labs" in item.fixturenames)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.failed:
        folder = EVIDENCE / re.sub(r"\W+", "-", item.name)[:100]
        shared = getattr(item, "funcargs", {}).get("lab")
        two = [each.name for each in getattr(item, "funcargs", {}).get("estate_labs", [])]
        own = getattr(item, "own_labs", two)
        for each in [shared.name] if shared else own:
            (folder / each).mkdir(parents=True, exist_ok=True)
            with suppress(NotFound):
                pools.save_views(Lab.load(each), folder / each)
                Lab.load(each).save_journals(folder / each)
            report.sections.append(("journals", str(folder / each)))
    return report
