"""Reach: which bundles are taken, which tokens a host honours, and what it keeps on record."""

import asyncio
from datetime import UTC, datetime, timedelta
from uuid import UUID, uuid4

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from moorage_bridged.far.grants import Grants
from moorage_bridged.far.uses import Act, Uses
from moorage_commandd.far import bundles
from moorage_commandd.mobility.authority import new_authority
from moorage_core.api.controller import ControllerApi
from moorage_core.api.controller_far import recast, twin_of
from moorage_core.api.host import ENTER_GUESTS, POWER_VMS, HostApi
from moorage_core.api.reach import FarHostApi
from moorage_core.contracts.estates import Card, Consent
from moorage_core.contracts.fleet import StopVm
from moorage_core.contracts.reach import MAX_SHARED_BYTES, Bundle, Grant, Honoured, ReachCard
from moorage_core.errors import Conflict, Failed, Unauthenticated
from moorage_core.pairing_record import Controller
from moorage_core.passwords import hash_secret
from moorage_core.state import StateFile

ISSUER, HOLDER, THIRD = (UUID(int=n) for n in (1, 2, 3))
NOW = datetime(2030, 1, 1, tzinfo=UTC)
CA, OTHER_CA = new_authority(ISSUER, NOW), new_authority(THIRD, NOW)
CARD = Card(
    id=ISSUER, name="far", consent=Consent(), nodes=[], reach=ReachCard(authority=CA.fingerprint)
)
BUNDLE = Bundle(issuer=ISSUER, holder=HOLDER, version=5, token="mrr_a", expires_at=NOW)
SIGNED = bundles.sign(BUNDLE, CA)
ACT = Act(uuid4(), HOLDER, "ada@near", "10.43.2.1", "start_vm", "web")


def test_a_bundle_opens_for_its_holder():
    assert bundles.opened(SIGNED, CARD, HOLDER) == BUNDLE


@pytest.mark.parametrize(
    ("signed", "cause"),
    [
        (bundles.sign(replace(BUNDLE, issuer=THIRD), CA), "names another issuer"),
        (bundles.sign(replace(BUNDLE, holder=THIRD), CA), "minted for another estate"),
        (bundles.sign(replace(BUNDLE, token="a\r\nHost: b"), CA), "cannot be read"),
        (bundles.sign(BUNDLE, OTHER_CA), "its CA is not the one"),
        (replace(bundles.sign(BUNDLE, OTHER_CA), authority=CA.pem), "did not sign it"),
        (replace(SIGNED, authority="junk"), "cannot be read"),
        (replace(SIGNED, content=b" " * 2 * MAX_SHARED_BYTES), "larger than"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_bundle_is_refused_with_its_cause(signed, cause):
    with pytest.raises(Failed, match=cause):
        bundles.opened(signed, CARD, HOLDER)


@given(st.integers(0, len(SIGNED.content) - 1), st.integers(1, 255))
def test_a_host_can_change_no_byte_of_a_bundle(place, flip):
    content = bytearray(SIGNED.content)
    content[place] ^= flip
    with pytest.raises(Failed, match="was refused"):
        bundles.opened(replace(SIGNED, content=bytes(content)), CARD, HOLDER)


def test_an_older_bundle_is_taken_only_on_its_issuers_word():
    older = replace(BUNDLE, version=4)
    assert bundles.supersedes(BUNDLE, older, announced=4)
    assert not bundles.supersedes(older, BUNDLE, announced=5)
    assert bundles.supersedes(older, BUNDLE, announced=4)


def test_a_token_lasts_until_its_time_its_withdrawal_or_the_controllers_tenure(tmp_path):
    pairing = StateFile(tmp_path / "pairing.json", Controller)
    pairing.write(Controller(ISSUER, "address", "hash", tenure="first"))
    later = NOW + timedelta(days=1)
    grant = Grant(
        estate=HOLDER,
        name="near",
        version=1,
        bundle=SIGNED,
        honoured=[Honoured(token_hash=hash_secret("good"), until=later)],
        controller_macs=[],
        controller_vms=[],
    )

    def honoured(token="good", at=NOW):
        try:
            return Grants(tmp_path, pairing).identify(token, at) == grant
        except Unauthenticated:
            return False

    asyncio.run(Grants(tmp_path, pairing).put(grant))
    assert [honoured(), honoured("bad"), honoured(None), honoured(at=later)] == [True] + [False] * 3
    asyncio.run(Grants(tmp_path, pairing).drop(HOLDER))
    assert not honoured()
    asyncio.run(Grants(tmp_path, pairing).put(grant))
    pairing.write(Controller(ISSUER, "address", "hash", tenure="restored"))
    assert not honoured()
    asyncio.run(Grants(tmp_path, pairing).drop_the_lapsed())
    assert list((tmp_path / "reach").iterdir()) == []


@settings(max_examples=15)
@given(st.lists(st.sampled_from(["use", "restart", "collect", "lose the reply"]), max_size=8))
def test_a_use_is_kept_until_the_controller_has_it(tmp_path_factory, events):
    async def run(folder):
        uses, made, stored = Uses(folder), [], []
        for event in [*events, "collect"]:
            if event == "use":
                made.append(f"web: {len(made)}")
                await uses.note(ACT, "requested", str(len(made) - 1))
            elif event == "restart":
                uses = Uses(folder)
            elif (handed := await uses.oldest()) and event == "collect":
                stored += [each.detail for each in handed]
                await uses.forget([each.id for each in handed] + ["../pairing"])
        assert (stored, await Uses(folder).oldest()) == (made, [])

    asyncio.run(run(tmp_path_factory.mktemp("uses")))


def test_a_full_record_refuses_copies_before_it_refuses_power(tmp_path):
    uses = Uses(tmp_path, most=5)
    for _ in range(4):
        asyncio.run(uses.note(ACT, "requested"))
    with pytest.raises(Conflict, match="has not collected"):
        uses.require_room(vital=False)
    uses.require_room(vital=True)
    asyncio.run(uses.note(ACT, "requested"))
    with pytest.raises(Conflict):
        uses.require_room(vital=True)


def test_the_token_changes_nothing_but_power_and_guests():
    changing = [each for each in FarHostApi.operations() if each.changes_something]
    beyond = [
        each.name
        for each in changing
        if getattr(HostApi, each.name).permission not in (POWER_VMS, ENTER_GUESTS)
    ]
    assert beyond == ["cancel_job"]


def test_a_twin_is_its_near_operation_with_an_estate():
    for far in ControllerApi.operations():
        if far.name.startswith("far_"):
            near = getattr(ControllerApi, far.name.removeprefix("far_"))
            assert twin_of(near) is far
            assert (far.permission, far.reply) == (near.permission, near.reply)
            assert issubclass(far.request, near.request)
    stop = StopVm(id=THIRD, force=True)
    far = recast(stop, ControllerApi.far_stop_vm, estate=ISSUER)
    assert (far.estate, recast(far, ControllerApi.stop_vm)) == (ISSUER, stop)
