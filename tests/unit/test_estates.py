"""Addresses, invitations and names of estates."""

from contextlib import suppress
from uuid import UUID

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from moorage_commandd.federation import addresses, invitations
from moorage_commandd.federation.joined import label_for, require_card_of
from moorage_core.contracts.estates import Card, Consent, Node
from moorage_core.errors import Invalid

ID = UUID(int=0xABCDEF12 << 96)
LETTER = invitations.Letter(ID, "https://far.example", bytes(32), bytes(32), "mri_secret")
few = settings(max_examples=40)


def card(home="192.0.2.1", advertised="", name="far"):
    controller = Node(id=ID, name="c", kind="controller", address=home, fingerprint="")
    return Card(id=ID, name=name, consent=Consent(), nodes=[controller], advertised=advertised)


def contact(address):
    return addresses.Contact(address=address, fingerprint="", key="")


@pytest.mark.parametrize(
    ("typed", "address"),
    [
        ("Far.Example", "https://far.example"),
        (" HTTPS://far.example:443/ ", "https://far.example"),
        ("far.example:80", "https://far.example:80"),
        ("2001:db8::1", "https://[2001:db8::1]"),
        ("HTTP://far.example:80/", "http://far.example"),
        ("http://far.example:443", "http://far.example:443"),
        ("http://[2001:db8::1]", "http://[2001:db8::1]"),
        ("http://[2001:db8::1]:8080", "http://[2001:db8::1]:8080"),
    ],
)
def test_an_address_is_https_unless_it_says_otherwise(typed, address):
    assert addresses.parse(typed) == addresses.parse(address) == address
    assert bool(addresses.exposure(address)) == address.startswith("http:")


@pytest.mark.parametrize(
    "typed", ["", "http://", "ftp://a", "http://https://a", "a/b", "u@a", "a:0"]
)
def test_what_is_no_address_is_refused(typed):
    with pytest.raises(Invalid, match="is not an address"):
        addresses.parse(typed)


@few
@given(st.sampled_from(["", "http://"]), st.text("ab1.:[]/%é\0 ", max_size=12))
def test_any_text_is_refused_or_read_the_same_twice(scheme, text):
    with suppress(Invalid):
        address = addresses.parse(scheme + text)
        assert addresses.parse(address) == address


@few
@given(st.lists(st.tuples(st.sampled_from(["", "a", "b", "c", "http://d", "?"]), st.booleans())))
def test_no_run_of_offers_leads_down_to_http_or_back(offers):
    now = contact("http://first")
    visited = [now.address]
    for advertised, answers in offers:
        now = replace(now, offered=addresses.offered_by(card(advertised=advertised), card(), now))
        if now.offered and answers:
            now = addresses.moved(now, now.offered)
            visited.append(now.address)
    answered = (f"https://{each}" for each, answers in offers if answers and each.isalpha())
    assert visited == ["http://first", *dict.fromkeys(answered)]


def test_a_controller_that_moves_is_followed_only_if_it_was_called_at_its_own_address():
    before, after, new = card(), card("192.0.2.2"), "https://192.0.2.2"
    direct = contact("https://192.0.2.1")
    assert addresses.offered_by(after, before, direct) == new
    assert addresses.offered_by(after, after, replace(direct, offered=new)) == new
    assert addresses.offered_by(after, before, contact("https://nat.example")) == ""


def test_an_invitation_survives_being_folded_and_quoted():
    text = invitations.write(LETTER)
    assert invitations.read(f'"{text[:50]}\r\n  {text[50:]}"\n') == LETTER
    assert invitations.read(f"\u201c{text}\u201d") == invitations.read(f"<{text}>") == LETTER


@few
@given(st.integers(0, 150), st.text(max_size=8))
def test_a_damaged_invitation_is_refused_in_a_sentence(length, tail):
    with pytest.raises(Invalid, match="invitation"):
        invitations.read(invitations.write(LETTER)[:length] + tail)


def test_a_name_that_is_taken_gets_the_start_of_the_id():
    assert label_for(card(), ["near"]) == "far"
    assert label_for(card(), ["FAR"]) == "far-abcdef12"
    assert label_for(card(), ["far", "far-abcdef12"]) not in ("far", "far-abcdef12")


def test_a_card_must_be_its_senders_and_name_each_node_once():
    good = card()
    require_card_of(ID, good)
    for bad in ({"id": UUID(int=1)}, {"nodes": []}, {"nodes": good.nodes * 2}):
        with pytest.raises(Invalid):
            require_card_of(ID, replace(good, **bad))
