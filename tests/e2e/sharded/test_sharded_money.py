"""Rules, closed books, holds and batches' refs, through two servers and across a move."""

from cluster import SHARDS, balance, create, order, total
from imports import eventually, result
from shop import all_at_once

CLOSED = "2025-02-01T00:00:00.000Z"
FAR = "2100-01-01T00:00:00Z"
JANUARY = "2025-01-15T00:00:00Z"


def put(server, path, **body):
    return server.request("PUT", path, body)


def funds(server, party):
    [row] = server.get(f"/v1/accounts/{party}/balances").expect()["data"]
    return row["balance"], row["held"]


def test_rules_and_closed_books_set_through_one_server_bind_the_other(cluster):
    one, other = cluster.serve(), cluster.serve()
    parties = cluster.parties(other)
    fee = [{"name": "fee", "to": "platform", "amount": "1"}]
    for party in parties:
        create(other, buyer="bank", seller=party, amount="31", created_at=JANUARY, legs=fee)

    put(one, "/v1/books", closed_before=CLOSED).expect()
    assert balance(other, "platform") == SHARDS
    put(one, "/v1/rules/wallets", prefix="party-", min_balance="0").expect()
    assert other.get("/v1/books").expect() == {"closed_before": CLOSED}
    for party in parties:
        backdated = order(buyer=party, created_at=JANUARY)
        other.post("/v1/orders", backdated).refused(409, "period_closed")

        def spend(number, party=party):
            return (one, other)[number % 2].post("/v1/orders", order(buyer=party)).status

        assert sorted(all_at_once(8, spend)) == [201] * 3 + [409] * 5
        assert balance(one, party) == 0

    assert other.request("DELETE", "/v1/rules/wallets").status == 204
    create(one, buyer=parties[0])
    assert cluster.verify()["examples"] == []


def test_the_policy_changes_only_while_every_database_answers(cluster):
    server = cluster.serve()
    party = cluster.parties(server)[1]
    put(server, "/v1/rules/cents", prefix="", decimals=2).expect()
    with cluster.down(0):
        put(server, "/v1/rules/cents", prefix="", decimals=3).refused(503, "unavailable")
        assert [rule["decimals"] for rule in server.walk("/v1/rules")] == [2]
        fine = order(buyer=party, amount="0.001")
        server.post("/v1/orders", fine).refused(409, "too_many_decimals")
    eventually(lambda: put(server, "/v1/rules/cents", prefix="", decimals=3).status == 200)
    server.post("/v1/orders", fine).expect(201)


def test_verify_finds_a_shard_whose_readable_rules_differ(cluster):
    server = cluster.serve()
    put(server, "/v1/rules/wallets", prefix="wallet", min_balance="0").expect()
    cluster.sql(2, "UPDATE relay SET value = REPLACE(value, 'wallet', 'x') WHERE name = 'policy'")
    report = cluster.verify("--repair", status=3)
    assert (report["differences"], report["repaired"]) == (1, 0)
    assert "differs between shards 0 and 2" in report["examples"][0]["description"]
    put(server, "/v1/rules/wallets", prefix="wallet", min_balance="0").expect()
    assert cluster.verify()["examples"] == []


def test_a_shard_moves_with_its_rules_holds_tags_receipts_and_due_orders(cluster):
    server = cluster.serve()
    party = cluster.parties(server)[1]
    create(server, buyer="bank", seller=party)
    put(server, "/v1/rules/wallet", party=party, min_balance="0").expect()
    held = order(buyer=party, status="pending", hold=True, tags=[party], expires_at=FAR)
    batch = {"orders": [held], "atomic": True, "ref": party}
    [stored] = server.post("/v1/orders/batch", batch).expect()["results"]

    target = cluster.home(0).address(cluster.name)
    result(cluster.run("shards", "move", 1, "--to", target, "--json"))
    assert cluster.home(1) is cluster.home(0)
    assert cluster.sql(1, "SELECT order_id, next_due > 0 FROM due, head") == [[stored["id"], "1"]]
    server = cluster.serve()
    assert funds(server, party) == ("10", "10")
    server.post("/v1/orders", order(buyer=party)).refused(409, "insufficient_funds")
    repeated = server.post("/v1/orders/batch", batch).expect()["results"]
    assert repeated == [stored | {"result": "exists"}]
    assert total(server, buyer=party, tag=party) == 1
    server.patch(f"/v1/orders/{stored['id']}", {"expires_at": JANUARY}).expect()
    eventually(lambda: funds(server, party) == ("10", "0"))
    assert cluster.verify()["examples"] == []
