import sys

import pytest
from rich.text import Text

from moorage_cli.output import print_list

ID = "eb42d0bb-5ef4-5d80-b74d-fc863305f176"
COLUMNS = {"id": lambda _: ID, "repository": lambda _: "nas", "why": lambda _: "It is new. " * 9}


@pytest.mark.parametrize("width", [20, 54, 55, 60, 80, 200])
def test_a_narrow_terminal_breaks_no_id(width, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", str(width))
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    print_list([None], COLUMNS, "", as_json=False)
    shown = Text.from_ansi(capsys.readouterr().out).plain
    assert ID in shown
    assert "REPOSITORY" in shown
    assert shown.count("new.") == 9
    assert width < 54 or max(map(len, shown.splitlines())) <= width
