"""What is recorded: a small shop that, with money_story.py, uses every public route but
/v1/cluster. `ask` is a Recorder."""

from urllib.parse import quote

from shop import at

LARGEST = "9" * 38 + "." + "9" * 18
ITEMS = [
    {"sku": "MUG", "name": "马克杯", "quantity": "3", "price": "2.50", "detail": {"colour": "red"}},
    {},
]


def order(ref, second, **fields):
    usual = {"buyer": "ann", "seller": "shop", "symbol": "GBP", "amount": "7.50"}
    return usual | {"ref": ref, "created_at": at(second)} | fields


FIRST = order("A", 0, items=ITEMS, detail={"note": "copper kettle", "gift": [True, None]})
PRIVATE = order("P", 1, buyer="张三", status="paid", detail={"phone": "555-0100"})
REPRICED = order("R", 9, buyer="cy", detail={"phone": "555-0199"})


def write_orders(ask):
    path = "/v1/orders/" + ask("POST", "/v1/orders", FIRST)["id"]
    ask("PATCH", path, {"status": "paid", "updated_at": at(60), "if_version": 1})
    ask("PATCH", path, {"detail": {"gift": None}, "updated_at": at(90), "if_status": "paid"})
    ask("POST", f"{path}/refunds", {"ref": "back", "amount": "2.5", "at": at(120)})
    ask("POST", "/v1/orders/" + ask("POST", "/v1/orders", PRIVATE)["id"] + "/erase")
    others = [
        order("B", 2, buyer="bob", amount=LARGEST, status="completed", symbol="元"),
        order("C", 3, buyer="shop", amount="-3", status="paid", type="transfer"),
        order(None, 4, status="refunded", updated_at=at(50)),
        order("bad", 5, amount="x"),
    ]
    ask("POST", "/v1/orders/batch", {"orders": others})
    repriced = "/v1/orders/" + ask("POST", "/v1/orders", REPRICED)["id"]
    ask("PATCH", repriced, {"amount": "9", "status": "paid", "updated_at": at(70)})
    ask("POST", f"{repriced}/erase")
    back = {"ref": "back", "amount": "1", "at": at(80)}
    ask("POST", f"{repriced}/refunds", back | {"if_version": 2})
    ask("POST", f"{repriced}/refunds", back | {"if_version": 3})
    for second, status in (10, "pending"), (30, "shipped"), (40, "shipped"), (20, "paid"):
        mirrored = order("M", 6, status=status, updated_at=at(second))
        ask("POST", "/v1/orders/batch", {"orders": [mirrored], "on_conflict": "update"})

    ask("POST", "/v1/orders", FIRST | {"amount": "8"})
    ask("POST", "/v1/orders", order("F", 7, status="paid", require_funds=True))
    ask("POST", "/v1/orders", FIRST | {"colour": "red"})
    ask("POST", "/v1/orders", "{")
    ask("POST", "/v1/orders/batch", {"orders": [order("G", 8), {}], "atomic": True})
    ask("POST", "/v1/orders/restore", {"orders": [{}]})
    ask("PATCH", path, {"status": "pending"})
    ask("PATCH", path, {"status": "shipped", "if_version": 1})
    ask("POST", f"{path}/refunds", {"ref": "more", "amount": "100"})
    ask("DELETE", path)
    return path


def write_counts(ask):
    increments = [{"name": "views", "member": "mug", "by": 5}, {"name": "views"}, {"name": "gone"}]
    ask("POST", "/v1/counters", {"increments": increments, "ref": "once"})
    ask("POST", "/v1/counters", {"increments": increments, "ref": "once"})
    members = [
        {"member": f"p{n}", "set": {"title": f"T{n}"}, "add": {"likes": n // 2}} for n in range(5)
    ]
    ask("POST", "/v1/boards/posts/members", {"members": members})
    for name in "best", "gone":
        ask("POST", "/v1/boards/posts/snapshots", {"name": name, "by": "likes", "limit": 2})
    for path in "counters/gone", "boards/gone", "boards/posts/members/p0":
        ask("DELETE", f"/v1/{path}")


def read_all(ask, first_path, has_office):
    """It changes nothing, and no answer depends on the day."""
    ask("POST", "/v1/orders", FIRST)
    ask("POST", "/v1/orders", PRIVATE)
    ask("POST", "/v1/orders", REPRICED)
    ask("POST", f"{first_path}/refunds", {"ref": "back", "amount": "2.50"})
    lists = [
        "orders?seller=shop&total=true",
        "orders?party=ann&status=paid&status=shipped&order=asc",
    ]
    lists += ["accounts/shop/entries?symbol=GBP", "counters?", "boards?"]
    lists += ["search?min_amount=0&sort=created_at"] * has_office
    for target in lists:
        page = ask("GET", f"/v1/{target}&limit=3")
        if page["next_cursor"]:
            ask("GET", f"/v1/{target}&limit=3&cursor={page['next_cursor']}")
    targets = [
        first_path.removeprefix("/v1/"),
        "orders?ref=B",
        "orders?buyer=ann&seller=shop&from=2024-03-01&to=2024-03-02&tz=Asia/Tokyo&limit=1&page=2",
        "orders?ref=A&limit=0",
        "orders/counts?by=status&seller=shop",
        "accounts/shop/balances",
        f"accounts/ann/balances?at={at(100)}",
        f"accounts/{quote('张三')}/entries",
        "counters/views",
        "counters/views?member=mug",
        "counters/views/top",
        "counters/views/series?step=2s",
        "boards/posts?by=likes&get=title&offset=1",
        "boards/posts/members/p3?by=likes",
        "boards/best?by=title&order=asc",
        "whoami",
    ]
    targets += has_office * [
        "search?q=kettle&sku=MUG&total=true",
        "search?q=555-0100",
        "reports?group_by=day,status&seller=shop",
        "reports?group_by=sku&sort=amount&limit=1",
    ]
    for target in targets:
        ask("GET", f"/v1/{target}")


def read_stored(ask):
    """What only the same data can answer again."""
    ask("GET", "/v1/imports")
    ask("GET", "/v1/orders?buyer=imported&total=true&page=100&limit=3")
    ask("GET", "/v1/accounts/wholesale/balances")
    page = ask("GET", "/v1/changes?limit=2")
    ask("GET", f"/v1/changes?limit=2&cursor={page['next_cursor']}")
