"""The change feed."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from http.client import HTTPResponse

import pytest
from shop import KIB, MIB, Shop, ids


def changes(server, **query):
    return server.get("/v1/changes", **query).expect()


def follow(server, **query):
    """The orders up to the present, and the cursor that comes after them."""
    orders = []
    while True:
        page = changes(server, **query)
        orders += page["data"]
        query["cursor"] = page["next_cursor"]
        if page["caught_up"]:
            return orders, page["next_cursor"]


def latest(orders):
    return {order["id"]: order for order in sorted(orders, key=lambda order: order["version"])}


def present(server):
    return changes(server, cursor="now")["next_cursor"]


def begin_poll(server, cursor):
    """A connection with a long poll, sent behind a request whose reply shows that it was read."""
    connection = server.connect()
    poll = f"GET /v1/changes?cursor={cursor}&wait=60 HTTP/1.1\r\n\r\n"
    connection.sendall(f"HEAD /healthz HTTP/1.1\r\n\r\n{poll}".encode())
    head = b""
    while not head.endswith(b"\r\n\r\n"):
        head += connection.recv(1) or pytest.fail("the server hung up")
    connection.settimeout(30)  # shorter than the wait, so that only an event can end it
    return connection


def end_poll(connection):
    with connection, HTTPResponse(connection) as reply:
        reply.begin()
        assert reply.status == 200
        return json.load(reply)


def test_empty_store(server):
    page = changes(server)
    assert (page["data"], page["caught_up"]) == ([], True)
    order = Shop(server).create()
    assert changes(server, cursor=page["next_cursor"])["data"] == [order]


def test_starts_with_every_stored_order_and_goes_on_with_changes(server):
    shop = Shop(server)
    made = shop.load([{}] * 50)
    first = changes(server)
    assert (len(first["data"]), first["caught_up"]) == (20, False)
    assert changes(server, cursor="") == first
    orders, cursor = follow(server, limit=7)
    assert set(ids(orders)) == set(made)

    shop.patch(orders[0], status="paid").expect()
    refunded = shop.refund(orders[0], ref="r", amount="1").expect(201)
    assert latest(follow(server, cursor=cursor)[0]) == latest([refunded])
    assert latest(follow(server, limit=1000)[0]) == latest(shop.orders())


def test_now_starts_at_the_present_and_refusals_and_repeats_are_no_changes(shop):
    old = shop.create(ref="old")
    cursor = present(shop.server)
    shop.post(ref="old").expect(200)
    shop.patch(old, status="refunded").expect(409)
    new = shop.create()
    assert follow(shop.server, cursor=cursor)[0] == [new]


def test_reader_that_follows_racing_writers_misses_nothing(shop):
    cursor = present(shop.server)

    def write(_):
        return [shop.patch(shop.create(), status="paid").expect() for _ in range(25)]

    seen = []
    with ThreadPoolExecutor(4) as pool:
        written = pool.map(write, range(4))
        while sum(order["version"] == 2 for order in latest(seen).values()) < 100:
            page = changes(shop.server, cursor=cursor, wait=30)
            assert page["data"]
            seen += page["data"]
            cursor = page["next_cursor"]
    assert latest(seen) == latest(order for orders in written for order in orders)


def test_page_ends_early_at_8_mib(shop):
    cursor = present(shop.server)
    made = shop.load([{"detail": {"x": "x" * 900 * KIB}}] * 10)
    reply = shop.server.get("/v1/changes", cursor=cursor)
    assert 7 * MIB < len(reply.body) <= 8 * MIB
    assert (
        ids(reply.json["data"] + follow(shop.server, cursor=reply.json["next_cursor"])[0]) == made
    )


def test_long_poll_returns_what_is_there_already(shop):
    cursor = present(shop.server)
    order = shop.create()
    assert end_poll(begin_poll(shop.server, cursor))["data"] == [order]


def test_long_poll_ends_with_an_empty_page(shop):
    page = changes(shop.server, cursor="now", wait=1)
    assert (page["data"], page["caught_up"]) == ([], True)
    order = shop.create()
    assert changes(shop.server, cursor=page["next_cursor"], wait=0)["data"] == [order]


def test_many_long_polls_hold_no_threads_and_all_wake(shop):
    cursor = present(shop.server)
    with ExitStack() as stack:
        polls = [stack.enter_context(begin_poll(shop.server, cursor)) for _ in range(200)]
        for abandoned in polls[::2]:
            abandoned.close()
        order = shop.create()
        assert [end_poll(poll)["data"] for poll in polls[1::2]] == [[order]] * 100


def test_long_poll_ends_when_its_client_stops_sending(shop):
    poll = begin_poll(shop.server, "now")
    poll.shutdown(socket.SHUT_WR)
    assert end_poll(poll)["data"] == []


def test_stop_ends_a_long_poll_with_a_cursor_that_survives_it(server):
    Shop(server).create()
    poll = begin_poll(server, "now")
    assert server.stop() == 0
    page = end_poll(poll)
    assert page["data"] == []
    order = Shop(server.start()).create()
    assert changes(server, cursor=page["next_cursor"])["data"] == [order]


def test_cursor_of_another_store_has_expired(shop, server):
    server.get("/v1/changes", cursor=present(shop.server), wait=60).refused(410, "cursor_expired")


@pytest.mark.parametrize(
    "query",
    [{"wait": 61}, {"wait": -1}, {"wait": "1s"}, {"limit": 0}, {"limit": 1001}, {"cursor": "soon"}],
)
def test_bad_parameter(shop, query):
    shop.server.get("/v1/changes", **query).refused(400, "invalid_parameter", *query)
