"""Legs, refunds by item and leg, holds, expiry, tags and mixed batches."""

import re

import pytest
from imports import eventually
from office import report, search
from shop import Shop, at, ids

FAR = "2999-01-01T00:00:00.000Z"


@pytest.fixture
def platform(shop):
    return shop.name("platform")


def balance(shop, party=None):
    [row] = shop.server.get(shop.account("balances", party)).expect()["data"]
    return row["balance"], row["held"], row["available"]


def results(reply):
    return [result["result"] for result in reply.expect()["results"]]


def test_a_leg_comes_back_complete_and_settles_with_its_order(shop, platform):
    order = shop.create(ref="A", legs=[{"name": "fee", "to": platform, "amount": "0.80"}])
    movement = {"name": "fee", "from": shop.seller, "to": platform, "symbol": "GBP"}
    movement["amount"] = "0.80"
    assert order["legs"] == [movement | {"settled": "0", "refunded": "0", "refundable": True}]
    shop.patch(order, amount="11").refused(400, "invalid_parameter")

    paid = shop.patch(order, status="paid").expect()
    assert paid["history"][1]["legs"] == [movement]
    assert (shop.balances(shop.seller), shop.balances(platform)) == (
        {"GBP": "9.20"},
        {"GBP": "0.80"},
    )
    [entry] = shop.entries(platform)
    assert (entry["ref"], entry["type"], entry["leg"]) == ("A", "order", "fee")
    assert shop.server.walk("/v1/orders", party=platform) == []
    error = shop.patch(order, legs=[]).refused(409, "invalid_transition")
    assert (error["status"], error["version"]) == ("paid", 2)


def test_pages_of_entries_can_end_between_the_legs_of_a_version(shop, platform):
    paying = [{"name": name, "to": platform, "amount": "1"} for name in "cab"]
    paid = {"name": "bonus", "from": platform, "to": shop.seller, "amount": "2"}
    shop.create(status="paid", legs=[paid, *paying])
    entries = shop.entries(shop.seller, order="asc", limit=1)
    assert [(entry["leg"], entry["balance"]) for entry in entries] == [
        ("c", "-1"),
        ("a", "-2"),
        ("b", "-3"),
        (None, "7"),
        ("bonus", "9"),
    ]
    assert shop.entries(shop.seller, limit=2) == entries[::-1]


@pytest.mark.parametrize(
    ("fields", "param"),
    [
        ({"legs": {}}, "legs"),
        ({"legs": [{"name": "a", "amount": "1"}]}, "legs[0].to"),
        ({"legs": [{"name": "a", "to": "b", "amount": "-1"}]}, "legs[0].amount"),
        ({"legs": [{"name": "a", "to": "b", "amount": "1"}] * 2}, "legs[1].name"),
        ({"tags": ["a", "a"]}, "tags[1]"),
        ({"hold": "yes"}, "hold"),
        ({"expires_at": "soon"}, "expires_at"),
        ({"override": 1}, "override"),
    ],
)
def test_a_bad_field_is_named(shop, fields, param):
    shop.post(**fields).refused(400, "invalid_parameter", param)


def test_a_refund_names_items_and_legs(shop, platform):
    fee = {"name": "fee", "to": platform, "amount": "2"}
    order = shop.create(status="paid", items=[{"sku": "MUG", "quantity": 2}], legs=[fee])
    refund = {
        "ref": "R",
        "amount": "5",
        "reason": "broken",
        "items": [{"sku": "MUG", "quantity": "1"}],
        "legs": [{"name": "fee", "amount": "1"}],
    }
    refunded = shop.refund(order, at=FAR, **refund).expect(201)
    assert refunded["refunds"] == [refund | {"at": FAR}]
    assert shop.balances(platform) == {"GBP": "1"}
    assert shop.refund(order, if_version=1, **refund).expect(200) == refunded
    shop.refund(order, **refund | {"legs": []}).refused(409, "ref_conflict")
    too_many = shop.refund(order, ref="S", amount="1", items=[{"sku": "MUG", "quantity": 2}])
    too_many.refused(409, "refund_exceeds_amount", "items[0].quantity")


def test_a_hold_lowers_what_is_available_until_part_is_captured(shop):
    shop.create(amount="-25", status="paid")
    order = shop.create(amount="20", hold=True, require_funds=True)
    assert balance(shop) == ("25", "20", "5")
    past = shop.server.get(shop.account("balances"), at=FAR).expect()["data"]
    assert past == [{"symbol": "GBP", "balance": "25"}]
    error = shop.post(hold=True, require_funds=True).refused(409, "insufficient_funds")
    assert (error["party"], error["symbol"], error["available"]) == (shop.buyer, "GBP", "5")
    shop.patch(order, amount="12", status="paid").expect()
    assert balance(shop) == ("13", "0", "13")


