"""Machines on their own, in Chromium: a host with no controller, and a new controller."""

import re

import pytest
from browser import ui_fixture  # noqa: F401
from estate import eventually, request
from playwright.sync_api import expect

PHRASE = "a long pass phrase"
FOR_A_FLEET = re.compile("(?<!deploy )controller|cluster|audit|add host|unpair", re.IGNORECASE)


@pytest.fixture
def host3_alone(estate):
    """Its address. It is paired again afterwards, unless the test has done that."""
    estate.cli("host", "remove", "host3", "--yes")
    yield estate.lab.machine("host3").url
    if paired := estate.api("GET", "/hosts?name=host3")["items"]:
        (cluster,) = estate.api("GET", "/clusters?name=lab")["items"]
        host = paired[0]
        move = {"cluster_id": cluster["id"], "revision": host["revision"]}
        estate.api("PUT", f"/hosts/{host['id']}/cluster", move)
    else:
        estate.pair("host3")


def can_sign_in(url, username, password):
    offer = {"username": username, "password": password}
    return request(url, "POST", "/api/v1/session", offer).status == 200


def type_new_password(scope, label, password, again=None):
    scope.get_by_label(label, exact=True).fill(password)
    scope.get_by_label("Confirmation").fill(again or password)


@pytest.mark.slow
def test_a_local_user_runs_a_vm_on_a_host_alone_until_it_is_paired(ui, estate, host3_alone):
    def assert_nothing_of_a_fleet():
        """The dock is left out, since it has what earlier tests did on this host."""
        for role in ("banner", "navigation", "complementary", "main", "menu", "dialog"):
            expect(ui.page.get_by_role(role).filter(has_text=FOR_A_FLEET)).to_have_count(0)

    ui.page.goto(f"{host3_alone}/hosts")
    expect(ui.main).to_contain_text("to the host at")
    ui.sign_in()
    expect(ui.heading).to_have_text("host3")
    expect(ui.button("Actions")).to_have_count(0)
    assert_nothing_of_a_fleet()

    ui.tab("Local users")
    ui.main.get_by_role("button", name="Actions for admin").click()
    expect(ui.page.get_by_role("menuitem", name="Remove")).to_be_disabled()
    ui.page.keyboard.press("Escape")
    ui.main.get_by_role("button", name="Add user").click()
    ui.field("Name").fill("Night shift")
    type_new_password(ui.dialog, "Password", PHRASE)
    ui.press("Add")
    expect(ui.field("Name")).to_have_attribute("aria-invalid", "true")
    ui.field("Name").fill("night-shift")
    ui.confirm("Add")
    ui.choose("Actions for night-shift", "Set password")
    type_new_password(ui.dialog, "New password", PHRASE.upper())
    ui.confirm("Set password")
    assert not can_sign_in(host3_alone, "night-shift", PHRASE)
    ui.choose("admin", "Sign out")
    ui.sign_in(PHRASE.upper(), user="night-shift")

    ui.page.get_by_role("button", name="New", exact=True).click()
    expect(ui.page.get_by_role("menuitem")).to_contain_text(
        ["Create VM", "Add datastore", "Deploy controller"]
    )
    expect(ui.page.get_by_role("menuitem")).to_have_count(4)
    ui.page.get_by_role("menuitem", name="Create VM").click()
    ui.field("Name").fill("solo")
    ui.field("Memory").fill("128")
    ui.dialog.get_by_label("Start it now").check()
    ui.confirm("Create")
    ui.tree.get_by_role("treeitem", name="solo").click()
    expect(ui.header).to_contain_text("Running")
    vm = {"host": "host3", "id": ui.page.url.rpartition("/")[2]}
    assert estate.domain_state(vm) == "running"
    assert_nothing_of_a_fleet()

    ui.page.get_by_role("link", name="Overview").click()
    expect(ui.rows("Hosts")).to_contain_text(["host3"])
    assert_nothing_of_a_fleet()
    ui.page.get_by_role("link", name="Host", exact=True).click()
    ui.tab("Local users")
    ui.choose("Actions for night-shift", "Remove")
    expect(ui.dialog).to_contain_text("you will be signed out")
    ui.press("Remove")
    expect(ui.heading).to_have_text("Sign in")
    assert not can_sign_in(host3_alone, "night-shift", PHRASE.upper())

    ui.sign_in()
    expect(ui.tree).to_be_visible()
    estate.pair("host3")
    expect(ui.heading).to_have_text("This host has a controller")
    link = ui.main.get_by_role("link", name="Go to the controller")
    expect(link).to_have_attribute("href", f"https://{estate.lab.machine('controller').address}/")
    expect(ui.page.get_by_label("Password")).to_have_count(0)


