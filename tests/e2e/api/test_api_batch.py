"""Batches, and mirroring another system."""

import itertools
import json

import pytest
from shop import MIB, at, ids


def results_of(reply):
    return [
        result.get("error", {}).get("code", result["result"])
        for result in reply.expect()["results"]
    ]


def test_results_come_in_request_order(shop):
    stored = shop.create(ref="old")
    reply = shop.batch(
        [
            shop.order(amount="bad"),
            shop.order(ref="new"),
            shop.order(ref="old"),
            "not an order",
            shop.order(ref="old", amount="1"),
            shop.order(ref="new"),
            shop.order(status="paid", require_funds=True),
            shop.order(colour="red"),
        ]
    )
    assert results_of(reply) == [
        "invalid_parameter",
        "created",
        "exists",
        "invalid_parameter",
        "ref_conflict",
        "exists",
        "insufficient_funds",
        "invalid_parameter",
    ]
    results = reply.json["results"]
    assert results[0]["result"] == "rejected"
    assert results[0]["error"]["param"] == "amount"
    assert results[2] == {"result": "exists", "id": stored["id"]}
    assert results[4]["error"]["id"] == stored["id"]
    assert results[5]["id"] == results[1]["id"]
    assert ids(shop.orders()) == [results[1]["id"], stored["id"]]


@pytest.mark.parametrize("atomic", [False, True])
def test_empty_batch(shop, atomic):
    assert shop.batch([], atomic=atomic).expect() == {"results": []}


def test_batch_of_nothing_but_malformed_orders(shop):
    assert results_of(shop.batch([{}, 7])) == ["invalid_parameter"] * 2


def test_order_past_a_limit_does_not_stop_the_others(shop):
    deep = json.loads('{"a":' * 32 + "1" + "}" * 32)
    orders = [
        shop.order(detail={"x": "x" * MIB}),
        shop.order(detail=deep),
        shop.order(items=[{}] * 10_001),
        shop.order(detail=deep["a"]),
    ]
    assert results_of(shop.batch(orders)) == ["too_large", "invalid_json", "too_large", "created"]


@pytest.mark.parametrize(
    ("body", "param"),
    [
        ({}, "orders"),
        ({"orders": {}}, "orders"),
        ({"orders": [], "atomic": "yes"}, "atomic"),
        ({"orders": [], "on_conflict": "ignore"}, "on_conflict"),
        ({"orders": [], "colour": "red"}, "colour"),
    ],
)
def test_bad_envelope(shop, body, param):
    shop.server.post("/v1/orders/batch", body).refused(400, "invalid_parameter", param)


@pytest.mark.parametrize("padding", [0, 2 * MIB])
def test_batch_that_is_cut_short_writes_nothing(shop, padding):
    body = " " * padding + json.dumps({"orders": [shop.order(), shop.order()]})[:-10]
    shop.server.post("/v1/orders/batch", body).refused(400, "invalid_json")
    assert shop.orders() == []


def test_orders_limit(shop):
    order = shop.order(detail={"note": "takes the batch past a mebibyte" * 2})
    shop.batch([order] * 10_001).refused(413, "too_large", "orders")
    assert results_of(shop.batch([order] * 10_000)) == ["created"] * 10_000
    assert shop.page(total="true").expect()["total"] == 10_000


def test_atomic_batch_sees_its_own_orders(shop):
    deposit = shop.order(amount="-10", status="paid")
    payment = shop.order(status="paid", require_funds=True)
    assert results_of(shop.batch([deposit, payment], atomic=True)) == ["created", "created"]
    assert shop.balances() == {"GBP": "0"}


