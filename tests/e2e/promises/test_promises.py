"""What an earlier build stored opens whole, and what was asked of it gets the same answers."""

import decimal
import gzip
import json
import shutil
from collections import Counter
from decimal import Decimal
from pathlib import Path

import bson
import interface
import pytest
from imports import eventually, result
from mysql_servers import Database, new_name
from redis_servers import Single
from shop import at
from story import order
from support import segment
from transcript import replay

RECORDS = sorted(file.parent for file in Path(__file__).parent.glob("*/interface.json"))
WITH_LOGS = [record for record in RECORDS if (record / "mysql-log.sql.gz").exists()]


@pytest.fixture(params=RECORDS, ids=lambda folder: folder.name)
def record(request):
    return request.param


def names_in(record):
    return json.loads((record / "interface.json").read_text())


def orders_in(export):
    return {order["id"]: order for order in map(json.loads, export.splitlines())}


def assert_has_export(record, name, export):
    recorded = orders_in(gzip.decompress((record / f"{name}-export.jsonl.gz").read_bytes()))
    actual = orders_in(export)
    assert actual.keys() == recorded.keys()
    for id_, fields in recorded.items():
        if "erased_version" in fields:  # it would confirm a guess of the details
            assert "fingerprint" not in actual[id_]
            fields.pop("fingerprint", None)
        assert actual[id_] | fields | {"export_format": 0} == actual[id_] | {"export_format": 0}


def assert_is_whole(server, record, name, run):
    flags = ("--server", server.url)
    assert_has_export(record, name, run("export", *flags).stdout)
    assert result(run("import", record / "orders.csv", "--rejects=r", "--json", *flags), 3)["rows"]
    assert_has_export(record, name, run("export", *flags).stdout)
    server.post("/v1/orders", order("new", 9, status="paid")).expect(201)
    assert_takes_money(server, run)


def assert_lists_every_account(server, run):
    expected = Counter()
    with decimal.localcontext(prec=100):
        for one in orders_in(run("export", "--server", server.url).stdout).values():
            for line in one | {"from": one["buyer"], "to": one["seller"]}, *one.get("legs", ()):
                expected[line["from"], line["symbol"]] -= Decimal(line["settled"])
                expected[line["to"], line["symbol"]] += Decimal(line["settled"])
    accounts = server.walk("/v1/accounts", limit=7)
    listed = [((one["party"], one["symbol"]), Decimal(one["balance"])) for one in accounts]
    assert listed == sorted(listed)
    assert Counter(dict(listed)) == expected


def assert_takes_money(server, run):
    """Rules, holds, legs, tags and closed books work on the recorded accounts and orders."""

    def account(party):
        rows = server.get(f"/v1/accounts/{segment(party)}/balances").expect()["data"]
        (row,) = [row for row in rows if row["symbol"] == "GBP"]
        return Decimal(row["balance"]), Decimal(row["held"])

    assert_lists_every_account(server, run)
    (ann, _), (other, _) = account("ann"), account("张三")
    rule = {"party": "ann", "symbol": "GBP", "min_balance": str(ann - 10)}
    server.request("PUT", "/v1/rules/ann", rule).expect()
    held = order("held", 9, hold=True, legs=[{"name": "fee", "to": "张三", "amount": "0.50"}])
    path = "/v1/orders/" + server.post("/v1/orders", held).expect(201)["id"]
    assert account("ann") == (ann, Decimal("7.50"))
    server.post("/v1/orders", held | {"ref": "more"}).refused(409, "insufficient_funds")

    server.request("PUT", "/v1/books", {"closed_before": at(200)}).expect()
    server.patch(path, {"status": "paid", "updated_at": at(10)}).refused(409, "period_closed")
    server.patch(path, {"status": "paid"}).expect()
    assert account("ann") == (ann - Decimal("7.50"), 0)
    assert account("张三") == (other + Decimal("0.50"), 0)

    (first,) = server.walk("/v1/orders", ref="A")
    server.patch(f"/v1/orders/{first['id']}", {"tags": ["old"]}).expect()
    refund = {"ref": "mug", "amount": "2.50", "items": [{"sku": "MUG", "quantity": 1}]}
    refunded = server.post(f"/v1/orders/{first['id']}/refunds", refund).expect(201)
    assert server.walk("/v1/orders", tag="old") == [refunded]
    assert_lists_every_account(server, run)
    assert result(run("verify", "--json", "--server", server.url))["differences"] == 0


def test_each_format_of_this_build_has_been_recorded():
    versions = interface.format_versions()
    assert len(versions) > 10
    assert "replication/entry kLogFormat" in versions
    assert versions in [names_in(record)["formats"] for record in RECORDS], "run record.py"


def test_every_flag_route_and_parameter_is_still_there(record, start_server):
    names = names_in(record)
    assert set(names["flags"]) <= set(interface.flags())
    assert set(names["routes"]) <= set(interface.routes(start_server()))


def test_requests_get_the_same_answers(record, store, start_server, tmp_path):
    with Single(tmp_path) as redis:
        server = start_server(*["--redis", redis.url] * (store != "embedded"), store=store)
        replay(server, record / f"{store}-requests.jsonl", is_stored=False)


def test_a_follower_gives_the_embedded_stores_answers(databases, start_server):
    url = databases[0].url(new_name())
    start_server("--log", url).post("/v1/orders/batch", {"orders": []}).expect()
    replay(start_server("--log", url), RECORDS[-1] / "embedded-requests.jsonl", is_stored=False)


def test_a_folder_opens(record, start_server, run, tmp_path):
    shutil.unpack_archive(record / "folder.tar.xz", tmp_path)
    server = start_server(data=tmp_path / "data")
    replay(server, record / "embedded-stored.jsonl", is_stored=True)
    assert_is_whole(server, record, "embedded", run)


