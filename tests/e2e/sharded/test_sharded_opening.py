"""Which databases a server accepts, and how it reaches them."""

import json
import subprocess

import pytest
from cluster import SHARDS, create, order, total
from imports import eventually
from mysql_servers import MYSQLD, RIGHTS, Database, new_name, store_flags
from redis_servers import IN_URL
from shop import all_at_once
from tcp_proxy import Proxy


def refusal(run, *flags):
    done = run("serve", "--listen", "127.0.0.1:0", *flags)
    assert done.returncode == 1, done.stderr
    assert IN_URL not in done.stderr
    return done.stderr


def test_servers_that_start_together_in_any_order_share_one_store(cluster, start_server):
    def start(number):
        flags = store_flags(cluster.databases[:: 1 if number % 2 else -1], cluster.name)
        return start_server(*flags, "--shards", SHARDS, store=None)

    servers = all_at_once(3, start)
    for server in servers:
        create(server)
    assert [total(server, buyer="ann") for server in servers] == [3, 3, 3]
    assert [len(one.schemas(cluster.name)) for one in cluster.databases] == [2, 2]


def test_a_missing_extra_foreign_or_repeated_database_is_refused(cluster, run, start_server):
    cluster.serve()
    first, second = cluster.databases
    alone = store_flags([first], cluster.name)
    assert f"Give a --store for {second.address(cluster.name)}" in refusal(run, *alone)

    other = new_name()
    assert "holds no part" in refusal(run, *cluster.flags, "--store", first.url(other))
    assert first.schemas(other) == []
    start_server("--store", first.url(other), "--shards", 1, store=None)
    assert "different stores" in refusal(run, *cluster.flags, "--store", first.url(other))

    assert "given twice" in refusal(run, *cluster.flags, *alone)
    assert "given twice" in refusal(run, *store_flags([first, first], new_name()))
    assert "has 4 shards, not 8" in refusal(run, *cluster.flags, "--shards", 8)
    wrong = first.url(cluster.name).replace(IN_URL, "guess")
    assert "Access denied" in refusal(run, "--store", wrong)


def test_a_newer_format_is_refused(cluster, run):
    cluster.serve().stop()
    cluster.databases[1].sql(f"UPDATE {cluster.name}.orderbase_store SET format = 3")
    assert "format 3, which is newer" in refusal(run, *cluster.flags)


def test_format_1_is_marked_2_only_by_a_server_that_starts(cluster, redis):
    stored = create(cluster.serve())
    for database in cluster.databases:
        database.sql(f"UPDATE {cluster.name}.orderbase_store SET format = 1")
    redis.primary.call("CONFIG", "SET", "maxmemory-policy", "allkeys-lru")
    assert cluster.run("serve", "--redis", redis.url).returncode == 1
    assert stored["id"] in cluster.run("export").stdout
    for database in cluster.databases:
        assert database.sql(f"SELECT format FROM {cluster.name}.orderbase_store") == [["1"]]
    assert cluster.serve().get(f"/v1/orders/{stored['id']}").expect() == stored
    for database in cluster.databases:
        assert database.sql(f"SELECT format FROM {cluster.name}.orderbase_store") == [["2"]]


def test_shards_without_their_catalog_are_never_replaced(cluster, run):
    create(cluster.serve())
    for database in cluster.databases:
        database.sql(f"DROP DATABASE {cluster.name}")
    assert "no catalog" in refusal(run, *cluster.flags)


def test_a_creation_that_was_interrupted_starts_again(cluster):
    cluster.serve().stop()
    cluster.sql(1, "DROP TABLE head")
    for database in cluster.databases:
        database.sql(f"UPDATE {cluster.name}.orderbase_store SET is_ready = 0")
    server = cluster.serve()
    assert len(cluster.parties(server)) == SHARDS


def test_commands_that_only_read_create_no_store(cluster):
    assert "there is no store" in cluster.run("verify").stderr


