"""Tokens and TLS between servers."""

import pytest
from cluster import order
from guarded import SECRETS, ask, certify, tokens_toml
from imports import eventually
from replica_checks import path_of


@pytest.fixture
def secure(mysql_log, new_replicas, tmp_path):
    """Two servers. The second has joined by copying from the first."""
    certificate, key = certify(tmp_path, "servers")
    config = tmp_path / "tokens.toml"
    config.write_text(tokens_toml())
    flags = ["--config", config, "--tls-cert", certificate, "--tls-key", key]
    replicas = new_replicas(mysql_log, *flags, "--tls-ca", certificate, count=2)
    for member in replicas:
        member.trusted, member.token = certificate, SECRETS["admin"]
        member.start()
        assert replicas.leader() is replicas[0]
    return replicas


def test_a_forwarded_request_has_only_its_callers_rights(secure):
    leader, follower = secure
    assert follower.get("/v1/cluster").expect()["leader"].startswith("https://")
    follower.token = leader.token = None

    def post(role, path, body=None):
        return ask(follower, SECRETS.get(role), "POST", path, body)

    stored = post("write", "/v1/orders", order()).expect(201)
    assert ask(follower, SECRETS["read"], "GET", path_of(stored)).expect() == stored
    post(None, "/v1/orders", order()).refused(401, "unauthorized")
    post("read", "/v1/orders", order()).refused(403, "forbidden")
    post("write", "/v1/orders", order(override=True)).refused(403, "forbidden")
    post("write", f"{path_of(stored)}/erase").refused(403, "forbidden")
    post("admin", f"{path_of(stored)}/erase").expect()
    actions = [line for line in leader.log.read_text().splitlines() if "/erase" in line]
    assert any("the-admin" in line for line in actions)
    leader.get("/internal/barrier").refused(401, "unauthorized")


@pytest.mark.long
def test_a_follower_sends_nothing_to_a_leader_that_it_does_not_trust(secure):
    leader, follower = secure
    assert follower.stop() == 0
    barriers = 'orderbase_requests_total{method="GET",route="/internal/barrier",code="ok"}'
    asked = leader.metric(barriers)
    del follower.serve_args[-2:]
    follower.launch()
    eventually(lambda: follower.has_logged("its certificate is not trusted"))
    assert not follower.is_current()
    assert leader.metric(barriers) <= asked + 1  # one may have been on its way at the stop
