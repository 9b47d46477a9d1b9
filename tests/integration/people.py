"""Users with roles for a test, and a well-formed request for any route."""

import re
import uuid
from urllib.parse import quote, urlencode

import pytest
from estate import Estate
from msgspec import inspect

from moorage_core.contracts.decoding import bare_type

PASSWORD = "a long pass phrase"
_TEXTS = (
    "walk",
    "ldaps://walk.example",
    "dc=walk",
    "/walk",
    "walk.example",
    PASSWORD,
    "https://walk.example/",
    "0" * 64,
    "1.0.0",
    "02:30",
    "10.9.9.0/24",
    "moorage-controller-00000000-20000101T000000Z.backup",
)


class Person(Estate):
    """The API and the CLI, with one user's token."""

    def __init__(self, lab, token, id=None, name=None):
        super().__init__(lab)
        self.token, self.id, self.name = token, id, name

    def environment(self):
        return super().environment() | {"MOORAGE_TOKEN": self.token}

    def http(self, method, path, body=None, **options):
        return super().http(method, path, body, **{"token": self.token} | options)

    def status(self, method, path, body=None):
        return self.http(method, path, body).status

    def names(self, path):
        page = self.api("GET", path)
        assert page["total"] == len(page["items"])
        return [each["name"] for each in page["items"]]

    def with_token(self, **terms):
        return Person(self.lab, self.api("POST", "/tokens", {"name": "t"} | terms)["secret"])


class People:
    def __init__(self, estate):
        self.estate = estate

    def role_id(self, name):
        return self.estate.api("GET", f"/roles?name={name}")["items"][0]["id"]

    def grant(self, person, role, **scope):
        request = {"user_id": person.id, "role_id": self.role_id(role), **scope}
        return self.estate.api("POST", "/grants", request)

    def add(self, name, role=None, **scope):
        id = self.estate.api("POST", "/users", {"name": name, "password": PASSWORD})["id"]
        offer = {"username": name, "password": PASSWORD, "name": "test"}
        token = self.estate.api("POST", "/tokens/exchange", offer)["secret"]
        person = Person(self.estate.lab, token, id, name)
        if role:
            self.grant(person, role, **scope)
        return person

    def cluster(self, name):
        return self.estate.api("POST", "/clusters", {"name": name})["id"]

    def file(self, vm, folder):
        edit = {"revision": self.estate.vm(vm["id"])["revision"], "folder": folder}
        task = self.estate.api("PATCH", f"/vms/{vm['id']}", edit)
        assert self.estate.finished(task)["error"] is None


@pytest.fixture(name="people")
def people_fixture(estate):
    """Whatever users, groups, roles and clusters the test makes are deleted afterwards."""
    kinds = ("users", "groups", "roles", "clusters")
    before = {each["id"] for kind in kinds for each in estate.api("GET", f"/{kind}")["items"]}
    yield People(estate)
    for kind in kinds:
        for each in estate.api("GET", f"/{kind}")["items"]:
            if each["id"] not in before:
                estate.api("DELETE", f"/{kind}/{each['id']}")


def route_of(operation):
    return f"{operation.method} {operation.path.removeprefix('/api/v1')}"


def well_formed(operation, **given):
    """The method, the path and the body. Ids that are not given are of nothing."""
    fields = _sample(inspect.type_info(operation.request)) | given
    path = re.sub(
        r"\{(\w+)\}",
        lambda name: quote(str(fields.pop(name[1])), safe=""),
        route_of(operation).split()[1],
    )
    if operation.has_json_body:
        return operation.method, path, fields
    return operation.method, f"{path}?{urlencode(fields)}", None


def _sample(info):
    match bare_type(info):
        case inspect.StructType(fields=fields):
            return {each.name: _sample(each.type) for each in fields if each.required}
        case inspect.ListType(item_type=item, min_length=least):
            return [_sample(item) for _ in range(least or 0)]
        case inspect.StrType(pattern=pattern, min_length=least):
            return next(t for t in _TEXTS if re.search(pattern or "", t) and len(t) >= (least or 0))
        case inspect.UUIDType():
            return str(uuid.uuid4())
        case inspect.LiteralType(values=values):
            return values[0]
        case inspect.IntType(ge=least):
            return least or 1
        case inspect.BoolType():
            return False
        case inspect.BytesType():
            return ""
    raise NotImplementedError(info)
