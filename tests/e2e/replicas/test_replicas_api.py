"""What a follower does with each request, and commands that are given several servers."""

import json
import re
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from cluster import order
from guarded import SECRETS, ask, tokens_toml
from imports import eventually, job_when, result
from mysql_servers import new_name
from replica_checks import error_code, path_of, refs_at, stored_in_the_end
from replica_set import ReplicaSet
from shop import MIB, all_at_once
from support import receive

# A route that is not named here needs the leader, and a new one must be named to do without.
NEEDS_NO_LEADER = {
    "GET /",
    "GET /console/{file}",
    "GET /console/{folder}/{file}",
    "GET /healthz",
    "GET /metrics",
    "GET /openapi.json",
    "GET /v1/cluster",
    "GET /v1/reports",
    "GET /v1/search",
    "GET /v1/whoami",
    "GET /internal/backoffice",
    "GET /internal/routes",
    "GET /internal/statuses",
    "GET /internal/system",
    "POST /internal/verify",
    "POST /internal/rebuild",
    "GET /internal/backups/{backup}/{file}",
    "DELETE /internal/backups/{backup}",
    "POST /internal/backups/trim",
    "GET /internal/shards",
    "POST /internal/shards/add",
    "POST /internal/shards/move",
}
MAY_BE_STALE = re.compile(r"GET /v1/(orders|accounts|rules|books|counters|boards|imports)")


def routes_of(server):
    table = server.get("/internal/routes").expect()["data"]
    return {f"{route['method']} {route['path']}": route for route in table}


def call(server, label, **query):
    method, path = re.sub(r"{\w+}", "1", label).split()
    return server.request(method, path, **query)


def answered_by(server, label):
    method, path = label.split()
    sample = f'orderbase_request_duration_seconds_count{{method="{method}",route="{path}"}}'
    return sample in server.get("/metrics").body.decode()


@pytest.fixture
def pair(mysql_log, new_replicas):
    """pair(*serve_args, proxies=False) returns a leader and its follower."""

    def start(*args, **options):
        replicas = new_replicas(mysql_log, *args, count=2, **options).start()
        return replicas.leader(), replicas.followers()[0]

    return start


def test_every_write_reaches_the_leader_and_no_read_does(pair):
    leader, follower = pair()
    routes = routes_of(follower)
    public = [label for label in routes if " /v1/" in label and not answered_by(leader, label)]
    for label in [*public, "GET /internal/meta", "POST /internal/meta"]:
        assert call(follower, label).status < 500, label
        is_forwarded = not label.startswith("GET /v1/")
        assert answered_by(leader, label) == is_forwarded, label
        assert (routes[label]["on_follower"] == "leader") == is_forwarded, label
    assert follower.metric("orderbase_forwarded_requests_total") > 20
    assert leader.metric("orderbase_forwarded_requests_total") == 0


def test_a_follower_that_is_cut_off_answers_only_what_needs_no_leader(pair):
    leader, follower = pair(proxies=True)
    stored = stored_in_the_end(leader, ref="a")
    follower.get(path_of(stored)).expect()
    leader.peer_link.cut()
    routes = [label for label in routes_of(follower) if label != "GET /readyz"]
    labels = [*routes, "GET /v1/changes?stale=true"]

    replies = all_at_once(len(labels), lambda index: call(follower, labels[index]))
    replies = dict(zip(labels, replies, strict=True))
    assert {label for label, reply in replies.items() if reply.status != 503} == NEEDS_NO_LEADER
    for label in replies.keys() - NEEDS_NO_LEADER:
        assert error_code(replies[label]) == "unavailable", label
        assert replies[label].headers["Retry-After"] == "1"

    eventually(lambda: follower.get("/readyz").status == 503)  # once it has missed the leader

    for label in filter(MAY_BE_STALE.match, routes):
        reply = call(follower, label, stale="true")
        assert reply.status != 503, label
        assert b"unknown parameter" not in reply.body, label
    assert follower.get(path_of(stored), stale="true").expect() == stored


