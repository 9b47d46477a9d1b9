"""Inviting, joining, consenting and detaching in Chromium."""

import pytest
from browser import chromium
from estates import other
from playwright.sync_api import expect

pytestmark = [pytest.mark.own_lab, pytest.mark.slow]


def test_two_admins_join_their_estates_and_one_detaches_the_other_while_it_is_silent(pair):
    near, far = pair
    with chromium(far.lab) as ui:
        ui.open("/estates")
        expect(ui.card("Joined estates")).to_contain_text("No joined estates")
        assert ui.overflowing() == []
        ui.button("Invite").click()
        ui.tick("Manage together")
        ui.field("This controller's address").fill("http://far.example")
        expect(ui.dialog).to_contain_text("credentials that are sent to it are exposed")
        assert ui.overflowing() == []
        ui.field("This controller's address").fill("")
        ui.press("Invite")
        invitation = ui.dialog.get_by_role("group", name="Invitation").inner_text()
        assert ui.overflowing() == []
        ui.confirm("Done")
        expect(ui.rows("Open invitations")).to_contain_text("Manage together")

    with chromium(near.lab) as ui:
        ui.open("/estates")
        ui.button("Join").click()
        ui.field("Invitation").fill(invitation[:-9])
        ui.press("Join")
        expect(ui.dialog).to_contain_text("cut short")
        ui.field("Invitation").fill(invitation)
        ui.confirm("Join")
        expect(ui.heading).to_have_text(far.lab.name)
        expect(ui.rows("Nodes")).to_have_count(len(far.lab.machines))
        expect(ui.card("Consents")).to_contain_text("waits for this estate")
        ui.button("Consents").click()
        ui.tick("Manage together")
        ui.confirm("Save")
        expect(ui.card("Consents")).not_to_contain_text("waits")
        assert other(far)["agreed"]["reach"]
        assert ui.overflowing() == []

        far.lab.power_off("controller")
        expect(ui.header).to_contain_text("Silent")
        assert ui.overflowing() == []
        ui.page.goto("/estates")
        expect(ui.rows("Joined estates")).to_contain_text("Silent")
        assert ui.overflowing() == []
        ui.choose(f"Actions for {far.lab.name}", "Detach")
        ui.press("Detach")
        expect(ui.dialog).to_contain_text("could not be told")
        ui.confirm("Done")
        expect(ui.card("Joined estates")).to_contain_text("No joined estates")
