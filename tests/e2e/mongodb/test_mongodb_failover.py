"""Elections, under load. Each prints a request's longest wait."""

import signal

import pytest
from cluster import Load, MongodbCluster, create
from imports import eventually
from mongodb_faults import assert_lock_is_freed, finish
from mongodb_servers import replica_set, sharded_cluster

pytestmark = [pytest.mark.mongodb, pytest.mark.long]


def kill_the_primary(replicas, load):
    old = replicas.primary()
    old.kill()
    assert replicas.primary() is not old
    load.go_on(300)
    old.start()


def test_killing_the_primary_of_a_shard(start_server, run):
    with sharded_cluster(members=(3, 1)) as mongodb:
        cluster = MongodbCluster(mongodb, start_server, run)
        servers = [cluster.serve(), cluster.serve()]
        cursor = servers[0].get("/v1/changes", cursor="now").expect()["next_cursor"]
        with Load(servers) as load:
            for _ in range(2):
                kill_the_primary(mongodb.shards[0], load)
                load.go_on()
        changed = {}
        while not (page := servers[1].get("/v1/changes", cursor=cursor, limit=1000).expect())[
            "caught_up"
        ]:
            changed |= {one["ref"]: one for one in page["data"]}
            cursor = page["next_cursor"]
        assert changed | {one["ref"]: one for one in page["data"]} == load.orders
        finish("A shard's primary killed", load, cluster, servers)


def test_killing_the_primary_of_a_lone_replica_set(start_server, run):
    with replica_set(members=3) as replicas:
        replicas.hosts = replicas.primary().address  # the others are found through it
        done = run("serve", "--store", replicas.url("shop?directConnection=true"))
        assert "leave out directConnection" in done.stderr
        cluster = MongodbCluster(replicas, start_server, run)
        servers = [cluster.serve(), cluster.serve()]
        with Load(servers) as load:
            kill_the_primary(replicas, load)
        finish("A replica set's primary killed", load, cluster, servers)


def test_a_dead_servers_lock_is_freed_while_a_member_is_down(start_server, run):
    with sharded_cluster(members=[3]) as mongodb:
        primary = mongodb.shards[0].primary()
        next(node for node in mongodb.shards[0].nodes if node is not primary).kill()
        cluster = MongodbCluster(mongodb, start_server, run)
        assert_lock_is_freed(cluster, signal.SIGKILL)
        assert cluster.database.writers.count_documents({}) == 0


def test_a_shard_that_stays_down_is_refused_and_holds_up_no_feed(start_server, run):
    with sharded_cluster() as mongodb:
        cluster = MongodbCluster(mongodb, start_server, run)
        server = cluster.serve()
        parties = cluster.parties(server)
        cursor = server.get("/v1/changes", cursor="now").expect()["next_cursor"]
        with cluster.down(3):
            stored = create(server, buyer=parties[0])
            for _ in range(50):
                server.get("/v1/orders", buyer=parties[3]).refused(503, "unavailable")
            assert server.get("/v1/changes", cursor=cursor).expect()["data"] == [stored]
        eventually(lambda: server.get("/v1/orders", buyer=parties[3]).status == 200)
        assert server.stop() == 0
