"""The steps of an update in the browser. `ui` is a `Browser` that is signed in."""

from playwright.sync_api import expect


def open_updates(ui, host_id=None):
    """A host's tab, or with no `host_id` the controller's."""
    ui.page.goto(f"/hosts/{host_id}/updates" if host_id else "/controller/updates")
    expect(release(ui, "Running")).to_be_visible()


def release(ui, label):
    """The row of the Running, Staged or Previous release."""
    return ui.main.get_by_role("group", name=label, exact=True)


def action(ui, label):
    return ui.main.get_by_role("button", name=f"{label}…")


def upload(ui, file):
    """Returns as the upload begins. The dialog closes if it is staged, or else shows why not."""
    action(ui, "Upload update").click()
    ui.field("File").set_input_files(file)
    ui.press("Upload")


def wait_until_staged(ui, version, timeout_s=45):
    refusal = ui.dialog.get_by_role("alert")
    staged = release(ui, "Staged").get_by_text(version, exact=True)
    expect(staged.or_(refusal).first).to_be_visible(timeout=timeout_s * 1000)
    assert not (said := refusal.all_inner_texts()), said
    expect(ui.dialog).to_be_hidden()


def activate(ui, *, stop_vms=False):
    """Returns once the task is accepted."""
    _reboot(ui, "Activate", stop_vms)


def roll_back(ui, *, stop_vms=False):
    _reboot(ui, "Roll back", stop_vms)


def wait_until_running(ui, version, timeout_s=45):
    """Until its trial has passed. A standalone host must be signed in to again first."""
    settled = release(ui, "Running").filter(has_not_text="trial").get_by_text(version, exact=True)
    expect(settled).to_be_visible(timeout=timeout_s * 1000)


def _reboot(ui, verb, stop_vms):
    action(ui, verb).click()
    if stop_vms:
        ui.dialog.get_by_role("checkbox").check()
    ui.confirm(f"{verb} and reboot")
