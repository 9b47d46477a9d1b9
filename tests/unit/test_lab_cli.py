"""What `moorage lab` refuses before it starts anything."""

import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from moorage_core.errors import Invalid, MoorageError, Unsupported
from moorage_lab.cli import app


@pytest.mark.parametrize(
    ("arguments", "error", "reason"),
    [
        (["up", "--hci", "--hosts", "1"], Invalid, "needs three hosts"),
        (["up", "--hci", "--hosts", "2", "--controller", "vm"], Invalid, "not their VM"),
        (["up", "--sites", "--hosts", "3"], Invalid, "even number"),
        (["up", "--sites", "--hci", "--hosts", "2"], Invalid, "4 or more"),
        (["up", "--sites", "--controller", "vm"], Unsupported, "is the witness"),
        (["cut", "site-a", "storage"], Invalid, "`link` and `all`"),
        (["cut", "site-a", "link", "--only", "in"], Invalid, "one way"),
        (["up", "--controller", "vm", "--backend", "qemu"], Unsupported, "only on container"),
        (["cut", "site-a", "mesh"], Invalid, "`link` and `all`"),
        (["up", "--hosts", "0"], Invalid, "not 0"),
        (["up", "--name", "../other"], Invalid, "cannot name a lab"),
        (["up", "--name", "*"], Invalid, "cannot name a lab"),
        (["up", "--name", ""], Invalid, "cannot name a lab"),
    ],
)
def test_a_refusal_gives_its_reason_and_touches_nothing(
    tmp_path: Path, arguments: list[str], error: type[MoorageError], reason: str
) -> None:
    with pytest.raises(error, match=reason):
        CliRunner().invoke(
            app, arguments, env={"MOORAGE_LAB_HOME": str(tmp_path)}, catch_exceptions=False
        )
    assert list(tmp_path.iterdir()) == []


def test_other_commands_do_not_pay_for_importing_the_lab() -> None:
    script = "import sys, moorage_lab.cli; print(*(m for m in sys.modules if 'moorage_lab.' in m))"
    imported = subprocess.check_output([sys.executable, "-c", script], text=True, timeout=60)
    assert imported.split() == ["moorage_lab.cli"]
