"""--memory bounds the process under the requests that cost the most."""

import json
import random
from http.client import HTTPConnection

import pytest
from shop import Shop, all_at_once, at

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
