"""Restarts, maintenance, readiness, and who may call."""

import itertools
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException, HTTPResponse

import pytest
from shop import Shop, at, ids
from support import PATIENCE


@pytest.mark.parametrize("path", ["/healthz", "/readyz"])
def test_probes(shop, path):
    assert shop.server.get(path).expect() == {"status": "ok"}


def is_listening(server):
    try:
        server.connect().close()
    except ConnectionError:
        return False
    return True


def test_stopping_server_is_not_ready_but_finishes_requests_in_flight(server):
    with server.connect() as connection:
        connection.sendall(b"GET /healthz HTTP/1.1\r\n\r\nGET /readyz HTTP/1.1\r\n")
        with HTTPResponse(connection) as first:
            first.begin()
            first.read()
        server.process.terminate()
        deadline = time.monotonic() + PATIENCE
        while is_listening(server):
            assert time.monotonic() < deadline
            time.sleep(0.005)
        connection.sendall(b"\r\n")
        with HTTPResponse(connection) as reply:
            reply.begin()
            assert (reply.status, reply.headers["Retry-After"]) == (503, "1")
            assert b'"code":"unavailable"' in reply.read()
    assert server.process.wait(PATIENCE) == 0


@pytest.mark.parametrize("end", ["stop", "kill"])
def test_cursors_and_refs_survive_a_restart(server, end):
    shop = Shop(server)
    orders = [{"ref": str(n), "status": "paid", "created_at": at(n)} for n in range(5)]
    made = shop.load(orders)
    shop.patch({"id": made[0]}, status="shipped").expect()
    of_list = shop.page(limit=2).expect()["next_cursor"]
    of_entries = server.get(shop.account("entries"), limit=2).expect()["next_cursor"]
    of_feed = server.get("/v1/changes", cursor="now").expect()["next_cursor"]

    getattr(server, end)()
    server.start()

    assert ids(shop.orders(cursor=of_list)) == made[2::-1]
    assert [entry["order_id"] for entry in shop.entries(cursor=of_entries)] == made[2::-1]
    assert shop.post(**orders[0]).expect(200)["status"] == "shipped"
    new = shop.create()
    assert new["id"] not in made
    assert server.get("/v1/changes", cursor=of_feed).expect()["data"] == [new]


@pytest.mark.parametrize("end", ["stop", "kill"])
def test_acknowledged_writes_survive_an_end_under_load(server, end):
    awaits_relay, server.awaits_relay = server.awaits_relay, False
    shop = Shop(server)
    acknowledged = []
    busy = threading.Event()

    def write(writer):
        for number in itertools.count():
            try:
                acknowledged.append(shop.create(ref=f"{writer}-{number}", status="paid"))
            except (OSError, HTTPException):
                return
            if len(acknowledged) >= 300:
                busy.set()

    with ThreadPoolExecutor(8) as pool:
        writers = pool.map(write, range(8))
        busy.wait(PATIENCE)
        getattr(server.process, {"stop": "terminate", "kill": "kill"}[end])()
        list(writers)
    server.process.wait(PATIENCE)
    server.kill()
    server.start().awaits_relay = awaits_relay

    stored = {order["id"]: order for order in shop.orders(limit=1000)}
    assert len(acknowledged) >= 300
    assert [stored.get(order["id"]) for order in acknowledged] == acknowledged
    # A clean stop answers every write that it makes. A kill may lose one reply for each writer.
    assert len(stored) - len(acknowledged) <= (0 if end == "stop" else 8)
    assert shop.balances(shop.seller) == {"GBP": str(10 * len(stored))}
    assert server.post("/internal/verify").expect()["differences"] == 0


def test_verify_and_rebuild(server):
    shop = Shop(server)
    shop.load([{"ref": str(n), "status": "paid"} for n in range(30)])
    before = (shop.orders(), shop.entries())
    assert server.post("/internal/rebuild").expect() == {"orders": 30}
    server.post("/internal/rebuild", party=shop.buyer).expect()
    server.post("/internal/rebuild", party="").refused(400, "invalid_parameter", "party")
    assert server.post("/internal/verify").expect() == {
        "orders": 30,
        "differences": 0,
        "repaired": 0,
        "examples": [],
        "totals": [{"symbol": "GBP", "orders": 30, "amount": "300", "settled": "300"}],
    }
    assert (shop.orders(), shop.entries()) == before


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "shop.example"},
        {"Host": "localhost.shop.example:{port}"},
        {"Host": "127.0.0.1@shop.example"},
        {"Origin": "https://shop.example"},
        {"Origin": "http://shop.example:{port}"},
        {"Origin": "http://localhost:1"},
        {"Origin": "null"},
    ],
)
def test_another_site_is_forbidden(shop, headers):
    headers = {name: value.format(port=shop.server.port) for name, value in headers.items()}
    shop.server.request("POST", "/v1/orders", shop.order(), headers).refused(403, "forbidden")
    shop.server.request("GET", "/v1/changes", None, headers).refused(403, "forbidden")
    assert shop.orders() == []


@pytest.mark.parametrize("host", ["localhost:7400", "127.0.0.1:8080", "[::1]:7400", "localhost"])
def test_own_site_is_served_under_any_of_its_names(shop, host):
    headers = {"Host": host, "Origin": f"http://{host}"}
    shop.server.request("POST", "/v1/orders", shop.order(), headers).expect(201)


def test_listens_only_on_loopback(run):
    # An address kept for documentation, which no machine has.
    result = run("serve", "--data", "data", "--listen", "192.0.2.1:0")
    assert result.returncode != 0
    assert "loopback" in result.stderr
    assert result.stdout == ""
