"""Balances, ledger entries and funds."""

import random
from collections import Counter
from decimal import Decimal

import pytest
from shop import all_at_once, at


def test_unseen_party_has_an_empty_account(shop):
    assert shop.server.get(shop.account("balances")).expect() == {"data": []}
    assert shop.server.get(shop.account("entries")).expect() == {"data": [], "next_cursor": None}


def test_each_change_in_settled_is_posted_to_both_sides(shop):
    order = shop.create(amount="15.30", created_at=at(0))
    assert shop.entries() == []
    shop.patch(order, status="paid", updated_at=at(1)).expect()
    shop.patch(order, status="shipped", updated_at=at(2)).expect()
    shop.refund(order, ref="r", amount="5.00", at=at(3)).expect(201)

    common = {"order_id": order["id"], "symbol": "GBP", "counterparty": shop.seller}
    common |= {"ref": None, "type": "order", "leg": None}
    assert shop.entries() == [
        common | {"version": 4, "at": at(3), "amount": "5.00", "balance": "-10.30"},
        common | {"version": 2, "at": at(1), "amount": "-15.30", "balance": "-15.30"},
    ]
    sellers = shop.entries(shop.seller, order="asc")
    assert [(entry["counterparty"], entry["amount"], entry["balance"]) for entry in sellers] == [
        (shop.buyer, "15.30", "15.30"),
        (shop.buyer, "-5.00", "10.30"),
    ]


def test_symbols_are_summed_apart_with_their_most_precise_term(shop):
    amounts = [("GBP", "1.5"), ("GBP", "2.250"), ("GBP", "-1"), ("BTC", "0.1"), ("BTC", "0.2")]
    shop.load(
        [{"symbol": symbol, "amount": amount, "status": "paid"} for symbol, amount in amounts]
    )
    assert shop.server.get(shop.account("balances", shop.seller)).expect() == {
        "data": [
            {"symbol": "BTC", "balance": "0.3", "held": "0", "available": "0.3"},
            {"symbol": "GBP", "balance": "2.750", "held": "0", "available": "2.750"},
        ]
    }
    assert shop.balances() == {"BTC": "-0.3", "GBP": "-2.750"}


def test_sum_of_56_digit_amounts_is_exact(shop):
    shop.load([{"amount": "9" * 38 + "." + "9" * 18, "status": "paid"}] * 100)
    total = "9" * 40 + "." + "9" * 16 + "00"
    assert shop.balances(shop.seller) == {"GBP": total}
    assert shop.entries()[0]["balance"] == "-" + total


def test_order_with_oneself_is_listed_once_and_posted_debit_first(shop):
    order = shop.create(seller=shop.buyer, status="paid")
    assert shop.server.walk("/v1/orders", party=shop.buyer) == [order]
    entries = shop.entries(order="asc", limit=1)
    assert [(entry["amount"], entry["balance"]) for entry in entries] == [
        ("-10", "-10"),
        ("10", "0"),
    ]
    assert shop.entries(limit=1) == entries[::-1]


def test_past_balance_counts_the_entries_before_that_time(shop):
    shop.load([{"status": "paid", "created_at": at(seconds)} for seconds in [10, 20]])
    past = [shop.balances(at=at(seconds)).get("GBP") for seconds in [10, 10.001, 20, 20.001]]
    assert past == [None, "-10", "-10", "-20"]


def test_running_balances_hold_when_history_arrives_out_of_order(shop):
    rng = random.Random(2)
    orders = [
        {
            "status": "paid",
            "symbol": rng.choice(["GBP", "EUR", "BTC"]),
            "amount": str(Decimal(rng.choice([-1, 1]) * rng.randint(1, 9999)) / 100),
            "created_at": at(rng.randrange(100)),
        }
        for _ in range(600)
    ]
    made = shop.load(orders[:300]) + shop.load(orders[300:])
    running = Counter()
    ledger = []
    for made_id, order in sorted(
        zip(made, orders, strict=True), key=lambda x: (x[1]["created_at"], int(x[0]))
    ):
        running[order["symbol"]] += Decimal(order["amount"])
        ledger.append((made_id, order["created_at"], order["symbol"], running[order["symbol"]]))

    def entries(**query):
        found = shop.entries(shop.seller, **query)
        return [(e["order_id"], e["at"], e["symbol"], Decimal(e["balance"])) for e in found]

    assert entries(limit=1000) == ledger[::-1]
    assert entries(order="asc", limit=41) == ledger
    part = [row for row in ledger if at(20) <= row[1] < at(70) and row[2] != "EUR"]
    assert entries(symbol=["GBP", "BTC"], from_=at(20), to=at(70)) == part[::-1]
    assert len(shop.server.get(shop.account("entries")).expect()["data"]) == 20
    for symbol, balance in shop.balances().items():
        assert Decimal(balance) + running[symbol] == 0


