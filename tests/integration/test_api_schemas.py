"""No request that can be made from the OpenAPI documents, valid or not, is an internal error."""

import pytest
from estate import Estate, request
from schemas import explore

from moorage_lab import lifecycle

pytestmark = [pytest.mark.own_lab, pytest.mark.slow]

# Each would take the run's credentials away, and every later request would merely be refused.
ENDING = {
    *(
        "sign_out",
        "revoke_token",
        "end_session",
        "end_own_session",
        "edit_user",
        "delete_user",
        "delete_grant",
    ),
    *("unpair", "enrol", "offer_token"),
}


def test_the_controller_answers_no_request_with_an_internal_error(own_lab, tmp_path):
    estate = Estate(lab := lifecycle.up(own_lab("schemas"), hosts=2, say=print))
    kinds = ("vms", "hosts", "clusters", "datastores", "switches")
    ids = {f"/api/v1/{kind}": estate.api("GET", f"/{kind}")["items"][0]["id"] for kind in kinds}
    result = explore(tmp_path, estate.api("GET", "/openapi.json"), lab.url, lab.token, ids, ENDING)
    assert result.returncode == 0, result.stdout
    # The run has replaced the certificate, so it is not checked.
    assert request(lab.url, "GET", "/api/v1/users", token=lab.token).status == 200


def test_a_host_answers_no_request_with_an_internal_error(own_lab, tmp_path):
    estate = Estate(lab := lifecycle.up(own_lab("schemas"), hosts=1, say=print))
    ids = {
        f"/api/v1/agent/{kind}": estate.api("GET", f"/{kind}")["items"][0]["id"]
        for kind in ("vms", "datastores")
    }
    url = lab.machine("host1").url
    offer = {"password": lab.password, "controller_id": ids["/api/v1/agent/vms"], "take_over": True}
    token = request(url, "POST", "/api/v1/agent/pairing", offer).json["token"]
    document = request(url, "GET", "/api/v1/agent/openapi.json").json
    result = explore(tmp_path, document, url, token, ids, ENDING)
    assert result.returncode == 0, result.stdout
    assert request(url, "GET", "/api/v1/agent/facts", token=token).status == 200
