"""Helpers that inject faults into MongoDB and into servers."""

import contextlib
import signal
from concurrent.futures import ThreadPoolExecutor

from cluster import create, order, total
from imports import eventually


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


def assert_lock_is_freed(cluster, how):
    """Signals a server in the middle of a transaction, and writes its shard through another."""
    victim = cluster.serve()
    create(victim)
    victim.post("/internal/settle").expect()
    router = cluster.mongodb.routers[0]
    slowly = {"blockConnection": True, "blockTimeMS": 1000, "namespace": f"{cluster.name}.rows"}
    waiting = [{"$currentOp": {"localOps": True}}, {"$match": {"command.update": "rows"}}]
    with ThreadPoolExecutor() as threads:
        # Only a transaction that writes an order sends an update.
        with failing(router, "update", 1, **slowly):
            pending = threads.submit(victim.post, "/v1/orders", order())
            eventually(lambda: list(router.client.admin.aggregate(waiting)))
            victim.process.send_signal(how)
        try:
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
    assert other.stop() == 0


def finish(what, load, cluster, servers):
    print(f"\n{what}: the longest wait was {load.longest_wait:.1f} s; {dict(load.failures)}")
    load.conclude(cluster, servers[0])
    assert [server.stop() for server in servers] == [0] * len(servers)
