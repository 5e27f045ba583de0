"""Search and reports over HTTP. The C++ model test covers which orders they find."""

import string

import pytest
from office import report, search
from shop import at, ids, refs


def test_a_search_pages_by_cursor_or_number(shop):
    made = shop.load(
        [{"amount": amount, "created_at": at(0)} for amount in ("5", "-1", "5.0", "7")]
    )
    query = {"buyer": shop.buyer, "sort": "amount", "limit": 3}
    first = search(shop.server, total="true", **query)
    assert (ids(first["data"]), first["total"]) == ([made[3], made[2], made[0]], 4)
    assert first["lag_seconds"] == 0
    assert first["data"][0] == shop.get({"id": made[3]})
    for rest in {"cursor": first["next_cursor"]}, {"page": 2}:
        page = search(shop.server, **query, **rest)
        assert (ids(page["data"]), page["next_cursor"]) == ([made[1]], None)
    for other in {"sort": "created_at"}, {"q": "a"}, {"min_amount": "0"}, {"order": "asc"}:
        reply = shop.server.get("/v1/search", cursor=first["next_cursor"], **(query | other))
        reply.refused(400, "invalid_parameter", "cursor")


def test_amounts_are_ranked_within_each_symbol(shop):
    sales = [("JPY", "500"), ("GBP", "7"), ("JPY", "8"), ("BTC", "0.5"), ("GBP", "90")]
    shop.load(
        [
            {
                "ref": symbol + amount,
                "type": amount,
                "symbol": symbol,
                "amount": amount,
                "status": "paid",
            }
            for symbol, amount in sales
        ]
    )
    query = {"seller": shop.seller}
    for sort in "amount", "settled":
        top = report(shop.server, **query, group_by="type", sort=sort, limit=1)
        assert [row["symbol"] + row[sort] for row in top] == ["BTC0.5", "GBP90", "JPY500"]
    assert len(report(shop.server, **query, group_by="type", sort="count", limit=1)) == 1
    found = shop.server.walk("/v1/search", **query, sort="amount", limit=1)
    assert refs(found) == ["BTC0.5", "GBP90", "GBP7", "JPY500", "JPY8"]


def test_a_search_may_have_32_words_and_100_symbols(shop):
    words = " ".join((string.ascii_lowercase + string.digits)[:32])
    order = shop.create(detail={"text": words})
    symbols = ["GBP", *map(str, range(99))]
    assert search(shop.server, seller=shop.seller, q=words, symbol=symbols)["data"] == [order]


def test_operators_in_a_search_are_text(shop):
    names = {"a": "小米蓝牙耳机", "b": 'say "hi" OR bye', "c": "100% wool", "d": "a*b"}
    shop.load([{"ref": ref, "items": [{"name": name}]} for ref, name in names.items()])
    for text, found in [("耳机", "a"), ('"HI"', "b"), ("%", "c"), ("*", "d"), ("wool OR hi", "")]:
        assert refs(search(shop.server, seller=shop.seller, q=text)["data"]) == list(found)


def test_a_report_follows_refunds_and_cancellations(shop):
    items = [{"sku": "mug", "quantity": "3", "price": "0.10"}]
    kept, cancelled = (shop.create(amount="0.30", status="paid", items=items) for _ in range(2))
    assert report(shop.server, seller=shop.seller)[0]["settled"] == "0.60"
    shop.refund(kept, ref="r", amount="0.001").expect(201)
    shop.patch(cancelled, status="cancelled").expect()
    assert report(shop.server, seller=shop.seller, group_by="status,seller", sort="settled") == [
        {"status": status, "seller": shop.seller, "symbol": "GBP", "count": 1, "amount": "0.30"}
        | {"settled": settled}
        for status, settled in [("paid", "0.299"), ("cancelled", "0")]
    ]
    assert report(shop.server, seller=shop.seller, group_by="sku") == [
        {"sku": "mug", "symbol": "GBP", "count": 2, "amount": "0.60", "settled": "0.30"}
        | {"quantity": "6"}
    ]


def test_local_days_are_23_and_25_hours_long(shop):
    times = ["03-10T04:59", "03-10T05:00", "03-11T03:59", "03-11T04:00", "11-04T04:59"]
    shop.load([{"created_at": f"2024-{time}:00Z"} for time in times])
    rows = report(shop.server, seller=shop.seller, group_by="day", tz="America/New_York")
    assert [(row["period"][5:13], row["count"]) for row in rows] == [
        ("03-09T05", 1),
        ("03-10T05", 2),
        ("03-11T04", 1),
        ("11-03T04", 1),
    ]


@pytest.mark.parametrize(
    ("path", "param", "value"),
    [
        ("search", "sort", "count"),
        ("search", "min_amount", "1,5"),
        ("search", "q", "x" * 1001),
        ("search", "q", b"\xff"),
        ("search", "q", "a " * 33),
        ("search", "symbol", list(range(101))),
        ("reports", "q", "a\u3000" * 33),
        ("export", "type", list(range(101))),
        ("search", "page", 5001),
        ("search", "status", "payed"),
        ("search", "group_by", "day"),
        ("reports", "group_by", "day,week"),
        ("reports", "group_by", "sku,sku"),
        ("reports", "group_by", "colour"),
        ("reports", "sort", "created_at"),
        ("reports", "limit", 0),
        ("reports", "tz", "Mars/Olympus"),
        ("export", "format", "xlsx"),
        ("export", "status", "payed"),
    ],
)
def test_a_bad_parameter_is_named(shared_server, path, param, value):
    shared_server.get(f"/v1/{path}", **{param: value}).refused(400, "invalid_parameter", param)
