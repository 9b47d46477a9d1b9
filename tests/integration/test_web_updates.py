"""The Updates tab in Chromium, on lab machines that really reboot."""

import re

import pytest
from browser import ui_fixture  # noqa: F401
from estate import REBOOT_S, eventually
from playwright.sync_api import expect
from refused_isos import NEW, refused_isos
from test_updates import host3  # noqa: F401
from test_web_standalone import host3_alone  # noqa: F401
from updatable import make_iso, updatable
from update_page import (
    action,
    activate,
    open_updates,
    release,
    roll_back,
    upload,
    wait_until_running,
    wait_until_staged,
)

from moorage_core import __version__


def expect_disabled(button, words):
    expect(button).to_be_disabled()
    expect(button).to_have_attribute("aria-description", re.compile(words))


@pytest.mark.slow
def test_a_host_refuses_stages_activates_and_rolls_back(ui, estate, new_vm, tmp_path):
    ui.open(f"/hosts/{estate.host('host2')['id']}")
    ui.tab("Updates")
    expect(ui.main).to_contain_text("cannot be updated")
    expect_disabled(action(ui, "Upload update"), "not installed from a Moorage ISO")

    with updatable(estate, "host2") as host:
        expect_disabled(action(ui, "Activate"), "No update is staged")
        expect_disabled(action(ui, "Roll back"), "no previous release")
        expect(ui.main).to_contain_text(host.status()["trusted_key_ids"][0])
        for words, iso in refused_isos(tmp_path, "host").items():
            upload(ui, iso)
            expect(ui.dialog.get_by_role("alert")).to_contain_text(words)
            ui.press("Cancel")
        assert "staged_version" not in host.status()

        iso = make_iso(tmp_path / "new.iso", "host", NEW)
        upload(ui, iso)
        wait_until_staged(ui, NEW)
        assert host.status()["staged_version"] == NEW
        assert ui.overflowing() == []
        action(ui, "Discard").click()
        ui.confirm("Discard")
        expect(release(ui, "Staged")).to_contain_text("None")
        assert "staged_version" not in host.status()

        upload(ui, iso)
        wait_until_staged(ui, NEW)
        vm = new_vm("kept", "--start")
        estate.cli("vm", "exec", "kept", "--", "true")
        action(ui, "Activate").click()
        expect(ui.dialog.get_by_role("list", name="Running VMs")).to_have_text("kept is running")
        expect_disabled(ui.dialog.get_by_role("button", name="Activate and"), "while VMs run")
        ui.press("Cancel")
        activate(ui, stop_vms=True)
        expect(ui.main).to_contain_text("Waiting for host2 to reboot")
        expect(release(ui, "Running")).to_contain_text("On trial")
        wait_until_running(ui, NEW)
        expect(ui.task(f"Update host2 to {NEW}")).to_contain_text("Succeeded")
        assert f"moorage_{NEW}.efi" in host.entries()
        eventually(lambda: estate.domain_state(vm) == "running")

        # A release that breaks hostd later on is the one to be rolled back.
        estate.cli("vm", "stop", "kept", "--force")
        host.on("systemctl", "mask", "--runtime", "--now", "moorage-hostd")
        expect(ui.header).to_contain_text("Degraded")
        roll_back(ui, stop_vms=True)
        task = ui.task(f"Roll host2 back to {__version__}")
        expect(task).to_contain_text("Succeeded", timeout=REBOOT_S * 1000)
        assert host.status()["version"] == __version__


@pytest.mark.slow
def test_an_older_failure_that_is_read_late_does_not_end_an_upload(ui, estate, tmp_path):
    with updatable(estate, "host2") as host:
        words, refused = refused_isos(tmp_path, "host").popitem()
        assert words in estate.refused("update", "upload", refused, "--host", "host2")
        reads, sends = [], []
        ui.open("/")
        ui.page.route("**/api/v1/tasks?*", lambda route: reads.append(route))
        ui.page.route("**/update?size_bytes=*", lambda route: sends.append(route))
        open_updates(ui, estate.host("host2")["id"])
        upload(ui, make_iso(tmp_path / "new.iso", "host", NEW))

        def older_failure_is_read():
            while reads:
                reads.pop().continue_()
            assert words in ui.main.inner_text()
            return sends

        eventually(older_failure_is_read)[0].continue_()
        wait_until_staged(ui, NEW)
        assert host.status()["staged_version"] == NEW


@pytest.mark.slow
def test_the_controller_page_comes_back_with_the_reason_of_a_fall_back(ui, estate, tmp_path):
    with updatable(estate, "controller") as controller:
        controller.break_unit("moorage-commandd.service", NEW)
        ui.open("/")
        open_updates(ui)
        upload(ui, make_iso(tmp_path / "new.iso", "controller", NEW))
        wait_until_staged(ui, NEW)
        activate(ui)
        expect(ui.main).to_contain_text(f"{NEW} failed its trial", timeout=180_000)
        expect(ui.main).to_contain_text(controller.status()["last_failure"]["reason"])
        expect(ui.task(f"Update the controller to {NEW}")).to_contain_text("fell back")
        expect(release(ui, "Running")).to_contain_text(__version__)


@pytest.mark.slow
def test_a_host_alone_asks_for_a_new_sign_in_to_show_the_outcome(ui, host3, host3_alone, tmp_path):  # noqa: F811
    ui.open(f"{host3_alone}/hosts")
    ui.tab("Updates")
    upload(ui, make_iso(tmp_path / "new.iso", "host", NEW))
    wait_until_staged(ui, NEW)
    activate(ui)
    expect(ui.main).to_contain_text("Sign in again to see on the Updates tab")
    ui.sign_in()
    wait_until_running(ui, NEW)
    assert f"moorage_{NEW}.efi" in host3.entries()
    ui.main.get_by_role("button", name="Reload").click()
    expect(release(ui, "Previous")).to_contain_text(__version__)
    expect(ui.main.get_by_role("button", name="Reload")).to_have_count(0)
