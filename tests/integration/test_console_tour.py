"""Every entry of the console's menu, on both appliances. It leaves their text in build/tour."""

from pathlib import Path

import pytest
from terminal import Console

SCREENS = Path(__file__).parents[2] / "build/tour"
# What shows that an entry's page has been read. No key but Esc is pressed there.
EVERYWHERE = {
    "Management network": "Set by",
    "Network check": "Link +passed",
    "Password": "> Present password",
    "Logs": "> Everything",
    "Units": "UNIT +STATE",
    "Bus browser": "io.moorage.Appliance1",
    "Updates": "Trusted keys",
    "Reboot": "> Cancel",
    "Shut down": "> Cancel",
    "Factory reset": "> Name",
}
ONLY_ON = {
    "host1": {"Virtual machines": "NAME +STATE|no VMs", "Cluster": "Peers", "Unpair": "> Cancel"},
    "controller": {"Web admin recovery": "> New password"},
}


@pytest.mark.slow
@pytest.mark.parametrize("machine", ONLY_ON)
def test_every_entry_opens_its_page_and_leads_back(estate, tmp_path, machine):
    def keep(name, *patterns):
        file = SCREENS / f"console-{machine}-{name.lower().replace(' ', '-')}.txt"
        file.write_text(console.sees(*patterns, timeout=30))

    SCREENS.mkdir(parents=True, exist_ok=True)
    console = Console(estate, machine, str(tmp_path / "tmux"))
    try:
        keep("summary", "Health", "Enter sign in")
        console.sign_in()
        keep("menu", "Factory reset")
        for entry, shown in (EVERYWHERE | ONLY_ON[machine]).items():
            console.choose(entry)
            keep(entry, f" - {entry}\n", shown)
            console.back_to_menu()
    finally:
        console.tmux("kill-server", check=False)
        estate.on(machine, "systemctl", "restart", "moorage-console@console")
