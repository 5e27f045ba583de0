"""Creating a store on MongoDB, and what is refused."""

import secrets
from concurrent.futures import ThreadPoolExecutor

import pytest
from cluster import SHARDS, balance, create, order, total
from imports import eventually, result
from mongodb_servers import SMALL, ShardedCluster, replica_set, standalone
from redis_servers import IN_URL, PASSWORD, free_port

pytestmark = pytest.mark.mongodb


def refusal(done, status=1):
    assert done.returncode == status, done.stderr
    return done.stderr


def test_servers_that_start_at_once_create_one_store_over_all_shards(cluster):
    with ThreadPoolExecutor() as threads:
        servers = list(threads.map(lambda _: cluster.serve(), range(3)))
    stored = create(servers[0])
    for server in servers:
        assert server.get(f"/v1/orders/{stored['id']}").expect() == stored
    assert [chunk["shard"] for chunk in cluster.chunks()] == ["shard0", "shard1"]
    listed = result(cluster.run("shards", "list", "--json"))["data"]
    assert {one["address"]: one["shards"] for one in listed} == {"shard0": [0, 1], "shard1": [2, 3]}
    assert servers[0].get("/internal/system").expect()["store"]["kind"] == "mongodb"
    assert "sh.addShard" in refusal(cluster.run("shards", "add", "mongodb://127.0.0.1/shop"))
    assert "a shard of MongoDB" in cluster.run("shards", "move", 0, "--to", "shard9").stderr
    assert "from 0 to 3" in cluster.run("shards", "move", SHARDS, "--to", "shard1").stderr


def test_a_creation_that_was_interrupted_is_finished(cluster):
    record = {"_id": "store", "format": 1, "store": 7, "shards": SHARDS, "is_ready": False}
    cluster.database.store.insert_one(record)
    assert "there is no store" in refusal(cluster.run("verify"))
    assert len(cluster.parties(cluster.serve())) == SHARDS
    assert len(cluster.chunks()) == 2
    assert cluster.database.store.find_one()["format"] == 2


def test_the_upgrade_hides_the_heads_from_servers_of_format_1(cluster):
    """Such a server refuses to read or write a shard whose head has no field `store`."""
    server = cluster.serve()
    create(server)
    assert server.stop() == 0
    rows, heads = cluster.database.rows, {"_id": {"$regex": "~head$"}}
    unset = {"policy_revision": "", "next_due": ""}
    rows.update_many(heads, {"$rename": {"store_id": "store"}, "$unset": unset})
    cluster.database.store.update_one({}, {"$set": {"format": 1}})
    assert cluster.verify()["orders"] == 1
    assert ["store" in head for head in rows.find(heads)] == [True] * SHARDS
    assert total(cluster.serve(), buyer="ann") == 1
    assert ["store" in head for head in rows.find(heads)] == [False] * SHARDS


def test_a_store_that_does_not_fit_is_refused_and_left_alone(cluster):
    assert "there is no store" in refusal(cluster.run("verify"))
    server = cluster.serve()
    create(server)
    assert server.stop() == 0
    assert "has 4 shards, not 8" in refusal(cluster.run("serve", "--shards", 8))
    record = cluster.database.store.find_one_and_update({}, {"$inc": {"format": 1}})
    assert "upgrade orderbase" in refusal(cluster.run("serve"))
    cluster.database.store.delete_one({})
    assert "no record in `store`" in refusal(cluster.run("serve"))
    cluster.database.store.insert_one(record)
    assert total(cluster.serve(), buyer="ann") == 1


def test_a_dropped_database_is_not_taken_for_an_empty_store(cluster):
    server = cluster.serve()
    stored = create(server)
    cluster.mongodb.client.drop_database(cluster.name)
    for reply in (server.get(f"/v1/orders/{stored['id']}"), server.post("/v1/orders", order())):
        assert "no longer holds" in reply.refused(503, "unavailable")["message"]


