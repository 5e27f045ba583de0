"""Records what this build stores and answers, in a new folder beside this file: record.py NAME.
It needs MongoDB, and mariadb-dump from mariadb-client. A release's folder never changes."""

import gzip
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import bson

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent))

import interface  # noqa: E402
import money_story  # noqa: E402
import story  # noqa: E402
from imports import eventually  # noqa: E402
from kafka_broker import Broker, state_of  # noqa: E402
from mongodb_servers import replica_set, sharded_cluster  # noqa: E402
from mysql_servers import Database  # noqa: E402
from redis_servers import Single  # noqa: E402
from support import Server, run_binary  # noqa: E402
from transcript import Recorder  # noqa: E402

# Enough for a party to have a tree with overflow summaries, and one row that is rejected.
ROWS = [
    f"r{n},imported,wholesale,S{n % 40},{n}.10,paid,2024-01-01 00:00:{n % 60:02}"
    for n in range(600)
]
CSV = "\n".join(["ref,buyer,seller,symbol,amount,status,created_at", *ROWS, "r,a,b,EUR,x,paid,"])


def command(server, *words, status=0):
    done = run_binary(*words, "--server", server.url, cwd=server.log.parent)
    assert done.returncode == status, done.stderr
    return done.stdout


def start(work, *flags):
    return Server(["--listen=127.0.0.1:0", "--memory=128MiB", *flags], work / "log").start()


def replace_expiry(server):
    """Restores a later state of an order that has expired here, in which it was paid in time."""
    exported = map(json.loads, command(server, "export").splitlines())
    (order,) = [one for one in exported if one["ref"] == money_story.PAID_ELSEWHERE["ref"]]
    paid = {"status": "paid", "settled": order["amount"]}
    del order["history"][-1]["expired"]
    order["history"][-1] |= paid
    results = server.post("/v1/orders/restore", {"orders": [order | paid]}).expect()["results"]
    assert results[0]["result"] == "updated", results


def record_store(server, out, name, halfway):
    is_sharded = server.awaits_relay
    ask = Recorder(server)
    first_path = story.write_orders(ask)
    story.write_counts(ask)
    story.read_all(ask, first_path, has_office=not is_sharded)
    capture = money_story.write_all(ask, is_sharded)
    money_story.read_all(ask, capture)
    if "--log" not in server.args:  # replicas are held to the embedded store's answers
        ask.save(out / f"{name}-requests.jsonl")

    shutil.copy(out / "orders.csv", server.log.parent)
    command(server, "import", "orders.csv", "--rejects=rejects.csv", status=3)
    command(server, "verify", *["--incremental"] * is_sharded)
    halfway()
    replace_expiry(server)
    server.patch(first_path, {"status": "shipped"}).expect()
    server.post("/v1/counters", {"increments": [{"name": "views"}]}).expect()
    ask = Recorder(server)
    story.read_all(ask, first_path, has_office=not is_sharded)
    story.read_stored(ask)
    money_story.read_all(ask, capture)
    money_story.read_stored(ask)
    ask.save(out / f"{name}-stored.jsonl")
    (out / f"{name}-export.jsonl.gz").write_bytes(gzip.compress(command(server, "export").encode()))


def record_embedded(work, out):
    def restart_without_kafka():
        eventually(lambda: state_of(server, "out")["messages"] > len(ROWS))
        server.args = server.args[:-2]
        server.restart()

    with Broker(work) as broker:
        server = start(work, "--data=data", f"--kafka={broker.address}", "--kafka-out=recorded")
        # After a restart and a kill, the folder has both tables and a write-ahead log.
        record_store(server, out, "embedded", halfway=restart_without_kafka)
    names = {"formats": interface.format_versions(), "flags": interface.flags()}
    names["routes"] = interface.routes(server)
    (out / "interface.json").write_text(json.dumps(names, indent=0) + "\n")
    server.kill()
    shutil.make_archive(out / "folder", "xztar", work, "data")
    command(server.restart(), "backup", "backups")
    server.stop()
    shutil.make_archive(out / "backups", "xztar", work, "backups")


def record_sharded(work, out, name, url, redis):
    server = start(work, "--store", url, "--shards=2", "--redis", redis.url.removesuffix("/2"))
    server.awaits_relay = True
    record_store(server, out, name, halfway=lambda: None)
    server.stop()


def record_redis(redis, file):
    node = redis.nodes[0]
    keys = {
        key.decode(): node.call("DUMP", key).hex()
        for key in node.call("KEYS", "*")
        if node.call("TTL", key) not in range(60)
    }  # without the cache
    assert keys
    file.write_bytes(gzip.compress(json.dumps(keys).encode()))


def dump_schemas(database, file, *schemas):
    dump = ["mariadb-dump", "--no-defaults", "-uroot", f"--socket={database.socket}"]
    dump += ["--compact", "--hex-blob", "--databases", *schemas]
    file.write_bytes(gzip.compress(subprocess.check_output(dump)))


def dump_collections(database, out, name, *collections):
    for collection in collections:
        dump = b"".join(map(bson.encode, database[collection].find()))
        (out / f"{name}-{collection}.bson.gz").write_bytes(gzip.compress(dump))


def record_mysql(work, out):
    with Database() as database, Single(work) as redis:
        record_sharded(work, out, "mysql", database.url("shop"), redis)
        dump_schemas(database, out / "mysql.sql.gz", "shop", *database.schemas("shop"))
        record_redis(redis, out / "redis.json.gz")


def record_mongodb(work, out, name, url, client):
    with Single(work) as redis:
        record_sharded(work, out, name, url, redis)
        dump_collections(client.shop, out, name, "store", "rows")
        record_redis(redis, out / f"{name}-redis.json.gz")


def record_replica_set(work, out):
    with replica_set() as replicas:
        record_mongodb(work, out, "mongodb", replicas.url("shop"), replicas.primary().client)


def record_cluster(work, out):
    with sharded_cluster() as cluster:
        record_mongodb(work, out, "cluster", cluster.url("shop"), cluster.client)


def record_replica(work, out, name, url):
    """The copy and its backup are from halfway. The log stays untrimmed, and has the rest."""

    def keep_the_copy():
        assert server.stop() == 0
        shutil.copytree(work / "data", work / "replica/copy")
        assert run_binary("backup", "replica/backups", "--data=data", cwd=work).returncode == 0
        shutil.make_archive(out / name, "xztar", work, "replica")
        server.start()

    server = start(work, "--data=data", "--log", url)
    record_store(server, out, name, halfway=keep_the_copy)
    assert server.stop() == 0


def record_mysql_log(work, out):
    with Database() as database:
        record_replica(work, out, "mysql-log", database.url("shop"))
        dump_schemas(database, out / "mysql-log.sql.gz", "shop")


def record_mongodb_log(work, out):
    with replica_set() as replicas:
        record_replica(work, out, "mongodb-log", replicas.url("shop"))
        database = replicas.primary().client.shop
        dump_collections(database, out, "mongodb-log", "log_identity", "log_entries")


if __name__ == "__main__":
    folder = HERE / sys.argv[1]
    folder.mkdir()
    (folder / "orders.csv").write_text(CSV + "\n")
    stores = record_embedded, record_mysql, record_replica_set, record_cluster
    for record in *stores, record_mysql_log, record_mongodb_log:
        with tempfile.TemporaryDirectory() as scratch:
            record(Path(scratch), folder)
