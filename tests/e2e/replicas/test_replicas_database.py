"""The log's database goes down, fails over, or loses commits that it had acknowledged."""

import re

import pytest
from cluster import Load, create, order
from imports import eventually
from mongodb_servers import kill_primary, step_down_primary
from replica_checks import (
    REFUSALS,
    assert_copies_are_whole,
    error_code,
    path_of,
    refs_at,
    stored_in_the_end,
)
from shop import all_at_once

ADVICE = '"If the log loses commits" in docs/replicas.md'


@pytest.mark.long
def test_while_the_database_is_down_only_stale_reads_are_answered(log, new_replicas):
    replicas = new_replicas(log.url).start()
    stored = create(replicas.leader(), ref="before")
    replicas.catch_up()

    with log.down():
        writes = all_at_once(3, lambda n: replicas[n].post("/v1/orders", order(ref=f"w{n}")))
        assert {error_code(reply) for reply in writes} <= set(REFUSALS)
        for member in replicas:
            eventually(lambda m=member: m.get("/readyz").status == 503)
            assert eventually(lambda m=member: m.probe(path_of(stored), stale="true")) == stored
        for reply in all_at_once(3, lambda n: replicas[n].get(path_of(stored))):
            assert log.name in reply.refused(503, "unavailable")["message"]

    for number, member in enumerate(replicas):
        stored_in_the_end(member, ref=f"w{number}")
        eventually(lambda m=member: m.get("/readyz").status == 200)
    assert refs_at(replicas.leader()) == ["before", "w0", "w1", "w2"]
    assert_copies_are_whole(replicas)


def test_a_commit_whose_reply_is_lost_is_settled_without_the_client(any_log, new_replicas):
    replicas = new_replicas(any_log, count=1, proxies=True).start()
    (server,) = replicas
    link = server.log_link
    link.loses_reply_to = (b"in-doubt",)

    def act(number):
        if number == 0:
            return server.post("/v1/orders", order(ref="in-doubt"))
        eventually(lambda: link.lost_replies)
        link.loses_reply_to = ()
        return None

    all_at_once(2, act)[0].expect(201)
    assert refs_at(server) == ["in-doubt"]


@pytest.mark.mongodb
@pytest.mark.long
def test_elections_in_mongodb_lose_nothing(mongodb_of_three, new_replicas):
    replicas = new_replicas(mongodb_of_three.url("shop")).start()
    with Load(list(replicas)) as load:
        step_down_primary(mongodb_of_three)
        load.go_on()
        dead = kill_primary(mongodb_of_three)
        load.go_on()
        dead.start()
        replicas.leader().kill()
        step_down_primary(mongodb_of_three)
        load.go_on()
    assert_copies_are_whole(replicas.start(), load)


def go_back(log, replicas):
    for member in replicas:
        member.log_link.cut()
    log.restore()


def test_running_servers_put_back_what_it_loses_except_erased_details(log, new_replicas):
    replicas = new_replicas(log.url, proxies=True).start()
    kept = create(replicas.leader(), ref="kept", detail={"phone": "private-1"})
    log.back_up()
    lost = stored_in_the_end(replicas.leader(), ref="acknowledged", detail={"phone": "private-2"})
    for stored in kept, lost:
        replicas.leader().post(f"{path_of(stored)}/erase").expect()
    eventually(lambda: not log.holds("private"))
    go_back(log, replicas)
    assert log.holds("private-1")
    assert not log.holds(lost["ref"])

    for member in replicas:
        member.heal()
    stored_in_the_end(replicas[0], ref="after")
    assert log.holds(lost["ref"])
    eventually(lambda: not log.holds("private"))
    eventually(lambda: any(member.has_logged("has put them back") for member in replicas))
    assert refs_at(replicas.leader()) == ["kept", "acknowledged", "after"]
    assert_copies_are_whole(replicas)


@pytest.mark.long
def test_restarted_servers_refuse_it_and_the_best_copy_starts_a_new_log(log, new_replicas):
    replicas = new_replicas(log.url, count=2).start()
    create(replicas.leader(), ref="kept")
    log.back_up()
    stored_in_the_end(replicas.leader(), ref="on both")
    replicas.catch_up()
    best, (other,) = replicas.leader(), replicas.followers()
    other.kill()
    stored_in_the_end(best, ref="on one")
    best.kill()
    log.restore()
    positions = log.positions()

    def last_lost_position(member):
        found = re.search(r"lost the commits at positions \d+ to (\d+)", member.log.read_text())
        return found and int(found[1])

    for member in replicas:
        member.launch()
    eventually(lambda: all(map(last_lost_position, replicas)))
    assert last_lost_position(best) > last_lost_position(other)
    assert best.has_logged(ADVICE)
    assert not any(all_at_once(2, lambda number: replicas[number].is_current()))
    assert log.positions() == positions

    # The steps of the manual.
    replicas.stop()
    best.log_url, best.serve_args = None, ["--leave-log"]
    assert best.start().stop() == 0
    best.log_url = other.log_url = log.url + "-2"
    best.serve_args = []
    best.start()
    other.wipe()
    create(replicas.start().followers()[0], ref="after")
    assert refs_at(other) == ["kept", "on both", "on one", "after"]
    assert_copies_are_whole(replicas)


@pytest.mark.long
def test_a_copy_that_has_diverged_serves_nothing(log, new_replicas, run):
    replicas = new_replicas(log.url, count=2, proxies=True).start()
    create(replicas.leader(), ref="kept")
    old, (new,) = replicas.leader(), replicas.followers()
    assert new.stop() == 0
    log.back_up()
    stored_in_the_end(old, ref="forgotten")
    go_back(log, replicas)
    new.heal()
    stored_in_the_end(new.start(), ref="instead")

    old.heal()
    eventually(lambda: old.has_logged("this copy differs from the log"))
    for path in "/v1/orders?buyer=ann", "/v1/orders?buyer=ann&stale=true", "/v1/changes", "/readyz":
        assert ADVICE in old.get(path).refused(503, "unavailable")["message"]
    create(new, ref="after")
    assert refs_at(new) == ["kept", "instead", "after"]

    # The steps of the manual.
    assert old.stop() == 0
    assert '"forgotten"' in run("export", "--data", old.data).stdout
    old.wipe()
    assert_copies_are_whole(replicas.start())
