"""Creating and reading one order."""

import json
from datetime import UTC, datetime, timedelta

import pytest
from shop import MIB, all_at_once, at

WIDEST = "9" * 38 + "." + "9" * 18
NAME_FIELDS = ["ref", "buyer", "seller", "type", "symbol"]


def post_with(shop, field, raw_json):
    """Posts an order with one field that Python's json would not write."""
    return shop.server.post(
        "/v1/orders", json.dumps(shop.order(**{field: "@"})).replace('"@"', raw_json)
    )


def test_defaults(shop):
    before = datetime.now(UTC) - timedelta(milliseconds=1)
    order = shop.create(amount="12.50")
    now = order["created_at"]
    assert before <= datetime.fromisoformat(now) <= datetime.now(UTC)
    assert order["id"].isdigit()
    assert order == shop.order(amount="12.50") | {
        "id": order["id"],
        "ref": None,
        "type": "order",
        "status": "pending",
        "settled": "0",
        "refunded": "0",
        "refunds": [],
        "items": [],
        "detail": {},
        "created_at": now,
        "updated_at": now,
        "version": 1,
        "history": [{"version": 1, "at": now, "status": "pending", "settled": "0"}],
    }
    assert shop.get(order) == order


def test_every_field_comes_back(shop):
    given = {
        "ref": "订单/7",
        "type": "trade",
        "status": "shipped",
        "amount": "20.00",
        "refunded": "5.5",
        "items": [
            {
                "sku": "A1",
                "name": 'a "mug"\n',
                "quantity": "2",
                "price": "1.10",
                "detail": {"a": 1},
            },
            {"name": "only a name"},
            {},
        ],
        "detail": {"gift": True, "tags": ["x", None, 1.5], "😀": {}},
        "created_at": at(0),
        "updated_at": at(60),
    }
    order = shop.get(shop.create(**given))
    assert {field: order[field] for field in given} == given
    assert order["settled"] == "14.50"
    assert order["refunds"] == [{"ref": None, "amount": "5.5", "at": at(60)}]
    assert order["history"] == [
        {"version": 1, "at": at(60), "status": "shipped", "settled": "14.50"}
    ]


@pytest.mark.parametrize("field", ["buyer", "seller", "symbol", "amount"])
def test_required_fields(shop, field):
    shop.post(**{field: None}).refused(400, "invalid_parameter", field)
    body = shop.order()
    del body[field]
    shop.server.post("/v1/orders", body).refused(400, "invalid_parameter", field)


@pytest.mark.parametrize(
    ("fields", "param"),
    [
        ({"colour": "red"}, "colour"),
        ({"id": "1"}, "id"),
        ({"items": [{}, {"colour": "red"}]}, "items[1].colour"),
        ({"items": [{"price": "cheap"}]}, "items[0].price"),
        ({"items": {}}, "items"),
        ({"detail": []}, "detail"),
        ({"buyer": True}, "buyer"),
        ({"status": "lost"}, "status"),
        ({"require_funds": "yes"}, "require_funds"),
        ({"refunded": "-1"}, "refunded"),
        ({"created_at": at(1), "updated_at": at(0)}, "updated_at"),
    ],
)
def test_bad_field_is_named_and_changes_nothing(shop, fields, param):
    shop.post(**fields).refused(400, "invalid_parameter", param)
    assert shop.orders() == []


@pytest.mark.parametrize(
    "body", [b"", b"{", b"{} {}", b'{"a": 1, "a": 2}', b'{"buyer": "\xff"}', b"{'a': 1}", b"NaN"]
)
def test_invalid_json(shop, body):
    shop.server.post("/v1/orders", body).refused(400, "invalid_json", None)


def test_body_must_be_an_object(shop):
    shop.server.post("/v1/orders", [shop.order()]).refused(400, "invalid_parameter")


@pytest.mark.parametrize("kind", ["text/plain", "application/x-www-form-urlencoded"])
def test_content_type_is_ignored(shop, kind):
    reply = shop.server.request("POST", "/v1/orders", shop.order(), {"Content-Type": kind})
    reply.expect(201)
    assert reply.headers["Content-Type"] == "application/json"


@pytest.mark.parametrize(
    "amount", ["0", "0.00", "-3.10", "0." + "0" * 17 + "1", WIDEST, "-" + WIDEST]
)
def test_amount_is_exact_as_text_or_number(shop, amount):
    assert shop.get(shop.create(amount=amount))["amount"] == amount
    assert post_with(shop, "amount", amount).expect(201)["amount"] == amount


@pytest.mark.parametrize(
    "amount",
    ["1" + "0" * 38, "0." + "0" * 18 + "1", "", "1e2", "1,5", " 1", "NaN", "0x10", [], True],
)
def test_bad_amount_is_refused_not_rounded(shop, amount):
    shop.post(amount=amount).refused(400, "invalid_parameter", "amount")


def test_json_numbers_never_pass_through_a_float(shop):
    big = "9007199254740993"
    assert post_with(shop, "buyer", big).expect(201)["buyer"] == big
    assert post_with(shop, "amount", "1.25e2").expect(201)["amount"] == "125"
    post_with(shop, "amount", "1e38").refused(400, "invalid_parameter", "amount")
    item = post_with(shop, "items", f'[{{"quantity": {big}, "price": 0.10}}]').expect(201)["items"]
    assert item == [{"quantity": big, "price": "0.10"}]
    order = post_with(shop, "detail", f'{{"n": {WIDEST}}}').expect(201)
    assert WIDEST.encode() in shop.server.get(f"/v1/orders/{order['id']}").body