def test_the_reply_is_the_leaders_and_the_next_read_has_the_write(pair):
    leader, follower = pair()
    created = follower.post("/v1/orders", order(ref="a"), headers={"X-Request-Id": "mine"})
    assert created.headers["X-Request-Id"] == "mine"
    assert follower.get(path_of(created.expect(201))).body == created.body
    for body in order(ref="a"), order(ref="a", amount="7"), "{", {"buyer": "x" * 3 * MIB}:
        forwarded, direct = (server.post("/v1/orders", body) for server in (follower, leader))
        assert (forwarded.status, forwarded.body) == (direct.status, direct.body)
    assert follower.request("DELETE", "/v1/counters/none").status == 204

    head = follower.request("HEAD", path_of(created.json))
    assert (head.status, head.body) == (200, b"")
    assert head.headers["Content-Length"] == str(len(created.body))
    cursor = follower.get("/v1/changes", cursor="now").expect()["next_cursor"]
    with ThreadPoolExecutor() as pool:
        poll = pool.submit(follower.get, "/v1/changes", cursor=cursor, wait=50)
        paid = leader.post("/v1/orders", order(ref="paid-one", status="paid")).expect(201)
        assert b"paid-one" in follower.get("/v1/accounts/ann/entries", format="csv").body
        assert poll.result().expect()["data"] == [paid]


def test_requests_sent_together_on_one_connection_keep_their_order(pair):
    _, follower = pair()
    requests = b""
    for ref in range(5):
        body = json.dumps(order(ref=str(ref))).encode()
        requests += b"POST /v1/orders HTTP/1.1\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body)
        requests += b"GET /v1/orders?buyer=ann&limit=1&total=true HTTP/1.1\r\n\r\n"
    with follower.connect() as connection:
        connection.sendall(requests)
        connection.shutdown(socket.SHUT_WR)
        replies = connection.makefile("rb").read()
    assert re.findall(rb'"total":(\d+)', replies) == [b"1", b"2", b"3", b"4", b"5"]


def test_clean_handovers_fail_no_forwarded_write(replicas):
    """The writers pause for different times, so that some connections are idle at each stop."""
    statuses = []

    def write(front, pause, stop):
        while not stop.wait(pause):
            reply = front.post("/v1/orders", order(ref=None))
            statuses.append(reply.status if reply.status == 201 else reply.body)

    for _ in range(3):
        front, stop, enough = replicas.followers()[0], threading.Event(), len(statuses) + 50
        with ThreadPoolExecutor(8) as pool:
            writers = [pool.submit(write, front, number / 100, stop) for number in range(8)]
            try:
                eventually(lambda enough=enough: len(statuses) > enough)
                replicas.leader().restart()
            finally:
                stop.set()
        for writer in writers:
            writer.result()
    assert set(statuses) == {201}
    assert len(refs_at(front, limit=1000)) == len(statuses)


def test_a_write_in_flight_to_a_paused_leader_is_given_up_and_others_go_on(replicas):
    leader, follower = replicas.leader(), replicas.followers()[0]
    stored_in_the_end(follower, ref="kept-connection")
    leader.pause()
    replies = all_at_once(100, lambda ref: follower.post("/v1/orders", order(ref=str(ref))))
    failures = [reply for reply in replies if reply.status != 201]
    unknown = [reply for reply in failures if error_code(reply) == "outcome_unknown"]
    # Only the one kept connection can have carried a write to it.
    assert len(unknown) == 1
    assert "Retry-After" not in unknown[0].headers
    stored_in_the_end(follower, ref="after")
    assert len(refs_at(follower, limit=1000)) == 2 + len(replies) - len(failures)


def test_a_lost_reply_is_not_sent_again(pair):
    leader, follower = pair(proxies=True)
    leader.peer_link.loses_reply_to = (b"POST /v1/orders",)
    follower.post("/v1/orders", order(ref=None)).refused(503, "outcome_unknown")
    assert refs_at(leader) == [None]


