"""How the CLI finds objects among many, and reads and writes users' files."""

import asyncio
import io
import sys
from types import SimpleNamespace
from uuid import UUID

import pytest

from moorage_cli.lookup import every, find_host
from moorage_cli.pem_files import read_authorities
from moorage_cli.prompts import ask_password
from moorage_cli.transfers import whole_file
from moorage_cli.update_targets import find_machine
from moorage_core.contracts.fleet import ListHosts
from moorage_core.contracts.tasks import page_of
from moorage_core.errors import Invalid, NotFound

HOSTS = [SimpleNamespace(id=UUID(int=n), name=f"host{n}") for n in range(10_000)]


class Api:
    rows_sent = 0

    async def list_hosts(self, request):
        matches = [each for each in HOSTS if request.name in (None, each.name)]
        self.rows_sent += len(page := page_of(matches, request))
        return SimpleNamespace(items=page, total=len(matches))

    async def get_session(self, _):
        return SimpleNamespace(role="controller")


def test_a_list_has_all_its_pages():
    assert asyncio.run(every(Api().list_hosts, ListHosts())) == HOSTS


def test_a_name_fetches_its_own_row_and_an_id_is_found_too():
    api = Api()
    assert asyncio.run(find_host(api, "host9999")) is HOSTS[-1]
    assert api.rows_sent == 1
    assert asyncio.run(find_host(api, str(HOSTS[-1].id).upper())) is HOSTS[-1]


def test_an_update_of_an_empty_host_name_takes_no_host():
    with pytest.raises(NotFound):
        asyncio.run(find_machine(Api(), "", controller=False))


def test_a_password_that_is_not_text_is_refused_with_its_cause(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"caf\xe9\n"), "utf-8"))
    with pytest.raises(Invalid, match="UTF-8"):
        ask_password("The password")


@pytest.mark.parametrize("encoding", ["ascii", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\r\n", "\r"])
@pytest.mark.parametrize("text", ["", "-----BEGIN CERTIFICATE-----\n"])
def test_authorities_are_read_however_they_were_saved(tmp_path, text, encoding, newline):
    (tmp_path / "ca.pem").write_text(text, encoding, newline=newline)
    assert read_authorities(tmp_path / "ca.pem") == text


def test_a_file_is_saved_whole_or_not_at_all(tmp_path):
    path = tmp_path / "saved"
    with whole_file(path, 0o600) as file:
        file.write(b"whole")
    with pytest.raises(TypeError), whole_file(path) as file:
        file.writelines([b"part", None])
    assert list(tmp_path.iterdir()) == [path]
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"whole", 0o600)
