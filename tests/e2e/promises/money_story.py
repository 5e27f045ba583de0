"""The recorded legs, holds, expiry, rules and closed books. `ask` is a Recorder. It all happens a
year before story.py, so that closing these books does not stop that shop."""

from shop import at
from story import order

YEAR = 366 * 86_400


def then(second):
    return at(second - YEAR)


def sale(ref, second, **fields):
    usual = {"buyer": "wallet:di", "seller": "stall", "symbol": "EUR", "amount": "20.00"}
    return order(ref, second - YEAR, **(usual | fields))


FEE = {"name": "fee", "to": "platform", "amount": "2.00"}
LEGS = [
    FEE,
    {"name": "card", "to": "provider", "amount": "0.30", "refundable": False},
    {"name": "stock", "from": "stock:cup", "to": "sold", "symbol": "CUP", "amount": "2"},
]
CUPS = [{"sku": "CUP", "quantity": "2", "price": "10.00"}]
CHECKOUT = sale("checkout", 1, hold=True, legs=LEGS, items=CUPS, tags=["pay_1", "标签"])
STILL_HELD = sale("open", 2, amount="5.5", hold=True, legs=LEGS, expires_at="2100-01-01T00:00:00Z")
EXPIRED = sale("expired", 3, hold=True, expires_at=then(30))
PAID_ELSEWHERE = sale("elsewhere", 4, amount="1", hold=True, expires_at=then(150))
ERASED = sale(
    "erased", 5, buyer="eve", status="paid", detail={"phone": "555-0111", "country": "NZ"}
)
RETURN = {
    "ref": "one cup",
    "amount": "10.00",
    "at": then(70),
    "reason": "chipped",
    "items": [{"sku": "CUP", "quantity": "1"}],
    "legs": [{"name": "fee", "amount": "1.00"}, {"name": "stock", "amount": "1"}],
}


def write_all(ask, is_sharded):
    """Returns a batch that can be sent again. It asks a sharded store for nothing that it refuses
    as unsupported, because a later build may take that."""
    write_rules(ask)
    ask(
        "POST",
        "/v1/orders",
        sale("top-up", 0, buyer="cards", seller="wallet:di", amount="100", status="paid"),
    )
    id_ = ask("POST", "/v1/orders", CHECKOUT)["id"]
    ask("POST", "/v1/orders", STILL_HELD)
    for due in EXPIRED, PAID_ELSEWHERE:
        ask("POST", "/v1/orders", due)
        ask("POST", "/v1/orders", due)  # the repeat finds it expired, without the sweep
    patch = {"status": "paid", "updated_at": then(70)}  # as late as the refund, to be repeatable
    capture = [{"id": id_, "patch": patch}, {"id": id_, "refund": RETURN}]
    batch = {"atomic": True, "ref": "capture", "orders": capture}
    ask("POST", "/v1/orders/batch", batch)
    ask("POST", "/v1/orders/batch", batch | {"orders": capture[:1]})
    ask("POST", f"/v1/orders/{id_}/refunds", RETURN | {"ref": "two cups", "amount": "11"})

    write_reversals(ask)
    if not is_sharded:
        there = sale("there", 9, seller="wallet:ed", status="paid")
        back = sale("back", 10, buyer="wallet:ed", seller="wallet:di", status="paid", legs=[FEE])
        ask("POST", "/v1/orders/batch", {"atomic": True, "orders": [there, back]})
    ask(
        "POST",
        "/v1/orders",
        sale("chargeback", 11, buyer="wallet:flo", status="paid", override=True),
    )
    ask("PUT", "/v1/books", {"closed_before": then(200)})
    ask("PUT", "/v1/books", {"closed_before": then(100)})
    ask("PUT", "/v1/books", {"closed_before": then(100), "reopen": True})
    return batch


def write_rules(ask):
    ask("PUT", "/v1/rules/wallets", {"prefix": "wallet:", "min_balance": "0", "decimals": 2})
    ask("PUT", "/v1/rules/house", {"party": "wallet:house", "symbol": "EUR", "min_balance": None})
    ask("PUT", "/v1/rules/gone", {"prefix": "", "decimals": 0})
    ask("DELETE", "/v1/rules/gone")
    ask("DELETE", "/v1/rules/gone")


def write_reversals(ask):
    path = "/v1/orders/" + ask("POST", "/v1/orders", sale("cancelled", 6, legs=[FEE]))["id"]
    ask("PATCH", path, {"amount": "15"})
    changed = {"amount": "15", "legs": LEGS, "tags": ["pay_1"], "hold": True}
    ask("PATCH", path, changed | {"updated_at": then(40)})
    ask("PATCH", path, {"status": "paid", "updated_at": then(41)})
    ask("PATCH", path, {"status": "cancelled", "updated_at": then(42)})
    card = {"ref": "card", "amount": "0", "legs": [{"name": "card", "amount": "0.10"}]}
    ask("POST", f"{path}/refunds", card | {"at": then(43)})

    for second, refunded in (50, "0"), (51, "0.50"):
        legs = [FEE | {"refunded": refunded}]
        mirrored = sale(
            "mirrored", 7, buyer="gil", status="paid", legs=legs, updated_at=then(second)
        )
        unpaid = sale("unpaid", 8, buyer="gil", expires_at=then(20), updated_at=then(second))
        ask("POST", "/v1/orders/batch", {"orders": [mirrored, unpaid], "on_conflict": "update"})

    path = "/v1/orders/" + ask("POST", "/v1/orders", ERASED)["id"]
    ask("POST", f"{path}/refunds", {"ref": "r", "amount": "1", "reason": "rang us", "at": then(60)})
    ask("POST", "/v1/accounts/eve/erase", {"keep": ["country"]})


def read_all(ask, batch):
    """It changes nothing, and no answer depends on the day: once the batch's ref is forgotten,
    each of its entries is still a repeat."""
    for repeat in CHECKOUT, STILL_HELD, EXPIRED, ERASED:
        ask("POST", "/v1/orders", repeat)
    ask("POST", "/v1/orders", CHECKOUT | {"legs": LEGS[:2]})
    ask("POST", "/v1/orders", sale("too much", 300, amount="99", hold=True))
    ask("POST", "/v1/orders", sale("too fine", 300, amount="0.001"))
    ask("POST", "/v1/orders", sale("too late", 99, amount="1", status="paid"))
    ask("POST", "/v1/orders/batch", batch)
    for target in (
        "orders?tag=pay_1",
        "rules?",
        "accounts?prefix=wallet:",
        "accounts/stall/entries?",
    ):
        page = ask("GET", f"/v1/{target}&limit=1")
        ask("GET", f"/v1/{target}&limit=20&cursor={page['next_cursor']}")
    for target in (
        "books",
        "orders?seller=stall",
        "accounts/stock:cup/balances",
        "accounts/platform/entries",
        f"accounts?symbol=CUP&at={then(100)}",
        "accounts?symbol=EUR&format=csv",
    ):
        ask("GET", f"/v1/{target}")


def read_stored(ask):
    """A statement has the orders' ids, which only the same data has again."""
    ask("GET", f"/v1/accounts/stall/entries?to={then(100)}&format=csv")
