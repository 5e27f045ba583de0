"""Errors in a transaction, and processes that die or stall in one."""

import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from cluster import Load, balance, create, order, total
from imports import eventually
from mongodb_faults import assert_lock_is_freed, failing
from mongodb_servers import replica_set

pytestmark = pytest.mark.mongodb


@pytest.mark.parametrize(
    ("command", "how"),
    [
        ("insert", {"errorCode": 112}),
        ("insert", {"closeConnection": True}),
        ("commitTransaction", {"closeConnection": True}),
        ("commitTransaction", {"errorCode": 91}),
        ("commitTransaction", {"writeConcernError": {"code": 64, "errmsg": "timed out"}}),
        ("commitTransaction", {"errorCode": 251, "errorLabels": ["TransientTransactionError"]}),
    ],
)
def test_a_transient_error_is_hidden_and_doubles_nothing(cluster, command, how):
    server = cluster.serve()
    # Without a ref, so that a transaction that ran twice would make two orders.
    with failing(cluster.mongodb.routers[0], command, times=6, **how):
        for _ in range(3):
            create(server)
    assert total(server, buyer="ann") == 3
    eventually(lambda: balance(server, "shop") == 30)


def test_a_refused_commit_keeps_no_lock_while_other_shards_are_written(cluster):
    server = cluster.serve()
    refusal = {"errorCode": 251, "errorLabels": ["TransientTransactionError"]}
    with (
        failing(cluster.mongodb.routers[0], "commitTransaction", times=12, **refusal),
        ThreadPoolExecutor(8) as pool,
    ):
        list(pool.map(lambda number: create(server, buyer=f"b{number}"), range(16)))
    eventually(lambda: balance(server, "shop") == 160)


def test_a_commit_that_cannot_be_settled_has_an_unknown_outcome(cluster):
    server = cluster.serve()
    unsatisfiable = {"code": 100, "errmsg": "not enough members"}
    with failing(
        cluster.mongodb.routers[0], "commitTransaction", 99, writeConcernError=unsatisfiable
    ):
        server.post("/v1/orders", order(ref="r")).refused(503, "outcome_unknown")
    server.post("/v1/orders", order(ref="r")).expect(200)
    assert total(server, buyer="ann") == 1


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSTOP])
def test_a_server_that_dies_or_stalls_in_a_transaction_loses_its_lock(cluster, how):
    assert_lock_is_freed(cluster, how)


def test_a_store_that_goes_back_to_a_backup(cluster):
    server = cluster.serve()
    create(server)
    server.post("/internal/settle").expect()
    rows = cluster.database.rows
    backup = list(rows.find())
    for _ in range(20):
        lost = create(server)
    cursor = server.get("/v1/changes", cursor="now").expect()["next_cursor"]
    server.post("/internal/settle").expect()

    def restore(session):
        rows.delete_many({}, session=session)
        rows.insert_many(backup, session=session)

    with cluster.mongodb.client.start_session() as session:
        session.with_transaction(restore)
    server.get(f"/v1/orders/{lost['id']}").refused(404, "not_found")
    server.get("/v1/changes", cursor=cursor).refused(410, "cursor_expired")
    create(server, amount="1")
    eventually(lambda: balance(server, "shop") == 11)


def test_a_write_gets_in_between_another_servers_long_transactions(cluster):
    busy, other = cluster.serve(), cluster.serve()
    batch = {"orders": [order(seller="ann")] * 1000}
    is_done = threading.Event()

    def flood():
        for _ in range(200):
            if not is_done.is_set():
                busy.post("/v1/orders/batch", batch).expect()

    with ThreadPoolExecutor() as threads:
        floods = [threads.submit(flood) for _ in range(3)]
        try:
            eventually(lambda: total(busy, buyer="ann"))
            for _ in range(10):
                create(other)
            assert not any(one.done() for one in floods)
        finally:
            is_done.set()


def test_losing_one_of_two_mongos(cluster, second_router, start_server):
    url = cluster.flags[1].replace("//", f"//{second_router.address},")
    server = start_server("--store", url, "--shards", 4, store=None)
    with Load([server]) as load:
        second_router.kill()
        load.go_on()
    load.conclude(cluster, server)


def test_while_a_shard_is_down_the_others_go_on(cluster):
    server = cluster.serve()
    parties = cluster.parties(server)
    # The database's unsharded collections stay up.
    primary = cluster.mongodb.client.config.databases.find_one(cluster.name)["primary"]
    lost, kept, also_kept = (3, 0, 1) if primary == "shard0" else (0, 2, 3)
    with cluster.down(lost):
        create(server, buyer=parties[kept], seller=parties[lost])
        assert total(server, buyer=parties[kept]) == 2
        server.get("/readyz").expect()
        create(server, buyer=parties[kept], seller=parties[also_kept])
        eventually(lambda: balance(server, parties[also_kept]) == 10)
    eventually(lambda: server.get("/v1/orders", buyer=parties[lost]).status == 200)
    eventually(lambda: balance(server, parties[lost]) == 10)


@pytest.mark.long
def test_the_relay_and_the_feed_outlast_the_oplog(start_server):
    with replica_set(options=["--oplogSize=1", "--syncdelay=1"]) as replicas:
        flags = ["--store", f"mongodb://{replicas.hosts}/shop", "--shards=1"]
        server = start_server(*flags, store=None)
        cursor = server.get("/v1/changes", cursor="now").expect()["next_cursor"]
        stored = create(server)
        eventually(lambda: balance(server, "shop") == 10)
        assert server.stop() == 0
        client = replicas.primary().client
        # Simulate a relay that has not delivered it yet.
        undelivered = "\t(relay|seller_copies|lists\tshop|ledger\tshop)\t"
        assert client.shop.rows.delete_many({"_id": {"$regex": undelivered}}).deleted_count > 3

        def is_forgotten():
            client.other.filler.insert_one({"bytes": "x" * 200_000})
            return not client.local["oplog.rs"].find_one(
                {"ns": {"$in": ["admin.$cmd", "shop.rows"]}}
            )

        eventually(is_forgotten)
        server.restart()
        eventually(lambda: balance(server, "shop") == 10)
        assert server.get("/v1/changes", cursor=cursor).expect()["data"] == [stored]
        assert server.stop() == 0
