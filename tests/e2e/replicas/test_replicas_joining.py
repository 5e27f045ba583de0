"""What `serve` makes of each kind of folder and log, and commands that name several servers."""

import json
import shutil
import signal

import pytest
from cluster import create, order
from guarded import SECRETS, ask, reload, tokens_toml
from imports import eventually, result
from mysql_servers import new_name
from redis_servers import IN_URL, PASSWORD
from replica_checks import assert_copies_are_whole, path_of, refs_at, stored_in_the_end
from support import PATIENCE, Server, freeze

COPIES = "Copying the store from another server"
REPLAYS = "replays the log"
WAITS_FOR_PEER = "restore --log"
TWO_STORES = "empty the folder; to keep this one, name another log"


def refusal(member):
    """What a server logs that must fail to start."""
    before = len(member.log.read_text()) if member.log.exists() else 0
    member.launch()
    assert member.process.wait(PATIENCE) == 1
    assert member.process.stdout.read() == b""
    member.process.stdout.close()
    logged = member.log.read_text()[before:]
    assert PASSWORD not in logged
    assert IN_URL not in logged
    return logged


def start_with(member, log_url, *flags):
    member.log_url, member.serve_args = log_url, list(flags)
    return member.start()


def give_own_store(member, ref):
    """Leaves it stopped, with a store that is on no log."""
    log_url = member.log_url
    create(start_with(member, None), ref=ref)
    assert member.stop() == 0
    member.log_url = log_url


def feed_end(server):
    return server.get("/v1/changes", cursor="now").expect()["next_cursor"]


def refs_after(server, cursor):
    return [one["ref"] for one in server.get("/v1/changes", cursor=cursor).expect()["data"]]


def trim(run, server):
    for number in range(3):
        stored_in_the_end(server, ref=f"trimmed-{number}", buyer="bob")
    done = run("backup", "backups", "--server", server.url)
    assert done.returncode == 0, done.stderr


def test_servers_that_start_together_make_one_store(any_log, new_replicas):
    replicas = new_replicas(any_log, count=4).start()
    for member in replicas:
        stored_in_the_end(member, ref=str(member))
    assert refs_at(replicas[0]) == [str(member) for member in replicas]
    assert_copies_are_whole(replicas)


def test_a_wiped_server_copies_a_peer_and_without_one_replays_the_log(any_log, new_replicas):
    replicas = new_replicas(any_log, count=2)
    first, second = replicas
    stored = create(first.start(), ref="kept")
    first.post("/v1/counters", {"increments": [{"name": "views", "by": 7}]}).expect()
    cursor = feed_end(first)

    def assert_is_the_store(member):
        assert member.get(path_of(stored)).expect() == stored
        assert member.get("/v1/counters/views").expect()["total"] == 7
        assert refs_after(member, cursor) == []

    assert_is_the_store(second.start())
    assert second.has_logged(COPIES)
    assert not second.has_logged(REPLAYS)

    first.wipe()
    second.wipe()
    assert_is_the_store(second.start())
    assert second.has_logged(REPLAYS)


def test_without_a_peer_it_waits_if_the_log_is_trimmed(mysql_log, new_replicas, run):
    first, second = new_replicas(mysql_log, count=2)
    create(first.start(), ref="kept")
    trim(run, first)
    assert first.stop() == 0

    second.launch()
    eventually(lambda: second.has_logged(WAITS_FOR_PEER))
    assert second.stop() == 0
    second.launch()
    first.start()
    assert refs_at(second.await_listening()) == ["kept"]


