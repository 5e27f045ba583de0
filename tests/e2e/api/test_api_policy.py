"""Rules and closed books."""

import pytest
from shop import Shop, at
from support import segment


def put_rule(server, name, **fields):
    return server.request("PUT", f"/v1/rules/{segment(name)}", fields)


def put_books(server, body, **query):
    return server.request("PUT", "/v1/books", body, **query)


def test_rules_are_stored_listed_and_deleted(server):
    assert server.get("/v1/rules").expect() == {"data": [], "next_cursor": None}
    rules = [
        {"name": "a/b", "party": "ann", "min_balance": None},
        {"name": "cents", "prefix": "", "symbol": "EUR", "decimals": 2},
        {"name": "钱包", "prefix": "wallet:", "min_balance": "-5.00"},
    ]
    put_rule(server, "cents", party="replaced", min_balance="1").expect()
    assert [put_rule(server, **rule).expect() for rule in rules[::-1]] == rules[::-1]
    cursor = server.get("/v1/rules", limit=1).expect()["next_cursor"]

    server.restart()
    assert server.walk("/v1/rules", limit=1) == server.walk("/v1/rules", limit=3) == rules
    assert server.get("/v1/rules/a%2Fb").expect() == rules[0]
    assert server.request("DELETE", "/v1/rules/a%2Fb").status == 204
    for method in "GET", "DELETE":
        server.request(method, "/v1/rules/a%2Fb").refused(404, "not_found")
    assert server.walk("/v1/rules", cursor=cursor) == rules[1:]
    server.get("/v1/accounts", cursor=cursor).refused(400, "invalid_parameter", "cursor")


def test_a_rule_binds_every_write_and_override_passes_only_its_floor(server):
    shop = Shop(server)
    pending = shop.create(amount="6")
    put_rule(server, "credit", party=shop.buyer, min_balance="-5", decimals=1).expect()
    for reply in (
        shop.post(amount="6", status="paid"),
        shop.post(amount="6", hold=True),
        shop.patch(pending, status="paid"),
        shop.batch([shop.order(amount="6", status="paid")], atomic=True),
    ):
        error = reply.refused(409, "insufficient_funds")
        assert (error["party"], error["symbol"], error["available"]) == (shop.buyer, "GBP", "0")
    shop.post(amount="0.25", override=True).refused(409, "too_many_decimals", "amount")
    shop.create(amount="4.500", status="paid")

    forced = {"status": "paid", "override": True}
    shop.patch(pending, require_funds=True, **forced).refused(409, "insufficient_funds")
    assert shop.patch(pending, **forced).expect()["history"][1]["override"] is True
    assert server.request("DELETE", "/v1/rules/credit").status == 204
    shop.create(amount="0.25", status="paid")


def test_closed_books_refuse_postings_until_they_are_reopened(server):
    shop = Shop(server)
    assert server.get("/v1/books").expect() == {"closed_before": None}
    old = {"status": "paid", "created_at": at(0)}
    order = shop.create(ref="A", **old)
    closed = {"closed_before": "2024-03-31T23:00:00.000Z"}
    assert put_books(server, {"closed_before": "2024-04-01"}, tz="Europe/London").json == closed

    server.restart()
    assert server.get("/v1/books").expect() == closed
    shop.post(override=True, **old).refused(409, "period_closed", "created_at")
    shop.refund(order, ref="R", amount="1", at=at(1)).refused(409, "period_closed", "at")
    assert shop.post(ref="A", **old).expect(200) == order
    shop.refund(order, ref="R", amount="1").expect(201)

    put_books(server, {"closed_before": at(0)}).refused(400, "invalid_parameter", "closed_before")
    opened = put_books(server, {"closed_before": None, "reopen": True})
    assert opened.expect() == {"closed_before": None}
    shop.create(**old)


@pytest.mark.parametrize(
    ("path", "body", "param"),
    [
        ("rules/r", {"min_balance": "0"}, "party"),
        ("rules/r", {"party": "a", "prefix": "b", "min_balance": "0"}, "prefix"),
        ("rules/r", {"party": "a"}, "min_balance"),
        ("rules/r", {"party": "a", "min_balance": "low"}, "min_balance"),
        ("rules/r", {"party": "a", "decimals": 19}, "decimals"),
        ("rules/r", {"party": "a", "floor": "0"}, "floor"),
        ("rules/%00", {"party": "a", "decimals": 2}, "name"),
        ("books", {}, "closed_before"),
        ("books", {"closed_before": "March"}, "closed_before"),
        ("books", {"closed_before": "2999-01-01"}, "closed_before"),
        ("books?tz=Nowhere", {"closed_before": "2020-01-01"}, "tz"),
    ],
)
def test_a_bad_change_is_named_and_stores_nothing(shared_server, path, body, param):
    shared_server.request("PUT", f"/v1/{path}", body).refused(400, "invalid_parameter", param)
    assert shared_server.get("/v1/rules/r").status == 404
    assert shared_server.get("/v1/books").expect() == {"closed_before": None}
