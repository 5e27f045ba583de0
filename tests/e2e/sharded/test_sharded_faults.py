"""Processes that die or stall under load."""

import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from cluster import Load, balance, create, order, total
from imports import eventually
from mysql_servers import Database, new_name
from support import freeze
from tcp_proxy import Proxy


def relay_holder(servers):
    def holder():
        databases = servers[0].get("/internal/shards").expect()["data"]
        name = databases[0].get("relay", "")
        return next((one for one in servers if name.endswith(f":{one.process.pid}")), None)

    return eventually(holder)


def test_killing_databases(cluster):
    servers = [cluster.serve(), cluster.serve()]
    with Load(servers) as load:
        for database in cluster.databases * 2:
            failures = load.failures.total()
            with database.down():
                eventually(lambda failures=failures: load.failures.total() > failures)
            load.go_on()
    load.conclude(cluster, servers[0])


def test_killing_the_relays_holder_and_redis(cluster, redis):
    servers = [cluster.serve("--redis", redis.url) for _ in range(3)]
    with Load(servers) as load:
        redis.primary.kill()
        load.go_on()
        redis.primary.start()
        for _ in range(2):
            load.go_on()
            holder = relay_holder([one for one in servers if one.running])
            holder.kill()
        load.go_on()
    assert load.failures["connection"] > 0
    load.conclude(cluster, next(one for one in servers if one.running))


def test_a_holder_that_stalls_and_wakes(cluster):
    servers = [cluster.serve(), cluster.serve()]
    holder = relay_holder(servers)
    [other] = [one for one in servers if one is not holder]
    with Load(servers) as load:
        freeze(holder.process)
        try:
            # It may hold the lock of any shard.
            for party in cluster.parties(other):
                create(other, buyer="extra", seller=party)
                eventually(lambda party=party: balance(other, party) == 10)
            assert relay_holder([other]) is other
        finally:
            holder.process.send_signal(signal.SIGCONT)
        load.go_on()
    load.check(holder)
    assert cluster.verify()["examples"] == []


@pytest.mark.parametrize("how", ["down", "frozen"])
def test_one_database_failing_holds_up_only_its_own(cluster, how):
    server = cluster.serve()
    parties = cluster.parties(server)
    lost, kept, also_kept = parties[1], parties[0], parties[2]
    with getattr(cluster.home(1), how)():
        server.get("/v1/orders", buyer=lost).refused(503, "unavailable")
        reply = server.post("/v1/orders", order(buyer=lost))
        assert reply.refused(503, "unavailable") and reply.headers["Retry-After"]

        orders = [
            order(buyer=kept, seller=lost),
            order(buyer=lost),
            order(buyer=kept, seller=also_kept),
        ]
        results = server.post("/v1/orders/batch", {"orders": orders}).expect()["results"]
        assert [one["result"] for one in results] == ["created", "rejected", "created"]
        assert results[1]["error"]["code"] == "unavailable"
        eventually(lambda: balance(server, also_kept) == 10)
        # The lost database may hold a credit that would cover it, or a refund that would not.
        for buyer in kept, also_kept:
            guarded = order(buyer=buyer, require_funds=True)
            server.post("/v1/orders", guarded).refused(503, "unavailable")
        server.get("/readyz").expect()
        states = server.get("/internal/system").expect()["store"]["databases"]
        assert sorted("problem" in state for state in states) == [False, True]
    eventually(lambda: server.get("/v1/orders", buyer=lost).status == 200)
    eventually(lambda: balance(server, lost) == 10)


def test_a_write_that_loses_a_deadlock_is_tried_again(start_server):
    with Database() as database, ThreadPoolExecutor() as background:
        server = start_server("--store", database.url("shop"), "--shards", 1, store=None)
        # InnoDB ends the transaction that has written less.
        ballast = ",".join(f"({number})" for number in range(500))
        rival = f"""USE shop_0000; CREATE TABLE ballast (n INT PRIMARY KEY); BEGIN;
            INSERT INTO ballast VALUES {ballast}; SELECT * FROM changes FOR UPDATE;
            DO GET_LOCK('ready', 0); DO SLEEP(1.5); SELECT * FROM head FOR UPDATE; ROLLBACK"""
        survived = background.submit(database.sql, rival)
        eventually(lambda: database.sql("SELECT IS_FREE_LOCK('ready')") == [["0"]])
        create(server)
        survived.result()
        assert "LATEST DETECTED DEADLOCK" in database.sql("SHOW ENGINE INNODB STATUS")[0][2]
        assert total(server, buyer="ann") == 1
        assert server.stop() == 0


def test_a_commit_whose_reply_is_lost_has_an_unknown_outcome(databases, start_server):
    with Proxy(databases[0].port) as proxy:
        url = proxy.in_place_of(databases[0].url(new_name()))
        server = start_server("--store", url, "--shards", 1, store=None)
        proxy.loses_reply_to = (b"`orders` VALUES", b"COMMIT")
        server.post("/v1/orders", order(ref="r")).refused(503, "outcome_unknown")
        proxy.loses_reply_to = ()
        server.post("/v1/orders", order(ref="r")).expect(200)
        assert total(server, buyer="ann") == 1
        assert server.stop() == 0