def test_the_sweep_expires_an_order_and_releases_its_hold(server):
    shop = Shop(server)
    kept = shop.create(hold=True, expires_at=FAR)
    order = shop.create(hold=True, created_at=at(0), expires_at=at(60))
    eventually(lambda: shop.get(order)["status"] == "cancelled")
    expiry = {"version": 2, "at": at(60), "status": "cancelled", "settled": "0", "expired": True}
    assert shop.get(order)["history"][1] == expiry
    assert (balance(shop), shop.get(kept)) == (("0", "10", "-10"), kept)
    counted = re.compile(rb"^orderbase_expired_orders_total 1$", re.MULTILINE)
    eventually(lambda: counted.search(server.get("/metrics").body))
    assert "expires_at" not in shop.patch(kept, expires_at=None).expect()


def test_a_late_payment_finds_the_order_expired(shop):
    order = shop.create(created_at=at(0), expires_at=at(60))
    error = shop.patch(order, status="paid").refused(409, "invalid_transition")
    assert (error["status"], error["version"]) == ("cancelled", 2)


def test_orders_are_listed_and_counted_by_tag(shop):
    tag, other = shop.name("tag 标签 &"), shop.name("tag")
    tagged = [{"tags": [tag], "buyer": shop.name("buyer"), "created_at": at(n)} for n in range(3)]
    made = shop.load([*tagged, {"tags": [other], "status": "paid", "created_at": at(3)}, {}])
    assert ids(shop.server.walk("/v1/orders", tag=tag, order="asc", limit=2)) == made[:3]

    shop.patch({"id": made[3]}, tags=[tag]).expect()
    assert shop.server.walk("/v1/orders", tag=other) == []
    assert ids(shop.orders(tag=tag)) == [made[3]]
    counts = shop.server.get("/v1/orders/counts", tag=tag, by="status").expect()["data"]
    assert counts == [{"status": "paid", "count": 1}, {"status": "pending", "count": 3}]

    cursor = shop.server.get("/v1/orders", tag=tag, limit=1).expect()["next_cursor"]
    elsewhere = shop.server.get("/v1/orders", tag=other, cursor=cursor)
    elsewhere.refused(400, "invalid_parameter", "cursor")
    shop.server.get("/v1/orders", tag="").refused(400, "invalid_parameter", "tag")


def test_the_back_office_filters_by_tag(start_server):
    shop = Shop(start_server())
    tagged, _ = shop.load([{"tags": ["a", "b"]}, {"tags": ["a"]}])
    assert ids(search(shop.server, tag="b")["data"]) == [tagged]
    assert [row["count"] for row in report(shop.server, tag="b", group_by="status")] == [1]
    assert shop.server.get("/v1/export", tag="b").expect()["id"] == tagged


def test_a_batch_patches_and_refunds(shop):
    order = shop.create()
    pay = {"id": order["id"], "patch": {"status": "paid"}}
    refund = {"id": order["id"], "refund": {"ref": "R", "amount": "4"}}
    bad = [{"id": "1", "patch": {}}, {"id": order["id"], "patch": {"colour": "red"}}]
    reply = shop.batch([pay, refund, pay, refund, shop.order(), *bad])
    assert results(reply) == [*["updated"] * 2, *["exists"] * 2, "created", *["rejected"] * 2]
    missing, malformed = (result["error"] for result in reply.json["results"][-2:])
    assert (missing["code"], malformed["param"]) == ("not_found", "patch.colour")
    assert shop.get(order)["settled"] == "6"


def test_an_atomic_batch_with_a_ref_happens_once(shop):
    order = shop.create()
    pay = {"id": order["id"], "patch": {"status": "paid", "if_version": 1}}
    options = {"atomic": True, "ref": shop.name("batch")}
    error = shop.batch([shop.order(), pay, pay], **options).refused(409, "version_conflict")
    assert (error["index"], error["status"], error["version"]) == (2, "paid", 2)
    assert shop.orders() == [order]

    first, again = (shop.batch([shop.order(), pay], **options) for _ in range(2))
    assert (results(first), results(again)) == (["created", "updated"], ["exists", "exists"])
    assert ids(again.json["results"]) == ids(first.json["results"])
    shop.batch([shop.order(amount="11"), pay], **options).refused(409, "ref_conflict", "ref")
    shop.batch([shop.order()], ref="lone").refused(400, "invalid_parameter", "ref")
    assert len(shop.orders()) == 2
