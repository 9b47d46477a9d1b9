"""The mesh between two estates."""

import time

import pytest
from estate import eventually
from meshes import address, failures, get, has_interface, nodes, throughout, whole

from moorage_core.contracts.mesh import DEFAULT_BASE, INTERFACE

pytestmark = [pytest.mark.own_lab, pytest.mark.slow]

PEERS = 4


@pytest.fixture
def apart(pair):
    """Each has a mesh of its own, with the same segment."""
    for side in pair:
        side.cli("mesh", "enable")
    yield pair
    pair.detach()
    for side in pair:
        side.mend()
        side.api("PUT", "/mesh", {"base": DEFAULT_BASE})
        side.cli("mesh", "disable")


def far_demo(near, far):
    """A call that only a far host's tunnel can carry."""
    return near.cli("vm", "exec", "demo", "--estate", far.lab.name, "--", "echo", "hello")


def test_a_join_turns_the_mesh_on_and_a_detach_drops_it_at_once(joined):
    near, far = joined
    assert whole(near, PEERS)["segments"] != whole(far, PEERS)["segments"]
    there = address(far, "host2")
    assert eventually(lambda: get(near, "host1", there))[:2] == ["200", address(near, "host1")]
    assert failures(near) == failures(far) == {}
    assert f"agreed with {far.lab.name}" in near.refused("mesh", "disable")

    near.lab.cut("controller", "mesh")
    assert f"controller of {near.lab.name}" in failures(far)["host2", "mesh"]
    near.lab.heal("controller", "mesh")

    far.cli("mesh", "enable")
    try:
        far.api("DELETE", f"/estates/{joined.near_id}")
        assert len(far.on("host2", "wg", "show", INTERFACE, "peers").split()) == 2
        eventually(lambda: not nodes(near) and not has_interface(near, "host1"))
    finally:
        joined.detach()
        far.cli("mesh", "disable")


def test_of_two_with_one_segment_one_renumbers_and_its_calls_stay_in_the_mesh(apart):
    def in_the_mesh():
        for side in apart:
            hosts = side.api("GET", "/hosts")["items"]
            assert {(each["liveness"], each["stale"]) for each in hosts} == {("online", False)}
            assert "https" not in {each["calls"] for each in nodes(side).values()}

    assert [whole(side)["segments"] for side in apart] == [["10.43.1.0/24"]] * 2
    with throughout(in_the_mesh):
        began = time.monotonic()
        apart.join("--manage")
        segments = [whole(side, PEERS)["segments"] for side in apart]
        print(f"Meshed {time.monotonic() - began:.1f} s after the join began")
    assert segments.count(["10.43.1.0/24"]) == 1
    assert failures(apart.near) == {}


def test_joined_estates_move_to_another_base_while_one_manages_the_other(apart):
    near, far = apart
    apart.join("--manage")
    for side in apart:
        whole(side, PEERS)
    eventually(lambda: far_demo(near, far))
    with throughout(lambda: far_demo(near, far)):
        near.cli("mesh", "enable", "--base", "10.44")
        waiting = f"Waiting for the estate {far.lab.name}."
        eventually(lambda: waiting in near.api("GET", "/mesh")["renumbering"])
        far.cli("mesh", "enable", "--base", "10.44")
        for side in apart:
            assert whole(side, PEERS)["segments"][0].startswith("10.44.")
        time.sleep(1)


def test_other_estates_are_given_a_nodes_endpoint_override(joined):
    near, far = joined
    whole(far, PEERS)
    # The cut keeps the node's own packets from correcting the endpoint.
    far.lab.cut("host2", "mesh")
    outside = f"{far.lab.machine('host2').address}:51821"
    far.cli("mesh", "endpoint", "host2", outside)
    try:
        eventually(lambda: outside in near.on("host1", "wg", "show", INTERFACE, "endpoints"))
        assert outside not in far.on("host1", "wg", "show", INTERFACE, "endpoints")
    finally:
        far.cli("mesh", "endpoint", "host2")