@pytest.mark.parametrize(
    ("bad", "status", "code", "param"),
    [
        ({"amount": "bad"}, 400, "invalid_parameter", "orders[1].amount"),
        ({"status": "lost"}, 400, "invalid_parameter", "orders[1].status"),
        ({"ref": "old", "amount": "1"}, 409, "ref_conflict", "orders[1].ref"),
        ({"status": "paid", "require_funds": True}, 409, "insufficient_funds", "orders[1].amount"),
    ],
)
def test_atomic_batch_fails_whole_with_its_first_error(shop, bad, status, code, param):
    stored = shop.create(ref="old")
    orders = [shop.order(ref="new", status="paid"), shop.order(**bad), shop.order(**bad)]
    assert shop.batch(orders, atomic=True).refused(status, code, param)["index"] == 1
    assert shop.orders() == [stored]
    assert shop.balances() == {}
    shop.create(ref="new", amount="99")


def mirror(shop, *states):
    orders = [shop.order(**({"ref": "r", "created_at": at(0)} | state)) for state in states]
    return results_of(shop.batch(orders, on_conflict="update"))


@pytest.mark.parametrize("missing", ["ref", "updated_at"])
def test_mirroring_needs_ref_and_updated_at(shop, missing):
    order = shop.order(ref="r", updated_at=at(0)) | {missing: None}
    reply = shop.server.post("/v1/orders", order, on_conflict="update")
    reply.refused(400, "invalid_parameter", missing)


def test_on_conflict_as_a_parameter(shop):
    def send(status, seconds):
        order = shop.order(ref="r", status=status, created_at=at(0), updated_at=at(seconds))
        return shop.server.post("/v1/orders", order, on_conflict="update")

    assert send("pending", 0).expect(201)["version"] == 1
    assert send("paid", 5).expect(200)["version"] == 2
    assert send("pending", 0).expect(200)["status"] == "paid"
    body = {"orders": [shop.order(ref="r", status="shipped", updated_at=at(9))]}
    assert results_of(shop.server.post("/v1/orders/batch", body)) == ["ref_conflict"]
    assert results_of(shop.server.post("/v1/orders/batch", body, on_conflict="update")) == [
        "updated"
    ]
    for path in ["/v1/orders", "/v1/orders/batch"]:
        reply = shop.server.post(path, body, on_conflict="merge")
        reply.refused(400, "invalid_parameter", "on_conflict")


def test_equal_time_applies_only_a_status_further_on(shop):
    paid, shipped = ({"status": status, "updated_at": at(5)} for status in ["paid", "shipped"])
    assert mirror(shop, paid, paid, shipped, paid) == ["created", "exists", "updated", "exists"]


def test_mirror_leaves_omitted_fields_as_they_are(shop):
    kept = {"status": "paid", "type": "gift", "items": [{"sku": "a"}]}
    mirror(shop, kept | {"updated_at": at(1), "detail": {"a": 1}})
    assert mirror(shop, {"updated_at": at(2), "detail": {"b": 2}}) == ["updated"]
    [order] = shop.orders()
    assert {field: order[field] for field in kept} == kept
    assert order["detail"] == {"b": 2}


def test_rise_in_refunded_is_a_refund(shop):
    states = [{"status": "paid", "refunded": n, "updated_at": at(int(n))} for n in "037"]
    assert mirror(shop, *states, *states) == ["created", "updated", "updated"] + ["exists"] * 3
    [order] = shop.orders()
    assert [(refund["amount"], refund["at"]) for refund in order["refunds"]] == [
        ("3", at(3)),
        ("4", at(7)),
    ]
    assert shop.balances() == {"GBP": "-3"}


def test_replays_and_late_arrivals_never_take_an_order_backwards(shop):
    states = [
        {"status": "pending", "updated_at": at(0)},
        {"status": "paid", "updated_at": at(10)},
        {"status": "shipped", "updated_at": at(10)},
        {"status": "delivered", "refunded": "4", "updated_at": at(20)},
    ]
    for number, arrival in enumerate(itertools.permutations(states)):
        sent = [state | {"ref": str(number)} for state in arrival]
        assert set(mirror(shop, *sent)) <= {"created", "updated", "exists"}
        assert mirror(shop, *sent) == ["exists"] * 4
    ends = [(order["status"], order["settled"], order["updated_at"]) for order in shop.orders()]
    assert ends == [("delivered", "6", at(20))] * 24
    assert shop.balances(shop.seller) == {"GBP": "144"}
