"""`orderbase verify` on the embedded store."""

from imports import eventually, result
from shop import Shop


def test_it_prints_totals_by_symbol_of_all_orders_or_of_those_that_changed(start_server, run):
    shop = Shop(start_server())
    shop.create(symbol="GBP", amount="10.50", status="paid")
    shop.create(symbol="EUR", amount="3", status="paid")
    pending = shop.create(symbol="GBP", amount="1.25")

    def verify(*flags):
        return run("verify", "--server", shop.server.url, *flags)

    assert [line.split() for line in verify().stdout.splitlines()[:3]] == [
        ["SYMBOL", "ORDERS", "AMOUNT", "SETTLED"],
        ["EUR", "1", "3", "3"],
        ["GBP", "2", "11.75", "10.50"],
    ]
    shop.patch(pending, status="paid").expect()
    assert result(verify("--incremental", "--json"))["totals"] == [
        {"symbol": "GBP", "orders": 1, "amount": "1.25", "settled": "1.25"}
    ]
    assert verify("--incremental").stdout == "Checked 0 orders: no differences.\n"


def test_a_server_checks_its_changes_on_a_schedule(start_server):
    server = start_server("--verify-changes-every", "1s")
    eventually(lambda: server.get("/internal/system").expect()["last_incremental_verify"])
