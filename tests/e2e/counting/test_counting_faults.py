"""Counters and boards while servers are killed, stopped, replaced and rearranged."""

import http.client
import re
import signal
import threading
import time

import pytest
from redis_servers import (
    IN_URL,
    PASSWORD,
    Cluster,
    Sentinel,
    Single,
    encode,
    read_reply,
    wait_until,
)
from support import freeze

NAMES = [f"name-{i}" for i in range(12)]
ORDER = {"buyer": "ann", "seller": "shop", "symbol": "GBP", "amount": "1"}


def send(server, ref):
    """Adds one to every name and to a board. Returns whether both were acknowledged."""
    increments = [{"name": name, "member": ref[0]} for name in NAMES]
    members = [{"member": "all", "add": {"n": 1}}, {"member": ref}]
    try:
        statuses = {
            server.post("/v1/counters", {"increments": increments, "ref": ref}).status,
            server.post("/v1/boards/b/members", {"members": members, "ref": ref}).status,
        }
    except (OSError, http.client.HTTPException):
        return False
    assert statuses <= {200, 503}
    return statuses == {200}


def counts(server):
    """All that `send` has added to, which must be one number."""
    board = server.get("/v1/boards/b", by="n", limit=1).expect()
    found = {board["total"] - 1, board["data"][0]["fields"]["n"]}
    for name in NAMES:
        series = server.get(f"/v1/counters/{name}/series", step="5s").expect()["data"]
        top = server.get(f"/v1/counters/{name}/top").expect()["data"]
        found.add(server.get(f"/v1/counters/{name}").expect()["total"])
        found |= {sum(point["value"] for point in points) for points in (series, top)}
    return found


class Load:
    """Four callers, each of which repeats a request with its ref until it is acknowledged."""

    def __init__(self, server):
        self.server = server
        self.acknowledged = []
        self.failures = 0
        self._stopping = False
        self._threads = [threading.Thread(target=self._call, args=(who,)) for who in "wxyz"]

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        self.wait_for_more()
        return self

    def __exit__(self, *_):
        self._stopping = True
        for thread in self._threads:
            thread.join()

    def wait_for_more(self):
        wanted = len(self.acknowledged) + 30
        wait_until(lambda: len(self.acknowledged) >= wanted)

    def _call(self, who):
        for number in range(100_000):
            if self._stopping:
                return
            wait_until(lambda ref=f"{who}{number}": self._try(ref))
            self.acknowledged.append(f"{who}{number}")

    def _try(self, ref):
        is_taken = send(self.server, ref)
        self.failures += not is_taken
        return is_taken


def test_a_kill_of_the_embedded_server_loses_and_doubles_nothing(start_server):
    server = start_server()
    with Load(server) as load:
        for _ in range(3):
            server.kill()
            server.start()
            load.wait_for_more()
    assert load.failures > 0
    assert counts(server) == {len(load.acknowledged)}


@pytest.mark.parametrize("cause", ["kill", "command"])
def test_retries_count_once_across_a_sentinel_failover(start_server, tmp_path, cause):
    with Sentinel(tmp_path) as redis:
        server = start_server("--redis", redis.url)
        wait_until(redis.can_fail_over)
        with Load(server) as load:
            if cause == "kill":
                redis.primary.kill()
            else:
                redis.sentinel.call("SENTINEL", "FAILOVER", "main")
            wait_until(lambda: redis.primary_port() == redis.replica.port)
            time.sleep(0.5)
            load.wait_for_more()
        # The replica may lack the last writes of the old primary, and their refs with them.
        assert all(send(server, ref) for ref in load.acknowledged)
        assert counts(server) == {len(load.acknowledged)}
        total = redis.replica.call("HGET", "orderbase:{0}:bucket:6:0:name-0", "")
        assert int(total) == len(load.acknowledged)


def test_nothing_is_lost_while_cluster_slots_move(start_server, tmp_path):
    with Cluster(tmp_path) as redis:
        server = start_server("--redis", redis.url)
        source, target, _ = redis.nodes
        with Load(server) as load:
            keys = source.call("KEYS", "*:counters") + source.call("KEYS", "*:boards")
            assert keys
            for slot in {source.call("CLUSTER", "KEYSLOT", key) for key in keys}:
                redis.move_slot(slot, source, target, lambda: time.sleep(0.05))
            load.wait_for_more()
        assert re.search(rb"errorstat_(ASK|TRYAGAIN)", source.call("INFO", "errorstats"))
        assert source.call("KEYS", "*:counters") == []
        assert counts(server) == {len(load.acknowledged)}


def test_a_request_that_reached_only_some_slots_is_finished_by_its_retry(start_server, tmp_path):
    with Cluster(tmp_path) as redis:
        server = start_server("--redis", redis.url)
        body = {"increments": [{"name": name} for name in NAMES], "ref": "r"}
        server.post("/v1/counters", body | {"ref": "first"}).expect()
        # It passes the check, which only reads.
        redis.nodes[1].call("ACL", "SETUSER", "shop", "-hincrby")
        server.post("/v1/counters", body).refused(503, "outcome_unknown")
        totals = [server.get(f"/v1/counters/{name}").json["total"] for name in NAMES]
        assert set(totals) == {1, 2}
        redis.nodes[1].call("ACL", "SETUSER", "shop", "+hincrby")
        server.post("/v1/counters", body).expect()
        assert {server.get(f"/v1/counters/{name}").json["total"] for name in NAMES} == {2}


