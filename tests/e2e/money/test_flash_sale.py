"""Far more buyers than units, on many connections."""

from imports import eventually, result
from shop import all_at_once, at
from victim import Client, Victim

BUYERS = 10_000
UNITS = 100
UNPAID = 40
CONNECTIONS = 20
STOCK = {"symbol": "LAMP", "amount": "1"}


def reservation(buyer, store):
    order = {"ref": "sale", "hold": True, "expires_at": "2100-01-01T00:00:00Z"}
    if store != "embedded":  # it guards only an order's buyer
        return order | STOCK | {"buyer": "stock", "seller": buyer}
    legs = [STOCK | {"name": "stock", "from": "stock", "to": "sold"}]
    return order | {"buyer": buyer, "seller": "shop", "symbol": "EUR", "amount": 19, "legs": legs}


def race(victim, store, buyers):
    """The ids of the reservations that were accepted. The server is killed while they sell."""
    size = 1 if store == "embedded" else 10  # to spare the databases' round trips

    def reserve(connection):
        client, won, own = Client(victim), [], buyers[connection::CONNECTIONS]
        for start in range(0, len(own), size):
            if (connection, start) == (0, size):
                victim.kill()
                victim.start()
            orders = [reservation(f"buyer-{number}", store) for number in own[start : start + size]]
            won += decide(client, orders)
        client.close()
        return won

    return [id_ for won in all_at_once(CONNECTIONS, reserve) for id_ in won]


def decide(client, orders):
    def attempt():
        results = client.require("POST", "/v1/orders/batch", {"orders": orders})["results"]
        codes = {one["error"]["code"] for one in results if "error" in one}
        assert codes <= {"insufficient_funds", "unavailable"}, results
        return "unavailable" not in codes and results

    return [one["id"] for one in eventually(attempt) if "error" not in one]


def test_ten_thousand_buyers_get_exactly_the_hundred_units(store, server, run):
    def stock():
        (account,) = server.get("/v1/accounts/stock/balances").expect()["data"]
        return int(account["balance"]), int(account["held"])

    def patch(ids, **fields):
        batch = {"orders": [{"id": id_, "patch": fields} for id_ in ids]}
        results = server.post("/v1/orders/batch", batch).expect()["results"]
        assert {one["result"] for one in results} == {"updated"}

    server.request("PUT", "/v1/rules/stock", {"party": "stock", "min_balance": 0}).expect()
    delivery = {"buyer": "supplier", "seller": "stock", "amount": UNITS, "status": "paid"}
    server.post("/v1/orders", STOCK | delivery).expect(201)
    victim = Victim(server)

    winners = race(victim, store, range(BUYERS))
    assert len(set(winners)) == len(winners) == UNITS
    assert stock() == (UNITS, UNITS)

    patch(winners[UNPAID:], status="paid")
    patch(winners[:UNPAID], expires_at=at(0))
    eventually(lambda: stock() == (UNPAID, 0))
    latecomers = race(victim, store, range(BUYERS, BUYERS + 1_000))
    assert len(latecomers) == UNPAID

    patch(latecomers, status="paid")
    assert stock() == (0, 0)
    report = result(run("verify", "--json", "--server", server.url))
    assert (report["orders"], report["differences"]) == (1 + UNITS + UNPAID, 0)