def test_a_store_takes_on_a_log_leaves_it_and_takes_on_another(log, new_replicas):
    replicas = new_replicas(log.url, count=2)
    first, second = replicas
    give_own_store(first, "before")
    cursor = feed_end(start_with(first, None))
    assert first.stop() == 0

    start_with(first, log.url)
    create(second.start(), ref="shared")
    assert refs_after(second, cursor) == ["shared"]
    assert second.stop() == 0
    eventually(lambda: len(first.get("/v1/cluster").expect()["members"]) == 1)
    assert replicas.leader().stop() == 0

    first.log_url = None
    assert "--leave-log" in refusal(first)
    create(start_with(first, None, "--leave-log"), ref="alone")
    assert first.has_logged("has left its log")
    assert refs_after(first, cursor) == ["shared", "alone"]
    assert first.stop() == 0
    first.log_url, first.serve_args = log.url, []
    assert TWO_STORES in refusal(first)

    start_with(first, log.url.replace(log.name, new_name()))
    second.log_url = first.log_url
    assert "another store has the log" in refusal(second)
    second.wipe()
    assert refs_at(second.start()) == ["before", "shared", "alone"]


def test_the_log_of_a_store_that_had_orders_cannot_make_a_copy(mysql_log, new_replicas):
    (member,) = new_replicas(mysql_log, count=1)
    give_own_store(member, "before")
    assert member.start().stop() == 0
    member.wipe()
    member.launch()
    eventually(lambda: member.has_logged(WAITS_FOR_PEER))
    assert member.stop() == 0


def test_a_copy_that_may_lack_writes_leaves_only_when_told_to(mysql_log, new_replicas, run):
    leader, follower = new_replicas(mysql_log, count=2)
    create(leader.start(), ref="on both")
    cursor = feed_end(follower.start())
    assert follower.stop() == 0
    missed = stored_in_the_end(leader, ref="missed")

    assert '"on both"' in run("export", "--data", follower.data).stdout
    (follower.data.parent / "one.jsonl").write_text(json.dumps(order(ref="imported")))
    done = run("import", follower.data.parent / "one.jsonl", "--data", follower.data)
    assert done.returncode == 1
    assert "--log" in done.stderr

    follower.log_url = None
    assert "--leave-log" in refusal(follower)
    own = create(start_with(follower, None, "--leave-log"), ref="own")
    assert int(own["id"]) > int(missed["id"])
    assert refs_at(follower) == ["on both", "own"]
    follower.get("/v1/changes", cursor=cursor).refused(410, "cursor_expired")
    assert refs_at(leader) == ["on both", "missed"]


def test_of_two_stores_that_race_for_a_log_one_is_refused_and_stays_whole(any_log, new_replicas):
    replicas = new_replicas(any_log, count=2)
    for member in replicas:
        give_own_store(member, str(member))
    for member in replicas:
        member.launch()
    loser = eventually(lambda: next((one for one in replicas if not one.running), None))
    (winner,) = (one for one in replicas if one is not loser)
    assert loser.stop() == 1
    assert loser.has_logged(TWO_STORES)
    assert refs_at(winner.await_listening()) == [str(winner)]
    create(start_with(loser, None), ref="after")
    assert refs_at(loser) == [str(loser), "after"]


@pytest.mark.parametrize("then", ["again", "without the log", "too late"])
def test_taking_on_a_log_may_be_cut_short(mysql_log, new_replicas, then):
    member, other = new_replicas(mysql_log, count=2, proxies=True)
    give_own_store(member, "before")
    member.log_link.loses_reply_to = (b"CREATE",)
    refusal(member)
    assert (member.data / "replica").exists()
    member.log_link.loses_reply_to = ()

    if then == "too late":
        other.start()
        assert TWO_STORES in refusal(member)
        assert not (member.data / "replica").exists()
    create(start_with(member, member.log_url if then == "again" else None), ref="after")
    assert refs_at(member) == ["before", "after"]


def test_a_copy_is_refused_without_its_log(mysql_log, log_database, new_replicas):
    (member,) = new_replicas(mysql_log, count=1)
    create(member.start(), ref="kept")
    assert member.stop() == 0
    name = new_name()
    member.log_url = log_database.url(name)
    assert "there is no log at" in refusal(member)
    assert log_database.sql(f"SHOW DATABASES LIKE '{name}'") == []
    assert refs_at(start_with(member, mysql_log)) == ["kept"]


