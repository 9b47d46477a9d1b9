"""Which servers an operator's authorities vouch for, in sign-in and notifications."""

import ssl
from contextlib import suppress

import pytest
from authorities import issue

from moorage_commandd.sign_in.trust import trusting

NAME = "mail.example"
ROOT = issue("Root")
MIDDLE, SIBLING = issue("Middle", ROOT), issue("Sibling", ROOT)


def shake_hands(folder, trusted, issuer, name):
    leaf = issue(name, issuer, names=[name])
    (folder / "served.pem").write_text(leaf.key_pem + leaf.pem + issuer.pem)
    serving = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    serving.load_cert_chain(folder / "served.pem")
    up, down = ssl.MemoryBIO(), ssl.MemoryBIO()
    client = trusting(trusted.pem).wrap_bio(down, up, server_hostname=NAME)
    for side in (client, serving.wrap_bio(up, down, server_side=True)):
        with suppress(ssl.SSLWantReadError):
            side.do_handshake()
    client.do_handshake()


@pytest.mark.parametrize("trusted", [ROOT, MIDDLE])
def test_a_root_or_an_intermediate_is_an_anchor(tmp_path, trusted):
    shake_hands(tmp_path, trusted, MIDDLE, NAME)


@pytest.mark.parametrize(
    ("issuer", "name"),
    [(SIBLING, NAME), (ROOT, NAME), (issue("Middle"), NAME), (MIDDLE, "other.example")],
    ids=["its sibling", "its root", "its namesake", "another name"],
)
def test_an_intermediate_vouches_only_for_what_it_signed(tmp_path, issuer, name):
    with pytest.raises(ssl.SSLCertVerificationError):
        shake_hands(tmp_path, MIDDLE, issuer, name)
