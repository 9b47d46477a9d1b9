"""Programs that were written for a release keep working, and what it stored still opens."""

import copy
import json
import subprocess
import sys

import breaks
import formats
import pytest
import record


@pytest.mark.parametrize("name", breaks.FINDERS)
def test_nothing_that_was_released_is_broken(name):
    assert list(breaks.FINDERS[name](record.recorded(name), record.current(name))) == []


def faults_of(samples):
    program = [sys.executable, formats.__file__, samples]
    return subprocess.run(program, capture_output=True, text=True, check=True).stdout.strip()


def test_a_sample_of_each_stored_format_opens_whole():
    assert faults_of(formats.SAMPLES) == ""


def test_a_stored_field_that_is_dropped_or_retyped_is_found(tmp_path):
    samples = record.recorded("formats.json")
    samples["moorage_hostd.layout: Marker"][0]["data"]["colour"] = "red"
    samples["step: unpair"][0]["data"]["force"] = "yes"
    (tmp_path / "samples.json").write_text(json.dumps(samples))
    *_, lost, refused = faults_of(tmp_path / "samples.json").splitlines()
    assert lost == "moorage_hostd.layout: Marker has lost something"
    assert refused.startswith("step: unpair does not open")


def body(document):
    content = document["paths"]["/api/v1/vms"]["post"]["requestBody"]["content"]
    return content["application/json"]["schema"]


def fields(document, schema):
    return document["components"]["schemas"][schema]["properties"]


@pytest.mark.parametrize(
    ("change", "found"),
    [
        (lambda d: d["paths"].pop("/api/v1/folders"), "GET /api/v1/folders is gone"),
        (lambda d: body(d)["required"].append("vcpus"), "vcpus is now required"),
        (lambda d: body(d)["properties"]["vcpus"].update(maximum=8), "tighter maximum"),
        (lambda d: body(d)["properties"]["start"].update(default=True), "another default"),
        (lambda d: body(d)["properties"]["priority"]["enum"].pop(), "takes fewer values"),
        (lambda d: fields(d, "Disk").pop("device"), "disks[].device is gone"),
        (lambda d: fields(d, "Vm")["vcpus"].update(type="string"), "vcpus may now be string"),
    ],
)
def test_a_breaking_change_of_the_api_is_found(change, found):
    released = record.recorded("openapi.json")
    changed = copy.deepcopy(released)
    change(changed)
    assert found in " ".join(breaks.of_openapi(released, changed))


def test_a_breaking_change_of_a_bus_method_or_a_command_is_found():
    xml, commands = record.recorded("dbus.xml"), record.recorded("commands.json")
    assert "another signature" in next(breaks.of_introspection(xml, xml.replace('"s"', '"x"')))
    assert any("is gone" in e for e in breaks.of_introspection(xml, xml.replace("GetFacts", "Get")))
    changed = copy.deepcopy(commands)
    changed["moorage vm stop"]["flags"].remove("--force")
    assert list(breaks.of_commands(commands, changed)) == ["moorage vm stop --force is gone"]
