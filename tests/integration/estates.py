"""Two labs side by side. Set MOORAGE_TEST_ESTATES=NEAR,FAR to use two that are already up."""

import os
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import pytest
from estate import Estate, eventually

from moorage_lab import lifecycle
from moorage_lab.lab import Lab

HOSTS = {"test-near": 1, "test-far": 2}


class Pair(NamedTuple):
    """An estate's name is its lab's."""

    near: Estate
    far: Estate

    @property
    def near_id(self):
        return self.near.api("GET", "/estate")["id"]

    @property
    def far_id(self):
        """Ask while its controller runs."""
        return self.far.api("GET", "/estate")["id"]

    def join(self, *options):
        """Both sides give the options. Returns far, as near shows it."""
        invitation = self.far.json("estate", "invite", *options)["invitation"]
        return self.near.json("estate", "join", invitation, *options)

    def wait_until_heard(self):
        for side in self:
            eventually(lambda side=side: other(side)["silent"] is None)

    def detach(self):
        for side in self:
            for each in side.api("GET", "/estates")["items"]:
                side.api("DELETE", f"/estates/{each['id']}")


def other(side):
    """The one estate that it has joined."""
    (found,) = side.api("GET", "/estates")["items"]
    return found


@pytest.fixture(scope="module")
def estate_labs():
    if names := os.environ.get("MOORAGE_TEST_ESTATES"):
        yield [Lab.load(name) for name in names.split(",")]
        return
    built = lifecycle.build(say=print)

    def start(name):
        lifecycle.down(name)
        return lifecycle.up(name, hosts=HOSTS[name], built=built, say=print)

    try:
        with ThreadPoolExecutor() as pool:
            labs = list(pool.map(start, HOSTS))
        yield labs
    finally:
        for name in HOSTS:
            lifecycle.down(name)


@pytest.fixture(scope="module")
def pair(estate_labs):
    """Near has one host and far has two. They are not joined, before or after the module."""
    both = Pair(*map(Estate, estate_labs))
    for side in both:
        side.mend()
    both.detach()
    yield both
    for side in both:
        side.mend()
    both.detach()


@pytest.fixture
def joined(pair):
    """Joined, with --manage on both sides. Afterwards they are mended and detached."""
    pair.detach()
    pair.join("--manage")
    yield pair
    for side in pair:
        side.mend()
    pair.detach()
