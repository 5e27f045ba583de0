"""Patches, the lifecycle and refunds."""

import pytest
from shop import MIB, Shop, all_at_once, at

NEXT = {
    "pending": {"paid", "shipped", "delivered", "completed", "cancelled"},
    "paid": {"shipped", "delivered", "completed", "cancelled", "refunded"},
    "shipped": {"delivered", "completed", "cancelled", "refunded"},
    "delivered": {"completed", "refunded"},
    "completed": {"refunded"},
    "cancelled": set(),
    "refunded": set(),
}
SETTLING = {"paid", "shipped", "delivered", "completed"}


@pytest.mark.parametrize("start", NEXT)
def test_default_lifecycle(shop, start):
    for goal in NEXT.keys() - {start}:
        order = shop.create(status=start)
        assert order["settled"] == ("10" if start in SETTLING else "0")
        reply = shop.patch(order, status=goal)
        if goal in NEXT[start]:
            assert reply.expect()["settled"] == ("10" if goal in SETTLING else "0")
        else:
            reply.refused(409, "invalid_transition")
            assert shop.get(order) == order


def test_each_change_is_a_version(shop):
    order = shop.create(created_at=at(0))
    shop.patch(order, status="paid", updated_at=at(5)).expect()
    order = shop.patch(order, status="cancelled", updated_at=at(5)).expect()
    assert (order["version"], order["created_at"], order["updated_at"]) == (3, at(0), at(5))
    assert order["history"] == [
        {"version": 1, "at": at(0), "status": "pending", "settled": "0"},
        {"version": 2, "at": at(5), "status": "paid", "settled": "10"},
        {"version": 3, "at": at(5), "status": "cancelled", "settled": "0"},
    ]
    assert shop.get(order) == order


def test_patch_that_changes_nothing_makes_no_version(shop):
    order = shop.create(status="paid", detail={"a": 1}, created_at=at(0))
    same = [
        {},
        {"status": "paid"},
        {"amount": "10.0", "items": []},
        {"detail": {"a": 1, "b": None}},
    ]
    for fields in [*same, {"updated_at": at(9)}]:
        assert shop.patch(order, **fields).expect() == order


def test_detail_is_a_merge_patch(shop):
    order = shop.create(detail={"keep": 1, "drop": 2, "deep": {"a": 1, "b": 2}, "list": [1, 2]})
    patch = {"drop": None, "deep": {"a": None, "c": 3}, "list": [3]}
    merged = shop.patch(order, detail=patch).expect()["detail"]
    assert merged == {"keep": 1, "deep": {"b": 2, "c": 3}, "list": [3]}
    assert shop.patch(order, detail=None).expect()["detail"] == {}


