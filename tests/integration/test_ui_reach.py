"""Another estate's VM, and who holds reach, in Chromium."""

import pytest
from browser import chromium
from playwright.sync_api import expect
from test_reach import across  # noqa: F401

pytestmark = [pytest.mark.own_lab, pytest.mark.slow]


def test_a_far_vm_is_edited_powered_and_entered_on_its_own_page(across):  # noqa: F811
    far, demo, errors = across.far, across.demo, []
    with chromium(across.near.lab) as ui:
        ui.page.on("pageerror", lambda error: errors.append(error.message))
        ui.open(f"/far/{across.far_id}/vms/{demo['id']}")
        ui.choose("Actions", "Edit settings")
        ui.field("Notes").fill("<b>From afar</b>")
        ui.confirm("Save")
        expect(ui.card("General")).to_contain_text("<b>From afar</b>")
        assert far.vm(demo["id"])["notes"] == "<b>From afar</b>"
        far.cli("vm", "edit", "demo", "--notes", "")
        expect(ui.card("General")).not_to_contain_text("backup")
        for tab in ("Summary", "Hardware", "Snapshots"):
            ui.tab(tab)
            assert ui.overflowing() == []
        ui.tab("Hardware")
        expect(ui.main.get_by_role("button", name="Add adapter")).to_be_disabled()

        far.lab.power_off("controller")
        ui.tab("Guest")
        expect(ui.card("As the guest reports it")).to_contain_text("Kernel")
        ui.tab("Serial")
        expect(ui.main.get_by_role("textbox")).to_be_focused()
        ui.page.keyboard.type("\necho sum=$((6 * 7))\n", delay=20)
        expect(ui.main).to_contain_text("sum=42")
        ui.tab("Console")
        with ui.page.expect_popup() as popup:
            ui.act("Open in its own window")
        expect(popup.value.locator("canvas")).to_be_focused()
        popup.value.close()
        ui.choose("Actions", "Edit settings")
        ui.press("Save")
        expect(ui.dialog).to_contain_text("nothing was changed")
        assert ui.overflowing() == []
        ui.press("Cancel")

        ui.choose("Actions", "Pause")
        ui.confirm("Pause")
        task = ui.task(f"Pause demo in {far.lab.name}")
        expect(task).to_contain_text("Succeeded")
        assert far.domain_state(demo) == "paused"
        expect(task.get_by_role("link")).to_have_attribute(
            "href", f"/far/{across.far_id}/vms/{demo['id']}"
        )
        ui.button("Resume").click()
        expect(ui.header).to_contain_text("Running")
        assert ui.overflowing() == []

        ui.page.goto("/estates/reach")
        expect(ui.rows("Holders of reach")).to_contain_text(far.lab.name)
        assert ui.overflowing() == []
    assert errors == []