def test_a_standalone_server_is_refused(run):
    with standalone() as node:
        done = run("serve", "--store", f"mongodb://{node.address}/shop")
        assert "standalone" in refusal(done) and "--replSet" in done.stderr
        assert "shop" not in node.client.list_database_names()


def test_one_replica_set_will_do(start_server):
    with replica_set() as replicas:
        server = start_server("--store", f"mongodb://{replicas.hosts}", store=None)
        create(server)
        eventually(lambda: balance(server, "shop") == 10)
        assert "orderbase" in replicas.primary().client.list_database_names()
        assert server.stop() == 0


def test_other_hosts_get_tls(start_server, run):
    """127.1 is loopback, but its spelling makes it count as a remote host."""
    with replica_set() as replicas:
        node = replicas.primary()
        url = f"mongodb://127.1:{node.port}/shop?serverSelectionTimeoutMS=1000"
        assert "TLS" in refusal(run("serve", "--store", url))
        assert start_server("--store", f"{url}&tls=false", store=None).stop() == 0

        config = node.client.admin.command("replSetGetConfig")["config"]
        config["members"][0]["host"] = f"127.1:{node.port}"
        node.client.admin.command("replSetReconfig", config, force=True)
        replicas.primary()
        assert "not on loopback" in refusal(run("serve", "--store", replicas.url("shop")))


@pytest.mark.parametrize(
    ("rest", "status", "cause"),
    [
        ("/shop?w=1", 2, "must leave out w"),
        ("/shop?w=majority&journal=false", 2, "must leave out w and journal"),
        ("/shop?readPreference=secondary", 2, "must leave out readPreference"),
        ("/shop?replicaSte=set", 2, 'unknown option "replicaste"'),
        ("/admin", 2, "a database of its own"),
        ("@x/shop", 2, "percent-encoded"),
        ("/shop mongodb://other/shop", 2, "takes one URL"),
        ("/shop?w=majority&serverSelectionTimeoutMS=100", 1, "has no primary that answers"),
    ],
)
def test_a_bad_url_is_explained_without_its_password(run, rest, status, cause):
    done = run("serve", "--store", f"mongodb://shop:hunter2@127.0.0.1:{free_port()}{rest}")
    assert cause in refusal(done, status)
    assert "hunter2" not in done.stderr


@pytest.mark.long
def test_the_documented_rights_are_enough(start_server, run, tmp_path):
    (key := tmp_path / "key").write_text(secrets.token_hex())
    key.chmod(0o600)
    with ShardedCluster(tmp_path, options=SMALL, shared=[f"--keyFile={key}"]) as mongodb:
        mongodb.start_processes()
        mongodb.client.admin.command("createUser", "root", pwd=PASSWORD, roles=["root"])
        mongodb.client = mongodb.routers[0].connect(username="root", password=PASSWORD)
        for shard in mongodb.shards:
            mongodb.add(shard)
        lasting = ["readWrite", {"role": "read", "db": "config"}]
        at_first = [*lasting, {"role": "clusterManager", "db": "admin"}]
        mongodb.client.shop.command("createUser", "shop", pwd=PASSWORD, roles=lasting)
        url = mongodb.url("shop").replace("//", f"//shop:{IN_URL}@")
        assert "not authorized" in refusal(run("serve", "--store", url))
        assert "uthentication failed" in refusal(run("serve", "--store", url.replace("@", "x@")))

        mongodb.client.shop.command("updateUser", "shop", roles=at_first)
        assert start_server("--store", url, store=None).stop() == 0
        mongodb.client.shop.command("updateUser", "shop", roles=lasting)
        killed, server = (start_server("--store", url, store=None) for _ in range(2))
        create(killed)
        killed.kill()
        eventually(lambda: balance(server, "shop") == 10)
        eventually(lambda: mongodb.client.shop.writers.count_documents({}) == 1)
        assert result(run("verify", "--json", "--store", url))["differences"] == 0
        assert "not authorized" in refusal(
            run("shards", "move", 0, "--to", "shard1", "--store", url)
        )
        assert mongodb.client.shop.store.find_one()["homes"][0] == "shard0"
        assert server.stop() == 0
