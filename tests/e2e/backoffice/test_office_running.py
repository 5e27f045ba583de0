"""The back office inside serve, turned off, and in a process of its own."""

import os
import shutil
from pathlib import Path

from imports import eventually
from office import report, search
from shop import Shop, at, refs


def test_it_survives_a_kill_and_rebuilds_a_deleted_folder(server, run):
    def count():
        return sum(row["count"] for row in report(server, group_by="month"))

    assert run("generate", "--count", 20_000, "--server", server.url).returncode == 0
    server.kill()
    server.start()
    assert count() == 20_000
    server.stop()
    shutil.rmtree(server.data / "backoffice")
    server.start()
    assert count() == 20_000
    assert server.get("/internal/backoffice").expect()["orders"] == 20_000


def test_it_runs_at_low_priority(server):
    search(server)
    threads = [int(task.name) for task in Path(f"/proc/{server.process.pid}/task").iterdir()]
    policies = [os.sched_getscheduler(thread) for thread in threads]
    assert 1 <= policies.count(os.SCHED_IDLE) <= 4
    assert policies.count(os.SCHED_BATCH) == 1


def test_it_can_be_turned_off(start_server, tmp_path):
    (tmp_path / "off.toml").write_text("no-backoffice = true")
    for server in (
        start_server("--no-backoffice"),
        start_server("--config", "off.toml"),
        start_server(env={"ORDERBASE_NO_BACKOFFICE": "1"}),
    ):
        for path in "search", "reports", "export":
            server.get(f"/v1/{path}").refused(400, "unsupported")
        assert not (server.data / "backoffice").exists()


def test_a_window_refuses_older_times_and_the_command_still_exports_them(start_server, run):
    server = start_server("--backoffice-window", "7d")
    Shop(server).load([{"ref": "old", "created_at": at(0)}, {"ref": "new"}])
    start = server.get("/internal/backoffice").expect()["retained_from"]
    assert refs(search(server, from_=start)["data"]) == ["new"]
    for path in "search", "reports", "export":
        assert (
            start in server.get(f"/v1/{path}").refused(400, "invalid_parameter", "from")["message"]
        )
    assert len(run("export", "--server", server.url).stdout.splitlines()) == 2


def test_a_lone_one_follows_forwards_and_outlasts_its_server(start_server):
    server = start_server("--no-backoffice")
    shop = Shop(server)
    order = shop.create(ref="first", detail={"note": "蓝牙"})
    office = start_server("--server", server.url, command="backoffice")
    assert search(office, q="牙")["data"] == [order]
    assert b"<html" in office.get("/").body

    paid = office.patch(f"/v1/orders/{order['id']}", {"status": "paid"}).expect()
    assert paid == shop.get(order)
    office.patch(f"/v1/orders/{order['id']}", {"if_version": 1}).refused(409, "version_conflict")
    assert search(office, status="paid")["data"] == [paid]
    assert b'"fingerprint"' in office.get("/v1/export").body

    address = f"{server.host}:{server.port}"
    server.stop()
    stale = office.get("/v1/search").expect()
    assert (stale["data"], stale["caught_up"]) == ([paid], False)
    office.get(f"/v1/orders/{order['id']}").refused(503, "unavailable")
    assert address in eventually(lambda: office.get("/internal/backoffice").expect()["problem"])
    eventually(lambda: office.get("/v1/search").expect()["lag_seconds"] > 0)
    assert address in office.get("/v1/export").refused(503, "unavailable")["message"]

    Shop(start_server("--no-backoffice", listen=address)).create(ref="other store")
    eventually(lambda: refs(office.get("/v1/search").json.get("data", [])) == ["other store"])


def test_the_console_is_served_with_a_policy_and_revalidated(shared_server):
    page = shared_server.get("/")
    assert page.headers["Content-Type"] == "text/html; charset=utf-8"
    assert "default-src 'self'" in page.headers["Content-Security-Policy"]
    again = shared_server.request("GET", "/", headers={"If-None-Match": page.headers["ETag"]})
    assert (again.status, again.body) == (304, b"")
    assert b"Chart.js" in shared_server.get("/console/chart.js").body
    shared_server.get("/console/..%2F..%2Fdev").refused(404, "not_found")


def test_the_last_verify_is_remembered(server, run):
    Shop(server).create()
    assert server.get("/internal/system").expect()["last_verify"] is None
    assert run("verify", "--server", server.url).returncode == 0
    last = server.restart().get("/internal/system").expect()["last_verify"]
    assert (last["orders"], last["differences"]) == (1, 0)


def test_a_live_shop_fills_orders_counters_and_a_board(server, run):
    for options in ["--days", 3], ["--seed", 2, "--rate", 100]:
        assert run("generate", "--count", 40, *options, "--server", server.url).returncode == 0
    assert 3 <= len({row["period"] for row in report(server, group_by="day")}) <= 4
    assert server.get("/v1/counters/checkouts").expect()["total"] == 40
    assert server.get("/v1/boards/products", by="sold").expect()["data"]
