"""accounts, statement, rules and books, and what get, list and balance show of money."""

import json

import pytest
from shop import Shop, at


@pytest.fixture
def ask(run, server):
    """Runs a command that must succeed against the server, and returns its lines as words."""

    def output(*words):
        done = run(*words, "--server", server.url)
        assert done.returncode == 0, done.stderr
        return [line.split() for line in done.stdout.splitlines()]

    return output


def test_orders_and_accounts(server, ask, run, tmp_path):
    shop = Shop(server)
    shop.buyer, shop.seller = "ann", "shop"
    fee = {"name": "fee", "to": "platform", "amount": "2"}
    paid = shop.create(ref="A", status="paid", created_at=at(0), legs=[fee], override=True)
    shop.refund(paid, ref="R", amount="1", at=at(1), reason="late").expect(201)
    held = shop.create(amount="3", hold=True, tags=["pi_1"])

    shown = ask("get", paid["id"])
    assert ["fee", "shop", "platform", "GBP", "2", "2", "0", "true"] in shown
    assert ["R", "1", at(1), "late"] in shown
    assert ["1", at(0), "paid", "10", "true"] in shown
    shown = ask("get", held["id"])
    assert all(line in shown for line in (["tags", '["pi_1"]'], ["ann", "GBP", "3"]))
    assert [line[0] for line in ask("list", "--tag", "pi_1")] == ["ID", held["id"]]
    assert ask("balance", "ann")[1] == ["GBP", "-9", "3", "-12"]

    *first, more = ask("accounts", "--limit", "2")
    assert first[1:] == [["ann", "GBP", "-9", "3", "-12"], ["platform", "GBP", "2", "0", "2"]]
    assert ask("accounts", *more[-2:])[1:] == [["shop", "GBP", "7", "0", "7"]]
    past = ask("accounts", "--prefix", "s", "--at", at(1))
    assert past == [["PARTY", "SYMBOL", "BALANCE"], ["shop", "GBP", "8"]]
    assert ask("accounts", "--symbol", "EUR") == [["No", "accounts."]]
    assert ask("statement", "shop", "--order", "asc", "--to", at(1))[1:] == [
        [at(0), paid["id"], "A", "order", "platform", "-2", "-2", "GBP", "fee"],
        [at(0), paid["id"], "A", "order", "ann", "10", "8", "GBP"],
    ]

    printed = run("accounts", "--csv", "--server", server.url, encoding=None).stdout
    assert printed == server.get("/v1/accounts", format="csv").body
    assert ask("statement", "shop", "--from", at(1), "--output", "shop.csv") == []
    statement = server.get("/v1/accounts/shop/entries", from_=at(1), format="csv").body
    assert (tmp_path / "shop.csv").read_bytes() == statement
    done = run("statement", "shop", "--to", "noon", "--output", "shop.csv", "--server", server.url)
    assert (done.returncode, (tmp_path / "shop.csv").read_bytes()) == (2, statement)
    done = run("accounts", "--output", "nowhere/all.csv", "--server", server.url)
    assert (done.returncode, "cannot write nowhere/all.csv" in done.stderr) == (1, True)


def test_rules_and_books(server, ask, run):
    assert ask("rules") == [["No", "rules."]]
    ask("rules", "set", "credit", "--prefix", "wallet:", "--min-balance", "-5.00")
    ask("rules", "set", "house", "--party", "wallet:house", "--min-balance", "none")
    assert ask("rules", "set", "cents", "--prefix", "", "--symbol", "EUR", "--decimals", 2)[1:] == [
        ["cents", '""', "EUR", "2"],
        ["credit", '"wallet:"', "-5.00"],
        ["house", "wallet:house", "none"],
    ]
    [[left]] = ask("rules", "delete", "credit", "--json")
    assert json.loads(left)["data"] == server.walk("/v1/rules")
    assert [rule["name"] for rule in server.walk("/v1/rules")] == ["cents", "house"]
    assert run("rules", "delete", "credit", "--server", server.url).returncode == 1
    assert run("rules", "set", "empty", "--party", "a", "--server", server.url).returncode == 2

    assert ask("books")[0][-1] == "open."
    closed = ask("books", "close", "2024-04-01", "--tz", "Asia/Shanghai")
    assert closed[0][-1] == "2024-03-31T16:00:00.000Z."
    assert run("books", "close", "2024-03-01", "--server", server.url).returncode == 2
    assert ask("books", "reopen", "2024-03-01", "--json") == [[f'{{"closed_before":"{at(0)}"}}']]
    assert ask("books", "reopen", "all")[0][-1] == "open."