def test_no_version_of_an_erased_order_shows_a_fingerprint(record, start_server, tmp_path):
    shutil.unpack_archive(record / "folder.tar.xz", tmp_path)
    versions = start_server(data=tmp_path / "data").get("/internal/changes", limit=100).expect()
    erased = {one["id"] for one in versions["data"] if "erased_version" in one}
    assert erased
    assert not [one for one in versions["data"] if one["id"] in erased and "fingerprint" in one]


def test_a_topic_goes_on_from_its_stored_cursor(start_server, broker, tmp_path):
    """Later records know their own broker, and so publish everything again to this one."""
    shutil.unpack_archive(RECORDS[0] / "folder.tar.xz", tmp_path)
    before = len(broker.read("recorded"))
    start_server("--kafka", broker.address, "--kafka-out=recorded", data=tmp_path / "data")
    assert eventually(lambda: len(broker.read("recorded")) - before) < 100


def test_a_backup_is_restored(record, start_server, run, tmp_path):
    shutil.unpack_archive(record / "backups.tar.xz", tmp_path)
    result(run("restore", "backups", "--data", "data", "--json"))
    assert_is_whole(start_server(data=tmp_path / "data"), record, "embedded", run)


def test_an_export_is_imported(record, run):
    result(run("import", record / "mysql-export.jsonl.gz", "--data", "data", "--json"))
    assert_has_export(record, "mysql", run("export", "--data", "data").stdout)


def test_an_export_is_imported_through_a_server(record, store, server, run):
    result(run("import", record / f"{store}-export.jsonl.gz", "--server", server.url, "--json"))
    assert_has_export(record, store, run("export", "--server", server.url).stdout)
    assert_takes_money(server, run)


def assert_dump_is_whole(record, name, url, keys_file, start_server, run, tmp_path):
    with Single(tmp_path) as redis:
        for key, value in json.loads(gzip.decompress((record / keys_file).read_bytes())).items():
            redis.nodes[0].call("RESTORE", key, 0, bytes.fromhex(value))
        server = start_server("--store", url, "--redis", redis.url.removesuffix("/2"), store=None)
        server.awaits_relay = True
        replay(server, record / f"{name}-stored.jsonl", is_stored=True)
        assert_is_whole(server, record, name, run)
        assert server.stop() == 0


def test_a_mysql_dump_opens(record, start_server, run, tmp_path):
    with Database() as database:
        database.sql(gzip.decompress((record / "mysql.sql.gz").read_bytes()).decode())
        url = database.url("shop")
        assert_dump_is_whole(record, "mysql", url, "redis.json.gz", start_server, run, tmp_path)


def load_collections(mongodb, record, name, *collections):
    database = mongodb.client[new_name()]
    for collection in collections:
        dump = gzip.decompress((record / f"{name}-{collection}.bson.gz").read_bytes())
        database[collection].insert_many(bson.decode_all(dump))
    return database


@pytest.mark.mongodb
@pytest.mark.parametrize("name", ["mongodb", "cluster"])
def test_a_dump_opens_on_a_cluster(record, name, mongodb, start_server, run, tmp_path):
    database = load_collections(mongodb, record, name, "store", "rows")
    url, keys = mongodb.url(database.name), f"{name}-redis.json.gz"
    assert_dump_is_whole(record, name, url, keys, start_server, run, tmp_path)
    assert database.command("collStats", "rows")["sharded"]


def assert_log_is_whole(record, name, url, start_server, run, tmp_path):
    """An empty folder, the recorded backup and the recorded copy each get the rest from the log."""
    shutil.unpack_archive(record / f"{name}.tar.xz", tmp_path)
    result(run("restore", "replica/backups", "--data", "restored", "--log", url, "--json"))
    assert_has_export(record, name, run("export", "--data", "restored").stdout)
    empty = start_server("--log", url)
    assert_has_export(record, name, run("export", "--server", empty.url).stdout)
    assert empty.stop() == 0
    server = start_server("--log", url, data=tmp_path / "replica/copy")
    replay(server, record / f"{name}-stored.jsonl", is_stored=True)
    assert_is_whole(server, record, name, run)
    assert server.stop() == 0


@pytest.mark.parametrize("record", WITH_LOGS, ids=lambda folder: folder.name)
def test_a_log_in_mysql_opens(record, start_server, run, tmp_path):
    with Database() as database:
        database.sql(gzip.decompress((record / "mysql-log.sql.gz").read_bytes()).decode())
        assert_log_is_whole(record, "mysql-log", database.url("shop"), start_server, run, tmp_path)


@pytest.mark.mongodb
@pytest.mark.parametrize("record", WITH_LOGS, ids=lambda folder: folder.name)
def test_a_log_in_mongodb_opens(record, mongodb, start_server, run, tmp_path):
    database = load_collections(mongodb, record, "mongodb-log", "log_identity", "log_entries")
    for empty in "log_members", "log_parts":
        database.create_collection(empty)
    url = mongodb.url(database.name)
    assert_log_is_whole(record, "mongodb-log", url, start_server, run, tmp_path)


@pytest.mark.parametrize("instead", ['"settled": "5.0", ', ""], ids=["changed", "added"])
def test_a_changed_answer_would_be_noticed(start_server, tmp_path, instead):
    changed = tmp_path / "changed.jsonl"
    recorded = (RECORDS[0] / "embedded-requests.jsonl").read_text()
    changed.write_text(recorded.replace('"settled": "5.00", ', instead))
    with pytest.raises(AssertionError, match="settled"):
        replay(start_server(), changed, is_stored=False)