def test_only_a_copy_waits_for_the_database(mysql_log, new_replicas):
    copy, empty, own = new_replicas(mysql_log, proxies=True)
    create(copy.start(), ref="kept")
    assert copy.stop() == 0
    give_own_store(own, "own")
    for member in copy, empty, own:
        member.log_link.cut()
    for member in empty, own:
        assert f":{member.log_link.port}" in refusal(member)
    assert not (own.data / "replica").exists()

    copy.launch()
    eventually(lambda: copy.has_logged("this server waits"))
    assert copy.stop() == 0
    copy.launch()
    copy.heal()
    assert refs_at(copy.await_listening()) == ["kept"]


def test_it_does_not_listen_while_it_cannot_reach_the_leader(mysql_log, new_replicas):
    leader, follower = new_replicas(mysql_log, count=2, proxies=True)
    leader.start().peer_link.cut()
    follower.launch()
    eventually(lambda: follower.has_logged(f"the leader, which advertises {leader.advertised}"))
    assert follower.probe("/healthz") is None
    assert follower.stop() == 0


def test_a_stopped_copy_that_the_log_is_trimmed_past_is_replaced(mysql_log, new_replicas, run):
    leader, follower = new_replicas(mysql_log, count=2)
    create(leader.start(), ref="before")
    assert follower.start().stop() == 0
    stored_in_the_end(leader, ref="after")
    trim(run, leader)
    assert refs_at(follower.start()) == ["before", "after"]
    assert follower.has_logged("trimmed past this copy")


def test_a_running_copy_is_replaced_on_its_port_and_with_its_latest_tokens(
    mysql_log, new_replicas, run, tmp_path
):
    (leader,) = new_replicas(mysql_log, count=1)
    stored = create(leader.start(), ref="before")
    config = tmp_path / "tokens.toml"
    config.write_text(tokens_toml())
    flags = ["--log", mysql_log, "--data", "copy", "--listen", "127.0.0.1:0", "--config", config]
    follower = Server(flags, tmp_path / "follower.log").start()
    try:
        config.write_text(tokens_toml({"admin": SECRETS["admin"]}))
        assert "Read the tokens" in reload(follower)
        freeze(follower.process)
        shipped = leader.patch(path_of(stored), {"status": "shipped"}).expect()
        trim(run, leader)
        follower.process.send_signal(signal.SIGCONT)

        eventually(lambda: follower.log.read_text().count("Serving the store") == 2)
        assert ask(follower, SECRETS["admin"], "GET", path_of(stored)).expect() == shipped
        ask(follower, SECRETS["read"], "GET", path_of(stored)).refused(401, "unauthorized")
        assert follower.stop() == 0
    finally:
        follower.kill()


def test_a_copy_that_cannot_be_opened_says_how_to_replace_it(mysql_log, new_replicas, run):
    leader, follower = new_replicas(mysql_log, count=2)
    create(leader.start(), ref="kept")
    follower.start()
    in_use = run("serve", "--data", follower.data, "--log", mysql_log, "--listen", "127.0.0.1:0")
    assert "in use" in in_use.stderr
    assert "empty it" not in in_use.stderr

    assert follower.stop() == 0
    (follower.data / "rocksdb/CURRENT").write_text("damaged")
    assert "empty it, and it joins again" in refusal(follower)
    shutil.rmtree(follower.data)
    follower.data.mkdir()
    assert refs_at(follower.start()) == ["kept"]


def test_commands_go_on_to_the_next_server(replicas, run, tmp_path):
    stored = stored_in_the_end(replicas[0], ref="kept")
    replicas[0].kill()
    replicas.leader()
    urls = [member.url for member in replicas]
    (tmp_path / "servers.toml").write_text(f"server = {json.dumps(urls)}")
    for flags, env in [
        (replicas.server_flags, {}),
        (["--server", ",".join(urls)], {}),
        ([], {"ORDERBASE_SERVER": ", ".join(urls)}),
        (["--config", "servers.toml"], {}),
    ]:
        assert result(run("get", *flags, stored["id"], "--json", env=env)) == stored
    assert result(run("generate", "--count=50", "--json", *replicas.server_flags))["created"] == 50

    replicas.stop()
    done = run("get", stored["id"], *replicas.server_flags)
    assert done.returncode == 1
    assert "cannot connect" in done.stderr
