"""The mesh and the doctor, in Chromium."""

import pytest
from browser import ui_fixture  # noqa: F401
from playwright.sync_api import expect


@pytest.mark.slow
def test_an_operator_turns_the_mesh_on_and_the_doctor_finds_a_cut(ui, estate):
    try:
        ui.open("/estates/mesh")
        expect(ui.main).to_contain_text("The mesh is off")
        assert ui.overflowing() == []
        ui.act("Turn on…")
        ui.field("Base").fill("8.8.0.0/16")
        ui.press("Turn on")
        expect(ui.dialog).to_contain_text("Give a private /16")
        assert ui.overflowing() == []
        ui.field("Base").fill("10.43.0.0/16")
        ui.confirm("Turn on")
        host = ui.rows("Nodes").filter(has_text="host2")
        expect(host).to_contain_text("Called through the mesh")

        for endpoint in ("203.0.113.7:51821", ""):
            ui.choose("Actions for host2", "Set the endpoint…")
            ui.dialog.get_by_role("textbox").fill(endpoint)
            ui.confirm("Save")
            expect(host).to_contain_text(endpoint or f"{estate.lab.machine('host2').address}:51820")

        estate.lab.cut("host2", "mesh")
        expect(host).to_contain_text("Called by pinned HTTPS")
        assert ui.overflowing() == []
        ui.main.get_by_role("link", name="doctor").click()
        expect(ui.rows("Findings").first).to_contain_text("No answer comes from host2")
        expect(ui.card("Doctor")).to_contain_text("4 checks failed; 24 paths tried")
        assert ui.overflowing() == []

        ui.page.go_back()
        ui.act("Turn off…")
        ui.confirm("Turn off")
        expect(ui.main).to_contain_text("The mesh is off")
    finally:
        estate.cli("mesh", "disable")
