"""A leader that dies, stalls, is cut off or runs out of disk is replaced, and does no harm."""

import contextlib
import http.client
import json

import pytest
from cluster import Load, create, order
from imports import eventually
from replica_checks import (
    REFUSALS,
    assert_copies_are_whole,
    error_code,
    path_of,
    refs_at,
    stored_in_the_end,
)
from shop import all_at_once
from small_disk import ballast_of, fill_disk, on_small_disk
from support import receive


def trim_past(position, log, replicas, run):
    """Returns once the entry after that position has been deleted."""
    replicas.catch_up()
    done = run("backup", "backups", "--server", replicas.leader().url)
    assert done.returncode == 0, done.stderr
    eventually(lambda: min(log.positions()) > position + 1)


def send(server, method, path, body=None):
    """Leaves the request with the system, for a server that may be paused."""
    payload = json.dumps(body) if body else ""
    head = f"{method} {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(payload)}"
    connection = server.connect()
    connection.sendall(f"{head}\r\n\r\n{payload}".encode())
    return connection


def reply_on(connection):
    """None if the server hangs up, as it may when it replaces its copy."""
    with connection, contextlib.suppress(ConnectionError, http.client.HTTPException):
        return receive(connection)
    return None


def test_a_killed_leader_is_replaced_and_comes_back_as_a_follower(log, new_replicas):
    replicas = new_replicas(log.url).start()
    old = replicas.leader()
    with Load(list(replicas)) as load:
        old.kill()
        load.go_on()
        new = replicas.leader()
        old.start()
        load.go_on()
    assert replicas.leader() is new
    assert_copies_are_whole(replicas, load)


def test_a_clean_stop_hands_over_unnoticed(log, new_replicas):
    replicas = new_replicas(log.url).start()
    old = replicas.leader()
    with Load(replicas.followers()) as load:
        assert old.stop() == 0
        # With its claim gone from the log, its successor has no lease to wait for.
        assert log.member_count() == 2
        load.go_on()
    assert load.failures == {}
    assert_copies_are_whole(replicas, load)


@pytest.mark.parametrize(
    "is_trimmed", [pytest.param(False, marks=pytest.mark.long), True], ids=["kept", "trimmed"]
)
def test_a_paused_leader_wakes_up_as_a_follower(log, new_replicas, run, is_trimmed):
    replicas = new_replicas(log.url).start()
    old = replicas.leader()
    stored = create(old, ref="contested", status="pending")
    old.pause()
    position = max(log.positions())
    new = replicas.leader()
    paid = new.patch(path_of(stored), {"status": "paid"}).expect()
    if is_trimmed:
        trim_past(position, log, replicas, run)

    # They are waiting when it wakes, before it can have learnt anything.
    reads = [send(old, "GET", path_of(stored)) for _ in range(4)]
    conflicting = send(old, "PATCH", path_of(stored), {"status": "cancelled", "if_version": 1})
    harmless = send(old, "POST", "/v1/orders", order(ref="queued"))
    old.resume()
    for reply in filter(None, map(reply_on, reads)):
        assert reply.status == 503 or reply.expect() == paid
    if reply := reply_on(conflicting):
        assert reply.status in (409, 503), reply.body
    if (reply := reply_on(harmless)) and reply.status != 503:
        assert new.get(path_of(reply.expect(201))).expect() == reply.json

    assert replicas.leader() is new
    replicas.catch_up()
    stored_in_the_end(old, ref="queued")
    assert old.get(path_of(stored)).expect() == paid
    assert old.has_logged("trimmed past this copy") == is_trimmed
    assert refs_at(old) == ["contested", "queued"]
    assert_copies_are_whole(replicas)


@pytest.mark.parametrize(
    ("fault", "is_trimmed"),
    [("drop", True), pytest.param("cut", False, marks=pytest.mark.long)],
    ids=["silently-and-trimmed", "by-reset"],
)
def test_a_leader_that_is_cut_off_answers_nothing(log, new_replicas, run, fault, is_trimmed):
    """After a silent cut, its append arrives late, at a position that is free again."""
    replicas = new_replicas(log.url, proxies=True).start()
    old = replicas.leader()
    stored = create(old, ref="before", status="pending")
    for link in old.links:
        getattr(link, fault)()
    position = max(log.positions())
    late = send(old, "POST", "/v1/orders", order(ref="late"))
    new = replicas.leader()
    paid = new.patch(path_of(stored), {"status": "paid"}).expect()

    paths = [path_of(stored), "/v1/accounts/shop/balances", "/v1/changes", "/readyz"]
    replies = all_at_once(len(paths), lambda number: old.get(paths[number]))
    assert [error_code(reply) for reply in replies] == ["unavailable"] * len(paths)
    assert error_code(reply_on(late)) in REFUSALS
    assert eventually(lambda: old.probe(path_of(stored), stale="true")) == stored
    if is_trimmed:
        trim_past(position, log, replicas, run)

    old.heal()
    assert replicas.leader() is new
    assert eventually(lambda: old.probe(path_of(stored))) == paid
    assert (position + 1 in log.positions()) != is_trimmed
    stored_in_the_end(old, ref="after")
    assert old.has_logged("trimmed past this copy") == is_trimmed
    assert refs_at(old) == ["before", "after"]
    assert_copies_are_whole(replicas)


def test_a_leader_whose_disk_is_full_hands_over(mysql_log, new_replicas):
    replicas = new_replicas(mysql_log, count=2)
    cramped, roomy = replicas
    on_small_disk(cramped).start()
    assert replicas.leader() is cramped
    replicas.start()
    with Load([roomy]) as load:
        fill_disk(cramped)
        eventually(lambda: roomy.get("/v1/cluster").expect()["leader"] == roomy.url)
        load.go_on()
        assert cramped.get("/readyz").status == 503
    ballast_of(cramped).unlink()
    assert_copies_are_whole(replicas, load)
