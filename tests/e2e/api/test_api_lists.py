"""Lists, their pages and their counts."""

import random
from collections import Counter

import pytest
from shop import KIB, MIB, Shop, at, ids, refs

VALUES = {
    "type": ["order", "trade", "gift"],
    "symbol": ["GBP", "EUR", "BTC"],
    "status": ["pending", "paid", "cancelled"],
}


def matches(order, query):
    return (
        all(order[key] == query[key] for key in ["buyer", "seller", "ref"] if key in query)
        and query.get("party", order["buyer"]) in (order["buyer"], order["seller"])
        and all(order[key] in query[key] for key in VALUES if key in query)
        and query.get("from", "") <= order["created_at"] < query.get("to", "9")
    )


def random_query(rng, names):
    query = {
        key: rng.choice(names[key]) for key in rng.sample(list(names), rng.choice([1, 1, 2, 3]))
    }
    for key, values in VALUES.items():
        if rng.random() < 0.4:
            query[key] = rng.sample(values, rng.randint(1, 2))
    for key, earliest in [("from", 0), ("to", 30)]:
        if rng.random() < 0.4:
            query[key] = at(earliest + rng.randrange(40))
    return query


def test_every_combination_of_filters_agrees_with_a_plain_scan(shop):
    rng = random.Random(1)
    parties = [shop.name("party") for _ in range(3)]
    names = dict.fromkeys(["buyer", "seller", "party"], parties)
    names["ref"] = [shop.name("ref") for _ in range(50)]
    orders = [
        {"buyer": buyer, "seller": seller, "ref": ref, "created_at": at(rng.randrange(60))}
        | {key: rng.choice(values) for key, values in VALUES.items()}
        for buyer in parties
        for seller in parties
        for ref in names["ref"]
    ]
    for order, made in zip(orders, shop.load(orders), strict=True):
        order["id"] = made
        if order["status"] == "pending" and rng.random() < 0.3:
            order["status"] = shop.patch(order, status="paid").expect()["status"]
    orders.sort(key=lambda order: (order["created_at"], int(order["id"])))

    for _ in range(150):
        query = random_query(rng, names)
        found = [order for order in orders if matches(order, query)]
        assert ids(shop.server.walk("/v1/orders", order="asc", limit=37, **query)) == ids(found), (
            query
        )
        second = shop.server.get("/v1/orders", page=2, limit=3, total="true", **query).expect()
        assert (ids(second["data"]), second["total"]) == (ids(found)[::-1][3:6], len(found)), query
        by = rng.choice(list(VALUES))
        counts = sorted(Counter(order[by] for order in found).items())
        expected = {"data": [{by: value, "count": count} for value, count in counts]}
        assert shop.server.get("/v1/orders/counts", by=by, **query).expect() == expected, query


def test_page_of_nothing(shop):
    assert shop.page().expect() == {"data": [], "next_cursor": None}
    assert shop.page(total="true").expect() == {"data": [], "next_cursor": None, "total": 0}
    assert "total" not in shop.page(total="false").expect()


@pytest.mark.parametrize(
    "path", ["/v1/orders?", "/v1/orders?status=paid", "/v1/orders/counts?by=type"]
)
def test_list_needs_a_party_or_a_ref(shop, path):
    message = shop.server.get(path).refused(400, "invalid_parameter")["message"]
    assert "buyer" in message and "/v1/search" in message


def test_thousands_of_orders_at_one_time_are_paged_without_gap_or_repeat(shop):
    made = sorted(shop.load([{"created_at": at(0)}] * 3000), key=int)
    assert ids(shop.orders(order="asc", limit=1000)) == made
    assert ids(shop.orders(order="desc", limit=77)) == made[::-1]
    assert ids(shop.page(order="asc", page=39, limit=77).expect()["data"]) == made[38 * 77 :]
    assert ids(shop.page().expect()["data"]) == made[::-1][:20]
    assert ids(shop.page(limit=1).expect()["data"]) == made[-1:]


def test_names_do_not_run_together(shop):
    one = shop.create(buyer="1", seller="23", ref="4")
    other = shop.create(buyer="12", seller="3", ref="4")
    assert shop.server.walk("/v1/orders", buyer="1", seller="23") == [one]
    assert shop.server.walk("/v1/orders", buyer="12", seller="3") == [other]
    assert shop.server.walk("/v1/orders", party="1") == [one]
    assert shop.server.walk("/v1/orders", buyer="1", seller="3") == []


def test_names_are_compared_byte_for_byte(shop):
    names = ["caf\u00e9", "cafe\u0301", "CAF\u00c9", "caf\u00e9 ", "a+b", "a b", "a&b=c", "100%"]
    shop.load([{"ref": name} for name in names])
    assert [refs(shop.orders(ref=name)) for name in names] == [[name] for name in names]


def test_last_page_has_no_cursor_even_when_full(shop):
    shop.load([{}] * 4)
    cursor = shop.page(limit=2).expect()["next_cursor"]
    assert shop.page(limit=2, cursor=cursor).expect()["next_cursor"] is None
    assert shop.page(limit=2, page=2).expect()["next_cursor"] is None
    assert shop.page(limit=2, page=3, total="true").expect() == {
        "data": [],
        "next_cursor": None,
        "total": 4,
    }
    assert shop.page(limit=1000, page=10**15).expect()["data"] == []