def test_the_leader_checks_a_forwarded_caller_itself(mysql_log, new_replicas, tmp_path):
    """Here the servers differ in whether they have tokens, as while tokens are being introduced."""
    (tmp_path / "tokens.toml").write_text(tokens_toml())
    replicas = new_replicas(mysql_log, count=2)
    guarded, bare = replicas
    guarded.serve_args += ["--config", tmp_path / "tokens.toml"]
    guarded.token = SECRETS["admin"]
    guarded.start()
    replicas.leader()
    bare.start()

    def create(server, secret, **fields):
        return ask(server, secret, "POST", "/v1/orders", order(ref=None, **fields))

    create(bare, None).refused(401, "unauthorized")
    create(bare, SECRETS["read"]).refused(403, "forbidden")
    create(bare, SECRETS["write"]).expect(201)
    guesses = (create(bare, f"guess-{number}") for number in range(100))
    assert next(one for one in guesses if one.status == 429).headers["Retry-After"] == "6"
    create(guarded, SECRETS["write"]).expect(201)

    assert guarded.stop() == 0
    assert replicas.leader() is bare
    guarded.start()
    create(guarded, SECRETS["write"]).expect(201)
    create(guarded, SECRETS["write"], override=True).refused(403, "forbidden", "override")
    create(guarded, SECRETS["admin"], override=True).expect(201)


def test_a_follower_without_tokens_forwards_nothing_from_another_site(pair):
    leader, follower = pair()
    own = {"Origin": follower.url}
    follower.post("/v1/orders", order(ref="a"), headers=own).expect(201)
    for other in {"Origin": "http://shop.example"}, {"Host": "shop.example"}:
        follower.post("/v1/orders", order(ref="b"), headers=other).refused(403, "forbidden")
    assert refs_at(leader) == ["a"]


def test_the_barrier_is_answered_at_the_limit_of_connections(pair):
    leader, follower = pair("--memory=128MiB")
    crowd = [leader.connect() for _ in range(int(leader.metric("orderbase_connections_limit")))]

    def status_of(path):
        with leader.connect() as connection:
            connection.sendall(f"GET {path} HTTP/1.1\r\n\r\n".encode())
            return receive(connection).status

    eventually(lambda: status_of("/v1/whoami") == 503)
    eventually(lambda: status_of("/internal/barrier") == 200)
    eventually(follower.is_current)
    for connection in crowd:
        connection.close()


def test_the_cluster_is_shown_also_without_a_leader(pair):
    leader, follower = pair(proxies=True)
    stored_in_the_end(leader, ref="a")

    def settled():
        seen = follower.get("/v1/cluster").expect()
        return len({member["position"] for member in seen["members"]}) == 1 and seen

    seen = eventually(settled)
    assert (seen["leader"], seen["problem"]) == (leader.advertised, None)
    roles = {member["url"]: member["role"] for member in seen["members"]}
    assert roles == {leader.advertised: "leader", follower.advertised: "follower"}
    assert follower.get("/internal/system").expect()["cluster"]["leader"] == leader.advertised
    assert [one.metric("orderbase_replica_leader") for one in (leader, follower)] == [1, 0]
    assert follower.metric("orderbase_replica_members") == 2
    assert follower.metric('orderbase_replica_standing{standing="agrees"}') == 1
    assert follower.metric("orderbase_log_entries") >= 2
    follower.get("/readyz").expect()

    for member in leader, follower:
        member.log_link.cut()
    for member in leader, follower:
        eventually(lambda one=member: one.get("/v1/cluster").expect()["leader"] is None)
        assert member.get("/v1/cluster").json["problem"]
        member.get("/readyz").refused(503, "unavailable")
        assert member.metric("orderbase_replica_has_leader") == 0
        assert member.metric("orderbase_ready") == 0