def test_cursor_belongs_to_its_account_and_query(shop):
    shop.load([{"status": "paid"}] * 2)
    cursor = shop.server.get(shop.account("entries"), limit=1).expect()["next_cursor"]
    assert len(shop.entries(cursor=cursor)) == 1
    for reply in [
        shop.server.get(shop.account("entries", shop.seller), cursor=cursor),
        shop.server.get(shop.account("entries"), cursor=cursor, symbol="GBP"),
        shop.server.get(shop.account("entries"), cursor=cursor, order="asc"),
        shop.server.get(shop.account("entries"), cursor=cursor, to=at(0)),
        shop.server.get(shop.account("entries"), cursor=cursor[:-2]),
        shop.page(cursor=cursor),
    ]:
        reply.refused(400, "invalid_parameter", "cursor")


@pytest.mark.parametrize(
    "party", ["a/b", "a%2Fb", "张 三", "who?#", "a+b", "..", "{party}", "界" * 84 + "end"]
)
def test_party_is_percent_encoded_in_the_path(shop, party):
    shop.create(seller=party, status="paid")
    assert shop.balances(party) == {"GBP": "10"}
    assert len(shop.entries(party)) == 1


@pytest.mark.parametrize("part", ["balances", "entries"])
def test_bad_party(shop, part):
    for party in ["", "%00", "%FF", "x" * 256]:
        shop.server.get(f"/v1/accounts/{party}/{part}").refused(400, "invalid_parameter", "party")


@pytest.mark.parametrize(
    ("part", "query"),
    [
        ("balances", {"at": "noon"}),
        ("balances", {"tz": "Nowhere"}),
        ("entries", {"limit": 1001}),
        ("entries", {"symbol": ""}),
        ("entries", {"from": "noon"}),
        ("entries", {"order": "up"}),
        ("entries", {"page": 2}),
    ],
)
def test_bad_parameter(shop, part, query):
    shop.server.get(shop.account(part), **query).refused(400, "invalid_parameter", *query)


def deposit(shop, amount, **fields):
    return shop.create(
        buyer=shop.name("bank"), seller=shop.buyer, amount=amount, status="paid", **fields
    )


def test_funds_may_be_spent_to_the_last_digit(shop):
    deposit(shop, "10", created_at="2999-01-01T00:00:00Z")
    paying = {"status": "paid", "require_funds": True}
    shop.post(amount="10.000000000000000001", **paying).refused(409, "insufficient_funds")
    shop.post(symbol="EUR", **paying).refused(409, "insufficient_funds")
    order = shop.create(ref="r", created_at=at(0), **paying)
    assert shop.post(ref="r", **paying).expect(200) == order
    assert shop.balances() == {"GBP": "0"}


def test_funds_are_checked_when_an_order_settles(shop):
    order = shop.create(require_funds=True)
    shop.patch(order, status="paid", require_funds=True).refused(409, "insufficient_funds")
    assert shop.get(order) == order
    deposit(shop, "10")
    shop.patch(order, status="paid", require_funds=True).expect()


def test_a_refusal_names_the_account_and_what_it_has(shop):
    deposit(shop, "2.50")
    error = shop.post(status="paid", require_funds=True).expect(409)["error"]
    assert (error["party"], error["symbol"], error["available"]) == (shop.buyer, "GBP", "2.50")


def test_a_seller_is_overdrawn_only_without_require_funds(shop, store):
    order = shop.create(status="paid")
    shop.create(amount="-4", status="paid")
    for reply in (
        shop.post(amount="-25", status="paid", require_funds=True),
        shop.patch(order, status="cancelled", require_funds=True),
        shop.refund(order, ref="r", amount="10", require_funds=True),
    ):
        if store == "embedded":
            assert reply.expect(409)["error"]["party"] == shop.seller
        else:
            reply.refused(400, "unsupported")
    shop.refund(order, ref="r", amount="10").expect(201)
    assert shop.balances(shop.seller) == {"GBP": "-4"}


def test_fifty_racing_payments_against_funds_for_five(shop):
    deposit(shop, "50")
    replies = all_at_once(50, lambda _: shop.post(status="paid", require_funds=True))
    outcomes = Counter(reply.json.get("error", {}).get("code") for reply in replies)
    assert outcomes == {None: 5, "insufficient_funds": 45}
    assert (shop.balances(), shop.balances(shop.seller)) == ({"GBP": "0"}, {"GBP": "50"})
