"""Databases that can lose writes, fail over, or go back to a backup."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from cluster import MysqlCluster, balance, create, order, total
from imports import eventually
from mysql_servers import MYSQLD, Database
from shop import all_at_once
from tcp_proxy import Proxy


@pytest.fixture
def own_cluster(start_server, run):
    with Database() as first, Database() as second:
        yield MysqlCluster([first, second], start_server, run)


def serves(server, party):
    return server.get("/v1/orders", buyer=party).status == 200


def asks_for_repair(server, path):
    reply = server.get(path)
    return reply.status == 503 and "verify --repair" in reply.json["error"]["message"]


@pytest.mark.parametrize("setting", ["innodb_flush_log_at_trx_commit", "sync_binlog"])
def test_settings_that_can_lose_writes_are_refused_unless_accepted(start_server, run, setting):
    with Database("--log-bin=log", "--sync-binlog=1") as database:
        flags = ["--shards", 1, "--store", database.url("shop")]
        strict = start_server(*flags, store=None)
        database.sql(f"SET GLOBAL {setting} = 0")
        eventually(lambda: not serves(strict, "ann"))
        assert setting in strict.post("/v1/orders", order()).refused(503, "unavailable")["message"]

        done = run("serve", "--listen", "127.0.0.1:0", *flags)
        assert done.returncode == 1
        assert f"{setting} is 0" in done.stderr and "accept_loss=true" in done.stderr
        lax = start_server("--store", database.url("shop?accept_loss=true"), store=None)
        create(lax)
        database.sql(f"SET GLOBAL {setting} = 1")
        eventually(lambda: serves(strict, "ann"))
        assert strict.stop() == lax.stop() == 0


@pytest.mark.parametrize("reader", ["list", "balance", "refusal"])
def test_no_answer_shows_a_commit_that_is_not_yet_safe(start_server, run, reader):
    """Uses the wait for a replica, since InnoDB's wait for the disk is too short to observe."""
    name = "rpl_semi_sync_source" if MYSQLD else "rpl_semi_sync_master"
    options = ["--log-bin=log", "--sync-binlog=1", f"--{name}-wait-point=AFTER_COMMIT"]
    options += [f"--{name}-timeout=3000"] + ["--plugin-load=semisync_source.so"] * bool(MYSQLD)
    with Database(*options) as database, ThreadPoolExecutor() as background:
        cluster = MysqlCluster([database], start_server, run)
        writer, other = cluster.serve(), cluster.serve()
        buyer = cluster.parties(writer)[1]
        database.sql(f"SET GLOBAL {name}_enabled = 1")  # with no replica, commits wait
        written = background.submit(create, writer, buyer=buyer, ref="r")
        eventually(lambda: cluster.sql(1, "SELECT 1 FROM refs"))
        if reader == "list":
            assert total(other, buyer=buyer) == 2
        elif reader == "balance":
            assert balance(other, buyer) == -10
        else:
            other.post("/v1/orders", order(buyer=buyer, ref="r", amount="1")).expect(409)
        assert database.sql(f"SHOW STATUS LIKE '{name}_status'")[0][1] == "OFF"
        written.result()
        assert writer.stop() == other.stop() == 0


def test_connections_leave_an_old_primary(start_server, run, tmp_path):
    with Database() as old, Database() as new, Proxy(old.port) as address:
        flags = ["--store", address.in_place_of(old.url("shop")), "--shards", 1]
        server = start_server(*flags, store=None)
        old.back_up(tmp_path / "replica")
        new.restore(tmp_path / "replica")
        eventually(lambda: serves(server, "ann"))
        all_at_once(16, lambda _: [serves(server, "ann") for _ in range(20)])  # to fill its pool

        address.target = new.port
        old.sql("SET GLOBAL read_only = 1; DO SLEEP(0.1)")
        direct = start_server("--store", new.url("shop"), store=None)
        stored = create(direct)
        assert server.get(f"/v1/orders/{stored['id']}").expect() == stored
        create(server)
        assert total(direct, buyer="ann") == 2
        assert server.stop() == direct.stop() == 0
        address.target = old.port
        assert "is read-only" in run("serve", "--listen", "127.0.0.1:0", *flags).stderr