@pytest.mark.parametrize("source", ["file", "environment"])
def test_the_databases_may_be_settings(cluster, start_server, tmp_path, source):
    stored = create(cluster.serve())
    urls = [one.url(cluster.name) for one in cluster.databases]
    (tmp_path / "shop.toml").write_text(f"store = {json.dumps(urls)}\nshards = {SHARDS}\n")
    env = {
        "file": {"ORDERBASE_CONFIG": "shop.toml"},
        "environment": {"ORDERBASE_STORE": ",".join(urls)},
    }
    server = start_server(store=None, env=env[source])
    assert server.get(f"/v1/orders/{stored['id']}").expect() == stored


def test_a_unix_socket(databases, start_server):
    url = f"mysql://shop:{IN_URL}@/{new_name()}?socket={databases[0].socket}"
    create(start_server("--store", url, "--shards", 1, store=None))


@pytest.mark.parametrize(
    "options",
    [
        "--max-prepared-stmt-count=0",
        "--log-bin=log --sync-binlog=1 --binlog-format=STATEMENT",
        "--log-bin=log --sync-binlog=1 --binlog-format=MIXED",
        "--log-bin=log --sync-binlog=1 --binlog-format=ROW",
    ],
)
def test_a_database_with_settings_that_bear_on_bulk_writes(start_server, options):
    with Database(*options.split()) as database:
        server = start_server("--store", database.url(new_name()), "--shards", 1, store=None)
        server.post("/v1/orders/batch", {"orders": [order()] * 50}).expect()
        assert server.get("/v1/orders", buyer="ann", total="true").expect()["total"] == 50
        eventually(lambda: total(server, seller="shop") == 50)
        assert server.stop() == 0


def test_tls(databases, start_server, run, tmp_path):
    def certify(name):
        command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "1"]
        command += ["-subj", "/CN=127.0.0.1", "-addext", "subjectAltName=IP:127.0.0.1"]
        command += ["-keyout", tmp_path / f"{name}.key", "-out", tmp_path / f"{name}.pem"]
        subprocess.run(command, check=True, capture_output=True)
        return tmp_path / f"{name}.pem"

    own, strangers = certify("own"), certify("stranger")
    with Database(f"--ssl-cert={own}", f"--ssl-key={tmp_path}/own.key") as database:
        database.sql("ALTER USER shop@'127.0.0.1' REQUIRE SSL")
        url = database.url(new_name())
        for option in ("tls=required", f"tls_ca={own}"):
            server = start_server("--store", f"{url}?{option}", "--shards", 1, store=None)
            create(server)
            assert server.stop() == 0
        assert "Access denied" in refusal(run, "--store", url)
        assert "SSL" in refusal(run, "--store", f"{url}?tls_ca={strangers}")
        # This is loopback too, but its spelling makes it count as a remote host.
        elsewhere = url.replace("127.0.0.1", "127.1")
        assert "tls_ca=FILE" in refusal(run, "--store", elsewhere)
        assert "Access denied" in refusal(run, "--store", f"{elsewhere}?tls=off")


@pytest.mark.parametrize(
    ("host", "options"),
    [("127.0.0.1", "?tls=required"), ("127.0.0.1", "?tls=verify"), ("127.1", "")],
)
def test_a_database_without_tls_is_sent_no_login(run, host, options):
    with Database("--tls-version=") as database, Proxy(database.port, records=True) as proxy:
        url = proxy.in_place_of(database.url("shop")).replace("127.0.0.1", host)
        assert "does not offer TLS" in refusal(run, "--store", url + options)
        assert b"shop" not in proxy.sent


def test_the_documented_rights_are_enough_under_partial_revokes(start_server, run):
    """MariaDB has no such setting, and takes the rights with a wildcard."""
    with Database(*["--partial-revokes=ON"] * bool(MYSQLD)) as database:
        flags = ["--store", database.url("shop"), "--shards", 1]
        if MYSQLD:
            assert "command denied" in refusal(run, *flags)
            database.sql(f"GRANT {RIGHTS} ON *.* TO shop@'127.0.0.1'")
            for schema in ("mysql", "sys"):
                database.sql(f"REVOKE {RIGHTS} ON {schema}.* FROM shop@'127.0.0.1'")
        server = start_server(*flags, store=None)
        create(server)
        assert server.stop() == 0
