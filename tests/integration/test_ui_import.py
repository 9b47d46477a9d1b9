"""The import wizard, the switch to virtio and the download of an OVA, in Chromium."""

import tarfile

import pytest
from browser import ui_fixture  # noqa: F401
from foreign import MAC, MIB, extent_list, simple_ova, system, vmx, write_all
from playwright.sync_api import expect

pytestmark = pytest.mark.slow

PROPERTY = """<ProductSection><Property ovf:key="port" ovf:type="uint16" ovf:value="80"
ovf:userConfigurable="true"><Label>Port</Label><Description>Where it listens.</Description>
</Property></ProductSection>"""


def test_an_ova_is_shown_first_and_then_imported_switched_and_exported(ui, estate, tmp_path):
    package = simple_ova(tmp_path / "web.ova", b"x" * MIB, system("wéb", inside=PROPERTY))
    ui.open("/vms")
    ui.button("Import").click()
    ui.field("Files").set_input_files(package)
    expect(ui.dialog.get_by_text("Chosen: web.ova")).to_be_visible()
    assert ui.overflowing() == []
    ui.step("VMs")
    ui.field("Name").fill("<b>shop</b>")
    assert ui.overflowing() == []
    ui.step("Networks")
    ui.select("VM Network", "management")
    assert ui.overflowing() == []
    ui.step("Properties")
    ui.field("Port").fill("eighty")
    ui.step("Review")
    expect(ui.dialog.get_by_role("alert")).to_contain_text("port must be a whole number")
    assert ui.overflowing() == []
    ui.step("Properties")
    ui.field("Port").fill("8080")
    assert ui.overflowing() == []
    ui.step("Review")
    for text in (MAC, "Its lsilogic disks go on sata", "d.vmdk · 1 MiB"):
        expect(ui.dialog).to_contain_text(text)
    assert ui.overflowing() == []
    ui.confirm("Import")

    ui.rows("VMs").get_by_role("link", name="<b>shop</b>").click()
    ui.tab("Hardware")
    expect(ui.rows("Disks")).to_contain_text("sata")
    assert ui.overflowing() == []
    ui.act("Switch to virtio")
    assert ui.overflowing() == []
    ui.confirm("Switch")
    expect(ui.rows("Disks")).to_contain_text("scsi")
    assert estate.json("vm", "show", "<b>shop</b>")["nics"][0]["model"] == "virtio"

    ui.choose("Actions", "Export as OVA")
    assert ui.overflowing() == []
    with ui.page.expect_download() as download:
        ui.confirm("Download")
    with tarfile.open(download.value.path()) as archive:
        assert len(archive.getnames()) == 3
    assert download.value.suggested_filename.endswith(".ova")


@pytest.mark.parametrize("uploaded", [True, False])
def test_a_vmx_with_its_files_is_imported(ui, estate, uploaded):
    files = {"vm.vmx": vmx("d.vmdk"), "d.vmdk": extent_list('RW 2048 VMFS "d-flat.vmdk"')}
    folder = write_all(estate.lab.folder / "shared/esx", files | {"d-flat.vmdk": b"x" * MIB})
    try:
        ui.open("/vms")
        ui.button("Import").click()
        if uploaded:
            ui.field("Files").set_input_files(list(folder.iterdir()))
        else:
            ui.select("From", "shared")
            ui.field("Path").fill("esx/vm.vmx")
        ui.step("Review")
        expect(ui.dialog).to_contain_text("pvscsi")
        ui.confirm("Import")
        expect(ui.rows("VMs").filter(has_text="legacy")).to_have_count(1)
    finally:
        for file in folder.iterdir():
            file.unlink()
        folder.rmdir()
    assert estate.json("vm", "show", "legacy")["disks"][0]["capacity_mib"] == 1