@pytest.mark.parametrize("is_running", [True, False])
def test_a_database_that_goes_back_to_a_backup(own_cluster, tmp_path, is_running):
    cluster = own_cluster
    server = cluster.serve()
    kept, lost = cluster.parties(server)[:2]
    cluster.home(1).back_up(tmp_path / "backup")
    eventually(lambda: serves(server, lost))
    lost_id = create(server, buyer=lost, seller=kept, amount="7")["id"]
    create(server, buyer=kept, seller=lost, amount="100")
    eventually(lambda: balance(server, kept) == -93 and balance(server, lost) == 93)
    cursor = server.get("/v1/changes", cursor="now").expect()["next_cursor"]
    if not is_running:
        server.stop()
    cluster.home(1).restore(tmp_path / "backup")
    if not is_running:
        server = cluster.serve()

    # Nothing has been written since.
    eventually(lambda: asks_for_repair(server, f"/v1/accounts/{kept}/balances"))
    assert asks_for_repair(server, f"/v1/orders?seller={kept}")
    server.post("/v1/orders", order(buyer=kept, require_funds=True)).refused(503, "unavailable")
    assert "verify --repair" in server.log.read_text()
    eventually(lambda: serves(server, lost))
    server.get("/v1/changes", cursor=cursor).refused(410, "cursor_expired")
    assert int(create(server, buyer=lost, seller=kept, amount="2")["id"]) > int(lost_id)
    server.get("/v1/changes", cursor=cursor).refused(410, "cursor_expired")
    server.post("/internal/settle").expect()
    server.restart()
    assert asks_for_repair(server, f"/v1/accounts/{kept}/balances")
    assert "needs_repair" in str(cluster.verify("--incremental", status=3)["examples"])

    report = cluster.verify("--repair", status=3)
    assert report["repaired"] == report["differences"] >= 4
    eventually(lambda: not asks_for_repair(server, f"/v1/accounts/{kept}/balances"))
    assert (balance(server, kept), balance(server, lost)) == (-98, 98)
    assert cluster.verify()["examples"] == []
    assert server.stop() == 0


def test_a_copy_from_before_a_move_is_never_used(own_cluster, tmp_path):
    cluster = own_cluster
    server = cluster.serve()
    party = cluster.parties(server)[1]
    old, new = cluster.home(1), cluster.home(0)
    old.back_up(tmp_path / "backup")
    assert cluster.run("shards", "move", 1, "--to", new.address(cluster.name)).returncode == 0
    stored = eventually(lambda: server.post("/v1/orders", order(buyer=party)).json.get("id"))
    old.restore(tmp_path / "backup")
    with new.down():
        deadline = time.monotonic() + 7  # servers look elsewhere every 5 seconds
        while time.monotonic() < deadline:
            server.get(f"/v1/orders/{stored}").refused(503, "unavailable")
            time.sleep(0.1)
    eventually(lambda: server.get(f"/v1/orders/{stored}").status == 200)
    assert server.stop() == 0


def test_a_store_that_goes_back_whole_needs_no_repair(start_server, run, tmp_path):
    with Database() as database:
        cluster = MysqlCluster([database], start_server, run)
        server = cluster.serve()
        buyer, seller = cluster.parties(server)[:2]
        database.back_up(tmp_path / "backup")
        eventually(lambda: serves(server, buyer))
        create(server, buyer=buyer, seller=seller)
        eventually(lambda: balance(server, seller) == 10)
        database.restore(tmp_path / "backup")
        eventually(lambda: serves(server, buyer))
        create(server, buyer=buyer, seller=seller, amount="3")
        eventually(lambda: balance(server, seller) == 3)
        assert cluster.verify()["examples"] == []
        assert server.stop() == 0
