"""--memory bounds the process under the requests that cost the most."""

import json
import random
import signal
import socket
from http.client import HTTPConnection

import pytest
from shop import Shop, all_at_once, at
from support import freeze, receive

MEMORY_MIB = 128
LARGE_TEXT = random.Random(1).randbytes(500_000).hex()


@pytest.fixture
def small_shop(store, start_server):
    server = start_server("--memory", f"{MEMORY_MIB}MiB", store=store)
    yield Shop(server)
    assert server.peak_memory_mib() < MEMORY_MIB


def test_the_largest_batches_at_once(small_shop):
    body = json.dumps({"orders": [small_shop.order(detail={"text": LARGE_TEXT})] * 9}).encode()
    replies = all_at_once(6, lambda _: small_shop.server.post("/v1/orders/batch", body))
    assert {200} <= {reply.status for reply in replies} <= {200, 503}


def test_a_small_batch_about_many_large_orders(small_shop):
    def versions(refs, **fields):
        return [small_shop.order(ref=str(ref), **fields) for ref in refs]

    for first in range(0, 150, 5):
        refs = range(first, first + 5)
        small_shop.load(versions(refs, detail={"text": LARGE_TEXT}, updated_at=at(0)))
    updates = versions(range(150), status="paid", updated_at=at(1))
    results = small_shop.batch(updates, on_conflict="update").expect()["results"]
    assert results[0]["result"] == "updated"
    assert results[-1]["error"]["code"] == "too_large"


def test_erasing_a_party_with_many_large_orders(small_shop):
    for _ in range(8):
        small_shop.load([{"detail": {"text": LARGE_TEXT}}] * 5)
    assert small_shop.server.post(small_shop.account("erase")).expect() == {"erased": 40}
    assert [order["detail"] for order in small_shop.orders()] == [{}] * 40


def test_small_requests_for_large_replies_that_are_read_late(small_shop):
    order = small_shop.create(detail={"text": LARGE_TEXT})
    server = small_shop.server
    connections = [HTTPConnection(server.host, server.port, timeout=60) for _ in range(300)]
    for connection in connections:
        connection.request("PATCH", f"/v1/orders/{order['id']}", '{"status": "paid"}')
    statuses = {connection.getresponse().status for connection in connections}
    for connection in connections:
        connection.close()
    assert {200} <= statuses <= {200, 503}


def test_large_pages_are_built_only_for_clients_that_wait(small_shop):
    server = small_shop.server
    for _ in range(9):
        small_shop.create(detail={"text": LARGE_TEXT})
    targets = f"/v1/orders?buyer={small_shop.buyer}", "/v1/changes?limit=20"

    def ask(target):
        connection = server.connect()
        connection.sendall(f"GET {target} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
        return connection

    freeze(server.process)
    for target in targets * 50:
        ask(target).close()
    server.process.send_signal(signal.SIGCONT)
    # The second list goes to the threads for large replies.
    for target in *targets, targets[0]:
        with ask(target) as connection:
            connection.shutdown(socket.SHUT_WR)
            assert len(receive(connection).expect()["data"]) == 8
    counts = [
        line.rpartition(" ")[2]
        for line in server.get("/metrics").body.decode().splitlines()
        if line.startswith("orderbase_requests_total")
        and 'method="GET"' in line
        and ('route="/v1/orders"' in line or 'route="/v1/changes"' in line)
    ]
    assert sorted(counts) == ["1", "2"]