def test_amount_is_not_computed_from_items(shop):
    assert shop.create(amount="1", items=[{"quantity": "3", "price": "7"}])["amount"] == "1"


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ("1970-01-01T00:00:00Z", "1970-01-01T00:00:00.000Z"),
        ("2024-03-01T08:00:00.123999+08:00", "2024-03-01T00:00:00.123Z"),
        ("9999-12-31T23:59:59.999Z", "9999-12-31T23:59:59.999Z"),
    ],
)
def test_times_are_kept_in_utc_to_the_millisecond(shop, given, kept):
    shop.create(created_at=given)
    assert [order["created_at"] for order in shop.orders()] == [kept]


@pytest.mark.parametrize(
    "time",
    ["1969-12-31T23:59:59.999Z", "2023-02-29T00:00:00Z", "2024-03-01", "2024-03-01T08:00:00", 5],
)
def test_bad_time(shop, time):
    shop.post(created_at=time).refused(400, "invalid_parameter", "created_at")


@pytest.mark.parametrize("field", NAME_FIELDS)
def test_names_have_1_to_255_bytes_and_no_control_characters(shop, field):
    for name in ["x", "界" * 85]:
        assert shop.create(**{field: name})[field] == name
    for name in ["", "界" * 85 + "x", "a\tb", "a\x00", "\x7f"]:
        shop.post(**{field: name}).refused(400, "invalid_parameter", field)


def test_items_limit(shop):
    assert len(shop.create(items=[{}] * 10_000)["items"]) == 10_000
    shop.post(items=[{}] * 10_001).refused(413, "too_large")


def test_size_limit(shop):
    def of_size(size):
        empty = json.dumps(shop.order(detail={"x": ""}), separators=(",", ":"))
        return empty.replace('""', f'"{"x" * (size - len(empty))}"')

    shop.server.post("/v1/orders", of_size(MIB)).expect(201)
    shop.server.post("/v1/orders", of_size(MIB + 1)).refused(413, "too_large")


def test_nesting_limit(shop):
    def with_levels(levels):
        return post_with(shop, "detail", '{"a":' * (levels - 1) + "1" + "}" * (levels - 1))

    with_levels(32).expect(201)
    with_levels(33).refused(400, "invalid_json")
    with_levels(100_000).refused(400, "invalid_json")


@pytest.mark.parametrize(
    "missing", ["0", str(2**53 + 1), str(2**64 - 1), str(2**64), "-1", "x", "1.0"]
)
def test_unknown_id(shop, missing):
    order = {"id": missing}
    shop.server.get(f"/v1/orders/{missing}").refused(404, "not_found")
    shop.patch(order, status="paid").refused(404, "not_found")
    shop.refund(order, ref="r", amount="1").refused(404, "not_found")


def test_id_next_to_a_real_one_is_unknown(shop):
    shop.server.get(f"/v1/orders/{int(shop.create()['id']) ^ 1}").refused(404, "not_found")


def test_orders_without_a_ref_are_never_repeats(shop):
    assert shop.create()["id"] != shop.create()["id"]


def test_repeat_returns_the_order_as_it_is_now(shop):
    order = shop.create(ref="r", amount="10.0", detail={"a": 1}, created_at=at(0))
    assert shop.post(ref="r", amount="10.0", detail={"a": 1}, created_at=at(0)).expect(200) == order
    changed = shop.patch(order, status="paid", amount="12", detail={"a": 2}).expect()
    assert shop.post(ref="r", amount="10.000", detail={"a": 1}).expect(200) == changed
    assert shop.orders() == [changed]


@pytest.mark.parametrize(
    "difference",
    [
        {"amount": "11"},
        {"symbol": "EUR"},
        {"type": "trade"},
        {"status": "paid"},
        {"items": [{"sku": "a"}]},
        {"detail": {"a": 1}},
        {"created_at": at(1)},
    ],
)
def test_different_request_with_the_same_ref_conflicts(shop, difference):
    order = shop.create(ref="r", created_at=at(0))
    assert shop.post(ref="r", **difference).refused(409, "ref_conflict")["id"] == order["id"]
    assert shop.orders() == [order]


def test_ref_is_unique_for_a_buyer_and_a_seller(shop):
    ref = shop.name("basket")
    orders = [shop.create(ref=ref, seller=shop.name("seller")) for _ in range(3)]
    orders.append(shop.create(ref=ref, buyer=shop.name("buyer"), seller=orders[0]["seller"]))
    assert shop.server.walk("/v1/orders", ref=ref, order="asc") == orders


def test_one_ref_from_twelve_clients_makes_one_order(shop):
    replies = all_at_once(12, lambda _: shop.post(ref="r", status="paid"))
    assert sorted(reply.status for reply in replies) == [200] * 11 + [201]
    assert len({reply.json["id"] for reply in replies}) == 1
    assert shop.balances() == {"GBP": "-10"}
