"""What the tests of the mesh share."""

import sys
import threading
from contextlib import contextmanager

from estate import eventually

from moorage_core.contracts.mesh import INTERFACE

# Prints the status of a GET, with the connection's source and segment size.
_GET = """
import http.client, socket, ssl, sys
connection = http.client.HTTPSConnection(sys.argv[1], timeout=float(sys.argv[3]),
    context=ssl._create_unverified_context())
connection.request("GET", sys.argv[2])
own, size = connection.sock.getsockname()[0], connection.sock.getsockopt(6, socket.TCP_MAXSEG)
reply = connection.getresponse()
print(reply.status, own, size, len(reply.read()))
"""


def get(estate, machine, address, path="/healthz", timeout=3):
    """The status, source address, segment size and length of a reply, or None."""
    said = estate.lab.exec(machine, ["python3", "-c", _GET, address, path, str(timeout)]).stdout
    return said.split() or None


def nodes(estate):
    return {each["name"]: each for each in estate.api("GET", "/mesh")["nodes"]}


def address(estate, name):
    return nodes(estate)[name]["addresses"][0]


def whole(estate, peers=None, timeout=45):
    """Waits until each node has its plan, and every host is called through the mesh."""

    def is_whole():
        status = estate.api("GET", "/mesh")
        assert status["renumbering"] == ""
        assert [each["problem"] for each in status["estates"] if each["problem"]] == []
        assert {each["name"]: (each["state"], each["calls"]) for each in status["nodes"]} == {
            name: ("joined", "mesh" if name in estate.lab.hosts else None)
            for name in estate.lab.machines
        }, status
        counts = {each["tunnel"]["peers"] for each in status["nodes"]}
        assert counts == {peers or len(estate.lab.hosts)}
        return status

    return eventually(is_whole, timeout)


def has_interface(estate, machine):
    return estate.lab.exec(machine, ["ip", "link", "show", INTERFACE]).returncode == 0


def failures(estate):
    found = estate.api("GET", "/doctor")["findings"]
    return {(e["node"], e["check"]): e["detail"] for e in found if e["outcome"] == "failed"}


@contextmanager
def throughout(check):
    """Repeats a check meanwhile, and fails if it ever did."""
    ended, failed, rounds = threading.Event(), [], []

    def repeat():
        try:
            while not ended.wait(0.2):
                rounds.append(check())
        except Exception:
            failed.append(sys.exception())

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()
    assert failed == []
    assert rounds
