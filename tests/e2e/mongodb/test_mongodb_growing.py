"""Adding and removing MongoDB's shards, under load."""

import time

import pytest
from cluster import SHARDS, Load, MongodbCluster, create
from imports import eventually, result
from mongodb_faults import finish
from mongodb_routing import (
    assert_reads_reach_one_shard,
    assert_writes_reach_one_shard,
    commits_by_kind,
)
from mongodb_servers import sharded_cluster

pytestmark = [pytest.mark.mongodb, pytest.mark.long]
LOCK_TIMEOUT = 24


def add_shard(mongodb):
    (added := mongodb.new_shard()).start()
    mongodb.add(added)


def holders(cluster):
    """For each of the store's shards, those of MongoDB that have a part of it."""

    def id_in(bound, if_open):
        return bound["_id"] if isinstance(bound["_id"], str) else if_open

    spans = [(id_in(c["min"], ""), id_in(c["max"], "~"), c["shard"]) for c in cluster.chunks()]
    return [
        {name for first, end, name in spans if first < f"{shard + 1:04}" and end > f"{shard:04}"}
        for shard in range(SHARDS)
    ]


def wait_for_homes(cluster, *numbers):
    deadline = time.monotonic() + 180  # the balancer rests for 10 seconds between its rounds
    while (found := holders(cluster)) != [{f"shard{number}"} for number in numbers]:
        assert time.monotonic() < deadline, found
        time.sleep(0.25)


def move_range(admin, rows, first, end, shard):
    """A move gives up on a busy collection after half a second. The balancer tries again too."""

    def is_moved():
        words = {"min": {"_id": first}, "max": {"_id": end}, "toShard": shard}
        return admin.command("moveRange", rows, allowable_errors=[LOCK_TIMEOUT], **words)["ok"]

    eventually(is_moved)


def listed(run, server, *words):
    rows = result(run("shards", *words, "--json", "--server", server.url))["data"]
    return {one["address"]: one["shards"] for one in rows}


def test_a_new_shard_gets_its_share_and_divided_ranges_are_joined(start_server, run):
    with sharded_cluster() as mongodb:
        cluster = MongodbCluster(mongodb, start_server, run)
        servers = [cluster.serve(), cluster.serve()]
        admin, rows = mongodb.client.admin, f"{cluster.name}.rows"
        with Load(servers) as load:
            add_shard(mongodb)
            wait_for_homes(cluster, 0, 2, 1, 1)
            admin.command("balancerStop")
            # As in the middle of a move, transactions then span two shards.
            for first, end in [("0002\tl", "0002\tp"), ("0003\tr", "0004")]:
                move_range(admin, rows, first, end, "shard0")
                load.go_on()
            assert commits_by_kind(cluster)["twoPhaseCommit"]
            admin.command("balancerStart")
            wait_for_homes(cluster, 0, 2, 1, 1)
            load.go_on()
        assert listed(run, servers[0]) == {"shard0": [0], "shard1": [2, 3], "shard2": [1]}
        finish("Chunks moved", load, cluster, servers)


def test_each_request_reaches_one_shard_after_the_balancer_has_moved_many_chunks(start_server, run):
    with sharded_cluster(members=[1]) as mongodb:
        cluster = MongodbCluster(mongodb, start_server, run)
        server = cluster.serve()
        run("generate", "--count", 4000, "--server", server.url)
        rows = f"{cluster.name}.rows"
        mongodb.client.admin.command("configureCollectionBalancing", rows, chunkSize=1)
        add_shard(mongodb)
        wait_for_homes(cluster, 0, 0, 1, 1)
        moves = {"what": "moveChunk.commit", "ns": rows}
        assert mongodb.client.config.changelog.count_documents(moves) > 2  # each went in parts
        report = cluster.verify()
        assert (report["orders"], report["examples"]) == (4000, [])
        assert_writes_reach_one_shard(cluster, server)
        assert_reads_reach_one_shard(cluster, server, lambda shard: f"shard{shard // 2}")
        assert server.stop() == 0


def test_a_shard_is_emptied_and_removed(start_server, run):
    with sharded_cluster() as mongodb:
        cluster = MongodbCluster(mongodb, start_server, run)
        admin = mongodb.client.admin
        admin.command("enableSharding", cluster.name, primaryShard="shard0")
        server = cluster.serve()
        stored = [create(server, buyer=party) for party in cluster.parties(server)]
        admin.command("balancerStop")
        assert "balancer is off" in cluster.run("shards", "move", 3, "--to", "shard0").stderr
        admin.command("balancerStart")
        collection = {"_id": f"{cluster.name}.rows"}
        mongodb.client.config.collections.update_one(collection, {"$set": {"noBalance": True}})
        assert "balancer is off" in cluster.run("shards", "move", 2, "--to", "shard0").stderr
        assert listed(run, server) == {"shard0": [0, 1, 2, 3], "shard1": []}
        mongodb.client.config.collections.update_one(collection, {"$set": {"noBalance": False}})
        listed(run, server, "move", 2, "--to", "shard1")
        emptied = listed(run, server, "rebalance", "--without", "shard1")
        assert emptied == {"shard0": [0, 1, 2, 3], "shard1": []}
        assert admin.command("removeShard", "shard1")["state"] == "started"
        assert "not draining" in cluster.run("shards", "move", 3, "--to", "shard1").stderr
        assert [server.get(f"/v1/orders/{one['id']}").expect() for one in stored] == stored
        eventually(lambda: cluster.database.store.find_one()["known"] == ["shard0"])
        assert listed(run, server, "rebalance") == {"shard0": [0, 1, 2, 3]}
        wait_for_homes(cluster, 0, 0, 0, 0)
        assert server.stop() == 0