@pytest.mark.slow
def test_a_host_alone_that_cannot_read_its_inventory_still_shows_why(ui, estate, host3_alone):
    estate.on("host3", "systemctl", "stop", "moorage-hostd")
    try:
        # Started afresh, it has no inventory to remember, and so not even its own id.
        estate.on("host3", "systemctl", "restart", "moorage-bridged")
        eventually(lambda: request(host3_alone, "GET", "/healthz").status == 200)
        ui.page.goto(host3_alone)
        ui.sign_in()
        ui.main.get_by_role("link", name="logs and services").click()
        ui.main.get_by_label("Unit").select_option("moorage-bridged.service")
        expect(ui.rows("Log entries").filter(has_text="sign_in").first).to_be_visible()
    finally:
        estate.on("host3", "systemctl", "start", "moorage-hostd")
    expect(ui.heading).to_have_text("host3")


def create_account(ui):
    ui.main.get_by_label("Appliance's admin password").fill(ui.lab.password)
    type_new_password(ui.main, "New password", PHRASE)
    ui.main.get_by_role("button", name="Create the account").click()
    expect(ui.heading).to_have_text("Pair the first host")


def test_a_new_controller_is_set_up_and_pairs_its_first_host(
    ui, estate, host3_alone, new_controller
):
    ui.page.goto("/")
    expect(ui.heading).to_have_text("Set up this controller")
    create = ui.main.get_by_role("button", name="Create the account")
    ui.main.get_by_label("Appliance's admin password").fill("not the password")
    type_new_password(ui.main, "New password", PHRASE, again="a slip of the hand")
    create.click()
    expect(ui.main).to_contain_text("Confirmation must match")
    type_new_password(ui.main, "New password", PHRASE)
    create.click()
    expect(ui.main.get_by_role("alert")).to_contain_text("not the appliance's admin password")
    create_account(ui)
    assert can_sign_in(estate.lab.url, "admin", PHRASE)

    ui.main.get_by_label("Address").fill(estate.lab.machine("host3").address)
    ui.main.get_by_role("button", name="Continue").click()
    expect(ui.main.get_by_label("Fingerprint")).to_be_visible()
    ui.main.get_by_label("Host's admin password").fill(estate.lab.password)
    ui.main.get_by_role("button", name="Trust and pair").click()
    expect(ui.main).to_contain_text("host3 is paired")
    assert request(host3_alone, "GET", "/api/v1/welcome").json["stage"] == "paired"
    ui.main.get_by_role("button", name="Go to the overview").click()
    expect(ui.tree.get_by_role("treeitem", name="host3 Online")).to_be_visible()


def test_the_first_host_can_be_skipped_and_the_wizard_does_not_return(ui, new_controller):
    ui.page.goto("/")
    create_account(ui)
    ui.main.get_by_role("button", name="Skip for now").click()
    expect(ui.main).to_contain_text("Add a host")
    ui.main.get_by_role("button", name="Go to the overview").click()
    ui.choose("admin", "Sign out")
    ui.sign_in(PHRASE)
    expect(ui.heading).to_have_text("Overview")
