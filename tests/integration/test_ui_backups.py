"""Repositories, jobs, restore tests and restores, in the browser."""

import pytest
from backing_up import repository_fixture  # noqa: F401
from browser import ui_fixture  # noqa: F401
from playwright.sync_api import expect


@pytest.mark.slow
def test_a_vm_is_backed_up_by_a_job_tested_and_restored(estate, new_vm, repository, ui):
    def fits():
        assert ui.overflowing() == []

    def on_the_point(item):
        ui.rows("Restore points").first.get_by_role("button").click()
        ui.page.get_by_role("menuitem", name=item).click()

    vm = new_vm("<shop>")
    estate.cli("vm", "snapshot", "create", vm["id"], "before")
    ui.open("/backups/repositories")
    ui.act("Add repository…")
    ui.field("Name").fill("second")
    ui.select("Where", "In an S3")
    fits()
    ui.select("Where", "On a datastore")
    ui.select("Datastore", "shared")
    ui.field("Folder").fill(repository["folder"] + "-second")
    ui.press("Create")
    expect(ui.dialog.get_by_role("group", name="Key")).to_be_visible()
    shown = ui.dialog.get_by_role("group", name="Key").inner_text()
    assert shown == estate.cli("backup", "repository", "key", "second").strip()
    fits()
    ui.confirm("Done")
    ui.choose("Actions for second", "Remove")
    ui.confirm("Remove")
    estate.on("host1", "rm", "-r", repository["path"] + "-second")
    expect(ui.rows("Repositories")).to_have_count(2)
    fits()

    ui.tab("Jobs")
    ui.act("Create job…")
    ui.field("Name").fill("nightly")
    ui.dialog.get_by_role("checkbox", name="<shop>").check()
    fits()
    ui.field("Back up at").fill("25:00")
    ui.press("Create")
    expect(ui.dialog).to_contain_text("must be a time such as 02:30")
    ui.field("Back up at").fill("2:00, 14:00")
    ui.field("Test at").fill("07:00")
    fits()
    ui.confirm("Create")
    ui.choose("Actions for nightly", "Edit…")
    ui.field("Cap, in MiB/s").fill("200")
    ui.confirm("Save")
    (job,) = estate.json("backup", "job", "list")
    assert (job["selection"]["vm_ids"], job["cap_mib_s"]) == ([vm["id"]], 200)
    ui.choose("Actions for nightly", "Run now")
    expect(ui.rows("Jobs")).to_contain_text("Succeeded")
    fits()

    ui.page.goto(f"/vms/{vm['id']}/backups")
    on_the_point("Test that it boots")
    expect(ui.card("Restore test")).to_contain_text("Booted", timeout=120_000)
    expect(ui.main.get_by_role("img", name="The screen of the restored copy")).to_be_visible()
    expect(ui.card("Backup")).not_to_contain_text("Never")
    fits()
    on_the_point("Restore in place…")
    expect(ui.dialog).to_contain_text("Its snapshots will be lost too: before")
    fits()
    ui.confirm("Restore")
    expect(ui.task("in place")).to_contain_text("Succeeded")

    ui.page.goto("/backups")
    expect(ui.rows("Restore points")).to_contain_text("<shop>")
    fits()
    on_the_point("Restore as a new VM…")
    ui.select("Host", "host3")
    fits()
    ui.confirm("Restore")
    expect(ui.task("as <shop> restored")).to_contain_text("Succeeded")
    assert estate.json("vm", "show", "<shop> restored")["host"] == "host3"