def test_patches_cannot_grow_an_order_past_its_limit(shop):
    half = "x" * (MIB // 2)
    order = shop.create(detail={"a": half})
    shop.patch(order, detail={"b": half}).refused(413, "too_large")


def test_amount_and_items_change_only_while_nothing_is_settled(shop):
    order = shop.patch(shop.create(), amount="7.5", items=[{"sku": "a"}]).expect()
    assert (order["amount"], order["items"]) == ("7.5", [{"sku": "a"}])
    assert shop.patch(order, status="paid").expect()["settled"] == "7.5"
    shop.patch(order, amount="8").refused(409, "invalid_transition", "amount")
    shop.patch(order, items=[]).refused(409, "invalid_transition", "items")


def test_time_of_a_version_never_goes_back(shop):
    past = shop.create(created_at=at(5))
    shop.patch(past, status="paid", updated_at=at(4.999)).refused(
        400, "invalid_parameter", "updated_at"
    )
    before = shop.create()["created_at"]
    assert (
        before
        <= shop.patch(past, status="paid").expect()["updated_at"]
        <= shop.create()["created_at"]
    )
    future = shop.create(created_at="2999-01-01T00:00:00Z")
    assert shop.patch(future, status="paid").expect()["updated_at"] == future["created_at"]


def test_a_refusal_tells_the_status_and_the_version(shop):
    order = shop.create()
    shop.patch(order, status="paid").expect()
    for reply, code in [
        (shop.patch(order, status="shipped", if_version=1), "version_conflict"),
        (shop.refund(order, ref="r", amount="1", if_version=1), "version_conflict"),
        (shop.patch(order, status="pending"), "invalid_transition"),
        (shop.patch(order, amount="1"), "invalid_transition"),
    ]:
        error = reply.refused(409, code)
        assert (error["status"], error["version"]) == ("paid", 2)


def test_conditions(shop):
    order = shop.create()
    shop.patch(order, status="paid", if_version=2).refused(409, "version_conflict", "if_version")
    shop.patch(order, status="paid", if_status="paid").refused(409, "version_conflict", "if_status")
    assert (
        shop.patch(order, status="paid", if_version=1, if_status="pending").expect()["version"] == 2
    )


def test_one_of_racing_conditional_patches_wins(shop):
    order = shop.create()
    replies = all_at_once(12, lambda n: shop.patch(order, detail={"by": n}, if_version=1))
    assert sorted(reply.status for reply in replies) == [200] + [409] * 11


@pytest.mark.parametrize(
    "fields",
    [{"buyer": "x"}, {"status": "lost"}, {"amount": "x"}, {"if_version": -1}, {"detail": 1}],
)
def test_bad_patch(shop, fields):
    shop.patch(shop.create(), **fields).refused(400, "invalid_parameter", *fields)


def test_versions_limit_still_allows_a_final_status(shop):
    states = [shop.order(ref="r", detail={"n": n}, updated_at=at(n)) for n in range(999)]
    order = shop.batch(states, on_conflict="update").expect()["results"][0]
    assert shop.patch(order, status="paid").expect()["version"] == 1000
    shop.patch(order, status="shipped").refused(409, "too_many_versions")
    assert shop.patch(order, status="refunded").expect()["version"] == 1001


def test_refunds_in_parts(shop):
    order = shop.create(status="paid", amount="10.00", created_at=at(0))
    order = shop.refund(order, ref="a", amount="2.50", at=at(1)).expect(201)
    assert (order["status"], order["settled"], order["refunded"]) == ("paid", "7.50", "2.50")
    shop.refund(order, ref="b", amount="7.51").refused(409, "refund_exceeds_amount")
    order = shop.refund(order, ref="b", amount="7.50", at=at(2)).expect(201)
    assert (order["status"], order["refunded"], order["version"]) == ("refunded", "10.00", 3)
    assert order["refunds"] == [
        {"ref": "a", "amount": "2.50", "at": at(1)},
        {"ref": "b", "amount": "7.50", "at": at(2)},
    ]
    assert shop.balances() == {"GBP": "0.00"}
    assert shop.refund(order, ref="b", amount="7.5").expect(200) == order


def test_repeated_refund_is_paid_once(shop):
    order = shop.create(status="paid")
    replies = all_at_once(12, lambda _: shop.refund(order, ref="r", amount="3"))
    assert sorted(reply.status for reply in replies) == [200] * 11 + [201]
    assert shop.refund(order, ref="r", amount="4").refused(409, "ref_conflict")["id"] == order["id"]
    assert shop.balances() == {"GBP": "-7"}


def test_entering_refunded_refunds_what_is_left(shop):
    order = shop.create(status="paid")
    shop.refund(order, ref="r", amount="3").expect(201)
    order = shop.patch(order, status="refunded").expect()
    assert (order["refunded"], order["settled"]) == ("10", "0")
    assert [refund["amount"] for refund in order["refunds"]] == ["3", "7"]


def test_only_what_is_settled_can_be_refunded(shop):
    shop.refund(shop.create(), ref="r", amount="1").refused(409, "refund_exceeds_amount")
    shop.post(status="paid", refunded="10.01").refused(409, "refund_exceeds_amount")


@pytest.mark.parametrize(
    "fields",
    [
        {"ref": None},
        {"amount": None},
        {"amount": "0"},
        {"amount": "-1"},
        {"at": at(0)},
        {"why": "x"},
    ],
)
def test_bad_refund(shop, fields):
    reply = shop.refund(shop.create(status="paid"), **({"ref": "r", "amount": "1"} | fields))
    reply.refused(400, "invalid_parameter", *fields)


EXCHANGE = """
[lifecycle]
initial = "open"
settled = [{settled}]

[lifecycle.next]
open = ["filled", "cancelled"]
filled = []
cancelled = []
"""


def test_custom_lifecycle(store, start_server, tmp_path):
    config = tmp_path / "exchange.toml"
    config.write_text(EXCHANGE.format(settled='"filled"'))
    shop = Shop(start_server("--config", config, store=store))
    order = shop.create()
    assert order["status"] == "open"
    order = shop.patch(order, status="filled").expect()
    assert order["settled"] == "10"
    assert shop.orders(status="filled") == [order]
    shop.patch(order, status="cancelled").refused(409, "invalid_transition")
    shop.post(status="paid").refused(400, "invalid_parameter", "status")
    assert (
        "filled" in shop.page(status="paid").refused(400, "invalid_parameter", "status")["message"]
    )

    config.write_text(EXCHANGE.format(settled='"open"'))
    shop.server.restart()
    shop.server.post("/internal/rebuild").expect()
    assert shop.get(order) == order
    assert shop.balances() == {"GBP": "-10"}


def test_orders_in_a_retired_status_can_still_be_listed(store, start_server, tmp_path):
    config = tmp_path / "settings.toml"
    config.write_text("")
    shop = Shop(start_server("--config", config, store=store))
    order = shop.create(status="paid")
    config.write_text(EXCHANGE.format(settled='"filled"'))
    shop.server.restart()

    assert shop.orders(status="paid") == [order]
    refusal = shop.patch(order, status="cancelled").refused(409, "invalid_transition")
    assert "lifecycle" in refusal["message"]


def test_an_import_without_a_server_cannot_settle_by_another_lifecycle(start_server, run, tmp_path):
    config = tmp_path / "later.toml"
    config.write_text(
        '[lifecycle]\ninitial = "paid"\nsettled = ["delivered"]\n'
        'next = { paid = ["delivered"], delivered = [] }'
    )
    (tmp_path / "a.csv").write_text("ref,buyer,seller,symbol,amount,status\n1,a,b,EUR,5,paid\n")
    server = start_server("--config", config, data=tmp_path / "data")
    server.stop()

    refused = run("import", "a.csv", "--data=data")
    assert refused.returncode == 2 and "[lifecycle]" in refused.stderr
    assert run("import", "a.csv", "--data=data", "--config", config).returncode == 0
    (order,) = server.restart().get("/v1/orders", buyer="a").expect()["data"]
    assert order["settled"] == "0"
