"""An OVF envelope (DSP0243): its deployment configurations, and its VMs however nested."""

from collections.abc import Iterator
from itertools import islice

from msgspec.structs import replace

from moorage_core.contracts.descriptors import Configuration, Descriptor, SourceProperty, SourceVm
from moorage_core.descriptors.ovf_files import Files
from moorage_core.descriptors.ovf_properties import properties_of
from moorage_core.descriptors.ovf_system import read_system
from moorage_core.descriptors.ovf_tree import Element, parse_envelope
from moorage_core.descriptors.values import quoted, switch
from moorage_core.errors import Invalid

MAX_VMS = 64
_MAX_DISKS_IN_ALL = 2048
_COLLECTION = "virtualsystemcollection"
_LOST_SECTIONS = {
    "startupsection": "The package's order of starting its VMs is not kept.",
    "resourceallocationsection": "The package's shares of CPU and memory are not kept.",
    "installsection": "The package asks for a first boot that installs it: start it yourself.",
    "scaleoutsection": "One copy of the VM is made, however many the package allows.",
    "placementsection": "The package's placement policy is not kept. Add an affinity rule.",
    "ipassignmentsection": "No address is given from a pool: use DHCP, or set the properties.",
}


def read_ovf(content: bytes, wanted: str | None) -> Descriptor:
    envelope = parse_envelope(content)
    if any(envelope.all("encryptionsection")):
        raise Invalid("The package is encrypted. Export it again without encryption.")
    options = list(envelope.all("deploymentoptionsection", "configuration"))
    chosen = _choose(options, wanted)
    files = Files(envelope)
    contents = list(islice(_contents(envelope), 2 * MAX_VMS + 1))
    systems = [each for each in contents if each.kind != _COLLECTION]
    if len(systems) > MAX_VMS or len(contents) > 2 * MAX_VMS:
        raise Invalid(f"It describes more than {MAX_VMS} VMs, or collections of them.")
    if not systems:
        raise Invalid("It describes no VM: it has no VirtualSystem.")
    vms: list[SourceVm] = []
    for vm in _vms(envelope, files, [], [], chosen):
        vms.append(vm)
        if sum(len(each.disks) for each in vms) > _MAX_DISKS_IN_ALL:
            raise Invalid(f"Its VMs have more than {_MAX_DISKS_IN_ALL:,} disks between them.")
    licences = (each.text for owner in contents for each in owner.all("eulasection", "license"))
    return Descriptor(
        kind="ovf",
        vms=_told_apart(vms),
        configurations=[
            Configuration(
                id=each["id"], label=each.text_of("label"), description=each.text_of("description")
            )
            for each in options
        ],
        configuration=chosen,
        files=list(files.files.values()),
        licences=list(dict.fromkeys(filter(None, licences))),
    )


def _choose(options: list[Element], wanted: str | None) -> str | None:
    """With none wanted, the one that is marked as the default, or else the first."""
    ids = [each["id"] for each in options]
    if wanted is None:
        marked = (each["id"] for each in options if switch(each["default"], "A default"))
        return next(marked, next(iter(ids), None))
    if wanted in ids:
        return wanted
    typed = wanted.strip().lower()
    alike = [o["id"] for o in options if typed in (o["id"].lower(), o.text_of("label").lower())]
    if len(alike) != 1:
        there = ", ".join(map(quoted, ids[:20])) or "none"
        raise Invalid(f"It has no deployment configuration {quoted(wanted)}; it has {there}.")
    return alike[0]


def _told_apart(vms: list[SourceVm]) -> list[SourceVm]:
    """An id need only be unique within its collection."""
    ids = [vm.id for vm in vms]
    return [
        replace(vm, id=f"{vm.id}#{number}") if ids.count(vm.id) > 1 else vm
        for number, vm in enumerate(vms, start=1)
    ]


def _members(parent: Element) -> list[Element]:
    return [each for each in parent.children if each.kind in ("virtualsystem", _COLLECTION)]


def _contents(parent: Element) -> Iterator[Element]:
    for member in _members(parent):
        yield member
        if member.kind == _COLLECTION:
            yield from _contents(member)


def _vms(
    parent: Element,
    files: Files,
    inherited: list[SourceProperty],
    lost_above: list[str],
    configuration: str | None,
) -> Iterator[SourceVm]:
    for member in _members(parent):
        properties = properties_of(member, inherited, configuration)
        lost = lost_above + [text for kind, text in _LOST_SECTIONS.items() if any(member.all(kind))]
        if member.kind == _COLLECTION:
            yield from _vms(member, files, properties, lost, configuration)
        else:
            vm = read_system(member, files, properties, configuration)
            yield replace(vm, lost=list(dict.fromkeys(vm.lost + lost)))
