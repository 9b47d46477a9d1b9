"""What the CLI spares itself, so that it starts and prints fast."""

import subprocess
import sys

from moorage_cli.output import print_list


def test_the_help_of_vm_imports_neither_aiohttp_nor_other_commands():
    script = """
import sys, typer, moorage_cli.main
assert "list" in typer.main.get_command(moorage_cli.main.app).commands["vm"].commands
print(*sys.modules)
"""
    imported = subprocess.check_output([sys.executable, "-c", script], text=True, timeout=60)
    assert not {"aiohttp", "lxml", "yaml", "moorage_cli.hci", "moorage_lab"} & {*imported.split()}


def test_a_piped_table_lines_up_wide_letters_and_keeps_text_as_text(capsys):
    rows = [("日本", None), ("[b]\x1b", 12)]
    print_list(rows, {"name": lambda row: row[0], "n": lambda row: row[1]}, "", as_json=False)
    assert capsys.readouterr().out == "NAME  N \n日本  - \n[b]\ufffd  12\n"
