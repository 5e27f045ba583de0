"""What all routes share, and what only a plain socket can send."""

import json
from email.utils import parsedate_to_datetime

import pytest
from shop import MIB, Shop, all_at_once, at
from support import receive

ROUTES = {
    "/v1/orders": ["GET", "POST"],
    "/v1/orders/batch": ["POST"],
    "/v1/orders/counts": ["GET"],
    "/v1/orders/1": ["GET", "PATCH"],
    "/v1/orders/1/refunds": ["POST"],
    "/v1/accounts": ["GET"],
    "/v1/accounts/a/erase": ["POST"],
    "/v1/rules": ["GET"],
    "/v1/rules/a": ["GET", "PUT", "DELETE"],
    "/v1/books": ["GET", "PUT"],
    "/v1/accounts/a/balances": ["GET"],
    "/v1/accounts/a/entries": ["GET"],
    "/v1/changes": ["GET"],
    "/healthz": ["GET"],
    "/readyz": ["GET"],
    "/internal/verify": ["POST"],
    "/internal/rebuild": ["POST"],
}


def send_raw(server, request):
    with server.connect() as connection:
        connection.sendall(request if isinstance(request, bytes) else request.encode())
        return receive(connection)


def get_raw(server, target):
    return send_raw(server, f"GET {target} HTTP/1.1\r\nHost: localhost\r\n\r\n")


@pytest.mark.parametrize("path", ROUTES)
def test_unknown_parameter_is_named_on_every_route(shared_server, path):
    for method in ROUTES[path]:
        reply = shared_server.request(method, path, colour="red")
        assert "colour" in reply.refused(400, "invalid_parameter", "colour")["message"]


@pytest.mark.parametrize("path", ROUTES)
def test_other_methods_are_refused_with_the_allowed_ones(shared_server, path):
    allowed = {*ROUTES[path], *(["HEAD"] if "GET" in ROUTES[path] else [])}
    for method in {"GET", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"} - allowed:
        reply = shared_server.request(method, path)
        reply.refused(405, "method_not_allowed", None)
        assert set(reply.headers["Allow"].split(", ")) == allowed


@pytest.mark.parametrize(
    "path", ["/v1", "/v2/orders", "/v1/orders/{id}", "/v1/orders/1/x", "/v1%2Forders"]
)
def test_unknown_path(shared_server, path):
    shared_server.get(path).refused(404, "not_found", None)


@pytest.mark.parametrize(
    ("path", "param"),
    [("/v1/orders", "buyer"), ("/v1/changes", "limit"), ("/v1/accounts/a/balances", "at")],
)
def test_repeated_parameter(shared_server, path, param):
    error = shared_server.get(path, **{param: [1, 1]}).refused(400, "invalid_parameter", param)
    assert "once" in error["message"]


@pytest.mark.parametrize(
    "target",
    [
        b"/\xff\xfe",
        b"/v1/orders?\xff=1",
        b"/v1/orders?%ff%00%22=%",
        b"/v1/orders?buyer=\xc3",
        b"/v1/orders?buyer=a&from=" + "界".encode() * 100,
        b"/v1/orders?" + "界".encode() * 100,
        b"/v1/orders?buyer=100%",
        b"/v1/orders/%zz",
        b"*",
    ],
)
def test_error_is_valid_json_whatever_the_request_held(shared_server, target):
    reply = send_raw(shared_server, b"GET " + target + b" HTTP/1.1\r\n\r\n")
    assert reply.status in (400, 404)
    assert list(reply.json["error"]) == ["code", "message", "param"]


def test_query_as_people_type_it(shop):
    order = shop.create(ref="张三 [a|b]", created_at=at(0))
    base = f"/v1/orders?buyer={shop.buyer}&ref=张三+[a|b]"
    for bounds, found in [
        ("from=2024-03-01T08:00:00+08:00", [order]),
        ("from=2024-03-01T08:00:00.001+08:00", []),
        ("from=2024-03-01T08:00:00%2B08:00", [order]),
        ("to=2024-03-01&tz=Etc/GMT+5", [order]),
    ]:
        assert get_raw(shop.server, f"{base}&{bounds}").expect()["data"] == found


def test_head_is_get_without_the_body(shop):
    path = f"/v1/orders/{shop.create()['id']}"
    head = shop.server.request("HEAD", path)
    assert (head.status, int(head.headers["Content-Length"])) == (
        200,
        len(shop.server.get(path).body),
    )


def test_pipelined_read_sees_the_write_before_it(shop):
    body = json.dumps(shop.order())
    with shop.server.connect() as connection, connection.makefile("rb") as replies:
        connection.sendall(
            f"POST /v1/orders HTTP/1.1\r\nContent-Length: {len(body)}\r\n\r\n{body}"
            f"GET /v1/orders?buyer={shop.buyer}&total=true HTTP/1.0\r\n\r\n".encode()
        )
        both = replies.read()
    assert both.startswith(b"HTTP/1.1 201 ")
    assert both.endswith(b'"total":1}')


def test_chunked_body_after_100_continue(shop):
    body = json.dumps(shop.order())
    with shop.server.connect() as connection:
        connection.sendall(
            b"POST /v1/orders HTTP/1.1\r\nTransfer-Encoding: chunked\r\n"
            b"Expect: 100-continue\r\n\r\n"
        )
        assert connection.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
        for chunk in [body[:7], body[7:], ""]:
            connection.sendall(f"{len(chunk):x}\r\n{chunk}\r\n".encode())
        assert receive(connection).expect(201)["buyer"] == shop.buyer


def test_transport_refusals_are_the_apis_errors(shared_server):
    send_raw(shared_server, "hello?\r\n\r\n").refused(400, "invalid_parameter", None)
    get_raw(shared_server, "/" + "a" * 40_000).refused(413, "too_large", None)


def padded(shop, size):
    return json.dumps({"orders": [shop.order()]}).ljust(size).encode()


def test_body_limit(shop):
    shop.server.post("/v1/orders/batch", padded(shop, 64 * MIB)).expect()
    error = shop.server.post("/v1/orders/batch", padded(shop, 64 * MIB + 1)).refused(
        413, "too_large"
    )
    assert "--memory" not in error["message"]
    assert len(shop.orders()) == 1


def test_small_memory_lowers_the_body_limit_and_large_bodies_take_turns(store, start_server):
    shop = Shop(start_server("--memory", "256MiB", store=store))
    error = shop.server.post("/v1/orders/batch", padded(shop, 27 * MIB + 1)).refused(
        413, "too_large"
    )
    assert "--memory" in error["message"]

    body = padded(shop, 27 * MIB)
    replies = all_at_once(6, lambda _: shop.server.post("/v1/orders/batch", body))
    for reply in replies:
        if reply.status != 200:
            reply.refused(503, "overloaded")
            assert reply.headers["Retry-After"]
    assert len(shop.orders()) == sum(reply.status == 200 for reply in replies) > 0


def test_a_whole_url_is_a_target_and_replies_are_dated(shared_server):
    reply = shared_server.get(f"{shared_server.url}/healthz")
    assert reply.status == 200
    assert parsedate_to_datetime(reply.headers["Date"]).year >= 2024