def test_a_lost_reply_is_in_doubt_and_its_retry_counts_once(start_server, tmp_path):
    with Single(tmp_path) as redis:
        server = start_server("--redis", redis.url)
        body = {"increments": [{"name": "c"}], "ref": "r"}
        # Once the cleaner has made its round, a connection is idle, and the write will be sent.
        wait_until(lambda: b"cmdstat_zrange:calls=7" in redis.primary.call("INFO", "commandstats"))
        server.get("/v1/counters/c").expect()
        freeze(redis.primary.process)
        server.post("/v1/counters", body).refused(503, "outcome_unknown")
        server.get("/v1/counters/c").refused(503, "unavailable")
        server.post("/v1/orders", ORDER).expect(201)
        redis.primary.process.send_signal(signal.SIGCONT)
        wait_until(lambda: server.post("/v1/counters", body).status == 200)
        assert server.get("/v1/counters/c").expect() == {"total": 1}


def test_a_request_waits_for_one_hung_node_and_not_for_each(start_server, tmp_path):
    with Cluster(tmp_path) as redis:
        server = start_server("--redis", redis.url)
        assert send(server, "a")
        for node in redis.nodes:
            freeze(node.process)
        error = server.get("/v1/counters").refused(503, "unavailable")
        first = min(redis.nodes, key=lambda node: node.port)
        assert first.address in error["message"]


def test_redis_being_down_leaves_orders_alone(start_server, tmp_path):
    with Single(tmp_path) as redis:
        redis.primary.kill()
        server = start_server("--redis", redis.url)
        for _ in range(2):
            reply = server.post("/v1/counters", {"increments": [{"name": "c"}]})
            assert redis.primary.address in reply.refused(503, "unavailable")["message"]
            assert reply.headers["Retry-After"]
            server.get("/v1/boards/b").refused(503, "unavailable")
            server.post("/v1/orders", ORDER).expect(201)
            server.get("/readyz").expect()
            redis.primary.start()
            wait_until(lambda: server.get("/v1/counters/c").status == 200)
            assert server.get("/v1/counters/c").expect() == {"total": 0}
            redis.primary.kill()


def test_a_full_redis_refuses_whole_requests_and_still_deletes(start_server, tmp_path):
    with Single(tmp_path) as redis:
        server = start_server("--redis", redis.url)
        assert send(server, "a")
        redis.primary.call("CONFIG", "SET", "maxmemory", 1)
        reply = server.post("/v1/counters", {"increments": [{"name": NAMES[0]}]})
        assert "OOM" in reply.refused(503, "unavailable")["message"]
        assert counts(server) == {1}
        assert server.request("DELETE", f"/v1/counters/{NAMES[0]}").status == 204
        assert server.request("DELETE", "/v1/boards/b/members/a").status == 204


def test_a_wrong_password_is_named_but_never_shown(start_server, tmp_path):
    with Single(tmp_path) as redis:
        server = start_server("--redis", redis.url.replace(IN_URL, IN_URL + "x"))
        message = server.get("/v1/counters").refused(503, "unavailable")["message"]
        assert "WRONGPASS" in message
        assert not any(text in message + server.log.read_text() for text in (PASSWORD, IN_URL))


def test_a_newer_format_is_refused(run, tmp_path):
    with Single(tmp_path) as redis:
        redis.primary.call("HSET", "orderbase:settings", "format", 2)
        refused = run("serve", "--listen", "127.0.0.1:0", "--redis", redis.url.removesuffix("/2"))
        assert (refused.returncode, "format 2, which is newer" in refused.stderr) == (1, True)


def test_scripts_touch_only_declared_keys_under_the_prefix(start_server, tmp_path):
    with Single(tmp_path) as redis, redis.primary.open() as monitor:
        monitor.write(encode("MONITOR"))
        monitor.flush()
        read_reply(monitor)
        server = start_server("--redis", redis.url + "?prefix=shop")
        assert send(server, "a")
        counts(server)
        for path in ("counters/name-0", "boards/b/members/a", "boards/b"):
            assert server.request("DELETE", f"/v1/{path}").status == 204
        redis.primary.call("ECHO", "the end")

        touched = 0
        while b"the end" not in (line := read_reply(monitor)):
            words = re.findall(rb'"((?:[^"\\]|\\.)*)"', line)
            if words[0] == b"EVAL":
                declared = set(words[3 : 3 + int(words[2])])
                assert len({key.split(b":")[1] for key in declared}) == 1
            elif b" lua] " in line:
                keys = words[1:] if words[0] == b"UNLINK" else words[1:2]
                assert set(keys) <= declared
                assert all(key.startswith(b"shop:") for key in keys)
                touched += 1
        assert touched > 100
