"""Errors in a transaction, and processes that die or stall in one."""

import contextlib
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from cluster import Load, balance, create, order, total
from imports import eventually
from mongodb_servers import replica_set

pytestmark = pytest.mark.mongodb


@contextlib.contextmanager
def failing(node, command, times=3, **how):
    """Has the node's next few such commands from Orderbase fail, and proves that they did."""
    data = {"failCommands": [command], "appName": "orderbase", "failInternalCommands": True} | how
    admin = node.client.admin
    before = admin.command("configureFailPoint", "failCommand", mode={"times": times}, data=data)
    try:
        yield
    finally:
        after = admin.command("configureFailPoint", "failCommand", mode="off")
    assert after["count"] > before["count"]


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
def test_a_passing_error_is_hidden_and_doubles_nothing(cluster, command, how):
    server = cluster.serve()
    # Without a ref, so that a transaction that ran twice would make two orders.
    with failing(cluster.mongodb.routers[0], command, times=6, **how):
        for _ in range(3):
            create(server)
    assert total(server, buyer="ann") == 3
    eventually(lambda: balance(server, "shop") == 30)


def test_a_commit_that_cannot_be_settled_has_an_unknown_outcome(cluster):
    server = cluster.serve()
    unsatisfiable = {"code": 100, "errmsg": "not enough members"}
    with failing(
        cluster.mongodb.routers[0], "commitTransaction", 99, writeConcernError=unsatisfiable
    ):
        server.post("/v1/orders", order(ref="r")).refused(503, "outcome_unknown")
    server.post("/v1/orders", order(ref="r")).expect(200)
    assert total(server, buyer="ann") == 1


def open_transactions(cluster):
    stages = [{"$currentOp": {"allUsers": True}}, {"$match": {"type": "idleSession"}}]
    return list(cluster.mongodb.client.admin.aggregate(stages))


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSTOP])
def test_a_server_that_dies_or_stalls_in_a_transaction_loses_its_lock(cluster, how):
    victim = cluster.serve()
    create(victim)
    victim.post("/internal/settle").expect()
    router = cluster.mongodb.routers[0]
    slowly = {"blockConnection": True, "blockTimeMS": 1000, "namespace": f"{cluster.name}.rows"}
    with ThreadPoolExecutor() as threads:
        # Of its transactions, only an order's has an update.
        with failing(router, "update", 1, **slowly):
            pending = threads.submit(victim.post, "/v1/orders", order())
            time.sleep(0.5)
            victim.process.send_signal(how)
        try:
            eventually(lambda: open_transactions(cluster))
            # MongoDB by itself would keep the lock for a minute, longer than a write is tried.
            other = cluster.serve()
            create(other)
        finally:
            victim.process.send_signal(signal.SIGCONT)
        if how == signal.SIGKILL:
            victim.kill()
        else:
            pending.result().expect(201)
    assert total(other, buyer="ann") == (2 if how == signal.SIGKILL else 3)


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
        # As if the relay had not got to it.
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