def await_refusal_of_misdirected_write(leader, follower, target, words):
    """Makes the URL that the leader advertises reach `target`."""
    leader.peer_link.target = target.port
    leader.peer_link.cut()
    leader.peer_link.heal()

    def is_refused_so():
        reply = follower.post("/v1/orders", order(ref="misdirected"))
        assert reply.status == 503
        return words in reply.json["error"]["message"]

    eventually(is_refused_so)


def test_a_forwarded_write_is_not_forwarded_again(pair):
    leader, follower = pair(proxies="peers")
    await_refusal_of_misdirected_write(leader, follower, follower, "does not lead")


@pytest.mark.parametrize("has_log", [False, True])
def test_a_write_is_not_forwarded_to_another_store(pair, log_database, tmp_path, has_log):
    leader, follower = pair(proxies="peers")
    other_log = log_database.url(new_name()) if has_log else None
    with ReplicaSet(other_log, tmp_path / "other", count=1) as (other,):
        await_refusal_of_misdirected_write(leader, follower, other.start(), "--advertise")
        assert refs_at(other) == []


def test_two_servers_with_one_url_are_both_listed_and_warn(mysql_log, new_replicas):
    leader, follower = new_replicas(mysql_log, count=2)
    stored_in_the_end(leader.start(), ref="a")
    follower.advertised = leader.url
    follower.start()
    for member in leader, follower:
        eventually(lambda one=member: one.has_logged("give each its own --advertise"))
        eventually(lambda one=member: one.get("/v1/cluster").json["leader"] == leader.url)
        eventually(lambda one=member: one.metric("orderbase_replica_members") == 2)


def test_a_follower_says_why_the_leader_takes_no_write(pair):
    leader, follower = pair(proxies=True)
    for member in leader, follower:
        member.log_link.cut()
    eventually(lambda: leader.get("/v1/cluster").expect()["leader"] is None)
    refusal = follower.post("/v1/orders", order(ref="a")).refused(503, "unavailable")
    assert (
        f":{leader.log_link.port}" in refusal["message"]
        or f":{follower.log_link.port}" in refusal["message"]
    )


def test_a_server_without_a_log_takes_stale_and_has_no_cluster(start_server):
    server = start_server()
    server.get("/v1/orders", buyer="ann", stale="true").expect()
    server.get("/v1/orders", buyer="ann", stale="yes").refused(400, "invalid_parameter", "stale")
    for path in "/v1/cluster", "/internal/barrier":
        assert "--log" in server.get(path).refused(400, "unsupported")["message"]


@pytest.mark.parametrize("fault", ["kill", "pause"])
def test_commands_leave_a_server_that_fails(
    replicas, start_import, start_server, run, tmp_path, fault
):
    leader, followers = replicas.leader(), replicas.followers()
    servers = ("--server", ",".join(member.url for member in [leader, *followers]))
    office = start_server(*servers, command="backoffice")
    rows = "".join(f"{ref},ann,USD,2\n" for ref in range(1000))
    (tmp_path / "sales.csv").write_text("ref,buyer,symbol,amount\n" + rows)
    importer = start_import("sales.csv", *servers, "--rate=300", "--batch=20")
    job_when(followers[0], lambda job: job["rows"] > 0)
    getattr(leader, fault)()

    with ThreadPoolExecutor() as pool:
        listing = pool.submit(run, "list", "--buyer=ann", *servers)
        summary = result(importer.wait())
    assert listing.result().returncode == 0, listing.result().stderr
    assert summary["created"] + summary["exists"] == 1000
    eventually(lambda: office.get("/v1/search", total="true").expect()["total"] == 1000)
    assert office.get("/v1/orders", buyer="ann", total="true").expect()["total"] == 1000
    if fault == "kill":
        assert len(run("export", *servers).stdout.splitlines()) == 1000
        assert result(run("verify", *servers, "--json"))["orders"] == 1000
        assert result(run("backup", "backups", *servers, "--json"))["copied_bytes"] > 0
