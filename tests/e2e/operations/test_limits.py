"""Each limit of the API, at its edge and far past it, on a server with a cap on its memory."""

import json
import resource

import pytest
from imports import eventually
from shop import MIB, Shop, all_at_once
from support import receive, segment

MEMORY_MIB = 512  # the least that takes a body of 64 MiB


@pytest.fixture(scope="module")
def capped(shared_starter):
    server = shared_starter("--memory", f"{MEMORY_MIB}MiB")
    resource.prlimit(server.process.pid, resource.RLIMIT_CPU, (300, 300))
    return server


@pytest.fixture
def shop(capped):
    yield Shop(capped)
    assert capped.peak_memory_mib() < MEMORY_MIB


def with_raw(shop, **members):
    """The body of a create with these members, which are given as JSON."""
    raw = "".join(f',"{name}":{text}' for name, text in members.items())
    return (
        json.dumps({key: value for key, value in shop.order().items() if key not in members})[:-1]
        + raw
        + "}"
    )


def listing(text, count):
    return "[" + ",".join([text] * count) + "]"


def create(shop, **members):
    return shop.server.post("/v1/orders", with_raw(shop, **members))


def batch(shop, order, count):
    return shop.server.post("/v1/orders/batch", f'{{"orders":{listing(order, count)}}}')


def increments(shop, count):
    return shop.server.post("/v1/counters", '{"increments":' + listing('{"name":"n"}', count) + "}")


# What each sends for a size, the largest size that is taken, and one far past it.
LIMITS = {
    "order": (lambda shop, n: create(shop, detail=f'{{"a":"{"x" * n}"}}'), MIB - 1000, 60 * MIB),
    "items": (lambda shop, n: create(shop, items=listing("{}", n)), 10_000, 20_000_000),
    "batch": (
        lambda shop, n: batch(shop, "{}" if n > 10**6 else with_raw(shop), n),
        10_000,
        20_000_000,
    ),
    "nesting": (lambda shop, n: create(shop, detail=f'{{"a":{"[" * n}{"]" * n}}}'), 30, 30_000_000),
    "name": (lambda shop, n: create(shop, ref=f'"{"x" * n}"'), 255, 60 * MIB),
    "digits": (lambda shop, n: create(shop, amount="9" * n), 38, 60 * MIB),
    "decimals": (lambda shop, n: create(shop, amount="0." + "1" * n), 18, 60 * MIB),
    "exponent": (lambda shop, n: create(shop, amount=f"1e{n}"), 37, 10**9),
    "page": (lambda shop, n: shop.page(limit=n), 1000, 10**30),
    "path": (
        lambda shop, n: shop.server.get(f"/v1/accounts/{segment('x' * n)}/balances"),
        255,
        MIB,
    ),
    "increments": (increments, 10_000, 4_000_000),
}


@pytest.mark.parametrize("name", LIMITS)
def test_it_takes_the_limit_and_refuses_more(shop, name):
    send, largest, far = LIMITS[name]
    assert send(shop, largest).status in (200, 201)
    for size in largest + (2000 if name == "order" else 1), far:
        reply = send(shop, size)
        assert reply.status in (400, 413), reply.body[:200]
        assert len(reply.body) < 1000


def test_a_body_of_the_greatest_size_and_one_without_end(shop):
    order = with_raw(shop, detail=f'{{"a":"{"x" * 1_000_000}"}}')
    body = f'{{"orders":{listing(order, 67)}}}'.ljust(64 * MIB)
    assert len(shop.server.post("/v1/orders/batch", body).expect()["results"]) == 67
    page = shop.page(limit=1000)
    assert len(page.body) < 9 * MIB
    assert page.json["next_cursor"]
    with shop.server.connect() as connection:
        connection.sendall(b"POST /v1/orders HTTP/1.1\r\nContent-Length: 1000000000000\r\n\r\n")
        receive(connection).refused(413, "too_large")


def test_more_batches_than_it_can_hold_are_refused_or_written_whole(start_server):
    shop = Shop(start_server("--memory", "128MiB"))
    body = json.dumps({"orders": [shop.order(detail={"a": "x" * 500})] * 500}).encode()
    replies = all_at_once(300, lambda _: shop.server.post("/v1/orders/batch", body))
    refused = [reply for reply in replies if reply.status != 200]
    assert all(
        reply.refused(503, "overloaded") and reply.headers["Retry-After"] for reply in refused
    )
    assert shop.page(total="true").expect()["total"] == 500 * (len(replies) - len(refused)) > 0
    assert shop.server.peak_memory_mib() < 128


def test_more_connections_than_it_serves_are_told_so(start_server):
    resource.setrlimit(
        resource.RLIMIT_NOFILE, (4096, resource.getrlimit(resource.RLIMIT_NOFILE)[1])
    )
    server = start_server("--memory", "128MiB")
    crowd = [server.connect() for _ in range(1024)]
    for connection in crowd:
        connection.sendall(b"GET /healthz HTTP/1.1\r\nPadding: " + b"x" * 30_000)
    server.get("/healthz").expect()
    refused = server.get("/v1/whoami")
    assert "connections" in refused.refused(503, "overloaded")["message"]
    assert refused.headers["Retry-After"]
    for connection in crowd:
        connection.sendall(b"\r\n\r\n")
        receive(connection).expect()
        connection.close()
    eventually(lambda: server.get("/v1/whoami").status == 200)
    assert server.peak_memory_mib() < 128


def test_several_bodies_of_unstated_size_arrive_side_by_side(shop):
    body = f'{{"orders":{listing(with_raw(shop), 3000)}}}'.encode()
    connections = [shop.server.connect() for _ in range(4)]
    for connection in connections:
        connection.sendall(b"POST /v1/orders/batch HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n")
        connection.sendall(b"%x\r\n%s\r\n" % (len(body), body))
    for connection in reversed(connections):
        with connection:
            connection.sendall(b"0\r\n\r\n")
            receive(connection).expect()