def test_cursor_keeps_its_place_while_orders_arrive(shop):
    made = shop.load([{"created_at": at(n)} for n in range(6)])
    cursor = shop.page(limit=2, page=2).expect()["next_cursor"]
    shop.load([{}] * 5)
    assert ids(shop.orders(cursor=cursor)) == [made[1], made[0]]


def test_cursor_belongs_to_its_filter_and_direction(shop):
    shop.load([{}] * 3)
    query = {"buyer": shop.buyer, "symbol": ["GBP", "EUR"], "from": "2024-03-01"}
    query["cursor"] = shop.server.get("/v1/orders", limit=1, **query).expect()["next_cursor"]

    for same in [
        {"total": "true"},
        {"symbol": ["EUR", "GBP", "EUR"]},
        {"from": at(0)},
        {"order": "desc"},
    ]:
        assert len(shop.server.walk("/v1/orders", **(query | same))) == 2
    for other in [
        {"buyer": "someone else"},
        {"buyer": [], "party": shop.buyer},
        {"seller": shop.seller},
        {"symbol": "GBP"},
        {"symbol": [], "type": ["GBP", "EUR"]},
        {"status": "pending"},
        {"from": [], "to": at(0)},
        {"tz": "Asia/Tokyo"},
        {"order": "asc"},
    ]:
        error = shop.server.get("/v1/orders", **(query | other)).refused(
            400, "invalid_parameter", "cursor"
        )
        assert "another query" in error["message"]
    shop.server.get("/v1/orders", page=1, **query).refused(400, "invalid_parameter", "page")


def test_damaged_cursor_is_refused(shop):
    shop.load([{}] * 2)
    cursor = shop.page(limit=1).expect()["next_cursor"]
    changed = [
        cursor[:i] + ("1" if c == "0" else "0") + cursor[i + 1 :] for i, c in enumerate(cursor)
    ]
    for damaged in [
        *changed,
        *(cursor[:i] for i in range(1, len(cursor))),
        cursor + "00",
        "now",
        "界",
    ]:
        shop.page(cursor=damaged).refused(400, "invalid_parameter", "cursor")


def test_page_ends_early_at_8_mib(shop):
    made = shop.load([{"detail": {"x": "x" * 900 * KIB}}] * 12)
    reply = shop.page(order="asc")
    assert 7 * MIB < len(reply.body) <= 8 * MIB
    rest = shop.orders(order="asc", cursor=reply.json["next_cursor"])
    assert ids(reply.json["data"] + rest) == made


@pytest.mark.parametrize(
    ("param", "values"),
    [
        ("limit", ["0", "1001", "-1", "1.5", "", "ten", str(2**64)]),
        ("page", ["0", "-1", "", str(2**63), str(2**64 - 1)]),
        ("order", ["up", "ASC", ""]),
        ("total", ["yes", ""]),
        ("status", ["lost", ["paid", "lost"]]),
        ("type", ["", "x" * 256]),
        ("symbol", [b"\xff"]),
        ("seller", ["a\nb", ["a", "b"]]),
        ("party", [""]),
        ("ref", ["x" * 256]),
        ("from", ["yesterday", "2024-02-30", "2024-03-01T08:00:00", ""]),
        ("to", ["1709251200"]),
        ("tz", ["Mars/Olympus", "../UTC", ""]),
    ],
)
def test_malformed_parameter_is_named(shop, param, values):
    for value in values:
        shop.page(**{param: value}).refused(400, "invalid_parameter", param)
        counts = shop.server.get("/v1/orders/counts", by="type", buyer="x", **{param: value})
        counts.refused(400, "invalid_parameter", param)


def test_counts_take_the_query_of_a_page(shop):
    shop.load([{"status": "paid"}, {"status": "paid"}, {}])
    query = {"buyer": shop.buyer, "limit": 1, "page": 2, "order": "asc", "total": "true"}
    counts = shop.server.get("/v1/orders/counts", by="status", **query).expect()["data"]
    assert counts == [{"status": "paid", "count": 2}, {"status": "pending", "count": 1}]
    for by in [[], "buyer", ""]:
        shop.server.get("/v1/orders/counts", by=by, **query).refused(400, "invalid_parameter", "by")


def test_date_is_the_start_of_that_day_in_tz(shop):
    # The clocks in New York went forward on 10 March 2024, so that day had 23 hours.
    times = ["10T04:59:59.999", "10T05:00:00.000", "11T03:59:59.999", "11T04:00:00.000"]
    shop.load([{"ref": time, "created_at": f"2024-03-{time}Z"} for time in times])
    day = {"from_": "2024-03-10", "to": "2024-03-11", "order": "asc"}
    assert refs(shop.orders(**day)) == times[:2]
    assert refs(shop.orders(tz="America/New_York", **day)) == times[1:3]
    assert shop.orders(from_="2024-03-11", to="2024-03-10") == []
    assert len(shop.orders(from_="1900-01-01", to="9999-12-31")) == 4


def test_tz_defaults_to_the_servers_timezone(store, start_server):
    shop = Shop(start_server("--timezone", "Asia/Shanghai", store=store))
    order = shop.create(status="paid", created_at="2024-02-29T16:00:00Z")
    assert shop.orders(from_="2024-03-01") == [order]
    assert shop.orders(from_="2024-03-01", tz="UTC") == []
    assert len(shop.entries(from_="2024-03-01")) == 1
    assert shop.balances(at="2024-03-01") == {}
    assert shop.balances(at="2024-03-01", tz="UTC") == {"GBP": "-10"}
