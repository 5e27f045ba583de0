"""The list of accounts, and the CSV streams of accounts and entries."""

import csv
import http.client
import io

import pytest
from imports import eventually
from shop import Shop, at

MAX_STREAMS = 16


def rows_of(reply):
    assert (reply.status, reply.headers["Content-Type"]) == (200, "text/csv; charset=utf-8")
    assert reply.body.startswith("\ufeff".encode())
    return list(csv.DictReader(io.StringIO(reply.body.decode("utf-8-sig"), newline="")))


def as_cells(rows):
    return [{key: "" if cell is None else str(cell) for key, cell in row.items()} for row in rows]


def test_accounts_are_listed_by_party_and_symbol(shop):
    prefix = shop.name("club") + ":"
    ann, bob, cat = (prefix + name for name in ("ann", "bob", "猫"))
    paid = {"status": "paid", "buyer": bob, "seller": ann}
    shop.load(
        [
            paid | {"amount": "2.50", "created_at": at(0)},
            paid | {"symbol": "EUR", "created_at": at(10)},
            {"buyer": cat, "hold": True},
        ]
    )

    def accounts(**query):
        found = shop.server.walk("/v1/accounts", prefix=prefix, limit=2, **query)
        streamed = shop.server.get("/v1/accounts", prefix=prefix, format="csv", **query)
        assert rows_of(streamed) == found
        return [tuple(row.values()) for row in found]

    assert accounts() == [
        (ann, "EUR", "10", "0", "10"),
        (ann, "GBP", "2.50", "0", "2.50"),
        (bob, "EUR", "-10", "0", "-10"),
        (bob, "GBP", "-2.50", "0", "-2.50"),
        (cat, "GBP", "0", "10", "-10"),
    ]
    assert [row[0] for row in accounts(symbol=["EUR", "USD"])] == [ann, bob]
    assert accounts(at=at(10)) == [(ann, "GBP", "2.50"), (bob, "GBP", "-2.50")]
    assert accounts(symbol="USD") == []

    cursor = shop.server.get("/v1/accounts", prefix=prefix, limit=1).expect()["next_cursor"]
    for query in {"prefix": ann}, {"symbol": "EUR"}, {"at": at(0)}:
        reply = shop.server.get("/v1/accounts", **{"prefix": prefix, "cursor": cursor} | query)
        reply.refused(400, "invalid_parameter", "cursor")


@pytest.mark.parametrize(
    ("path", "query", "param"),
    [
        ("", {"prefix": "\n"}, "prefix"),
        ("", {"symbol": ""}, "symbol"),
        ("", {"at": "noon"}, "at"),
        ("", {"format": "xlsx"}, "format"),
        ("", {"format": "csv", "limit": 5}, "limit"),
        ("/a/entries", {"format": "csv", "cursor": "00"}, "cursor"),
        ("/a/entries", {"format": "csv", "from": "noon"}, "from"),
    ],
)
def test_a_bad_parameter_is_an_ordinary_reply(shared_server, path, query, param):
    shared_server.get(f"/v1/accounts{path}", **query).refused(400, "invalid_parameter", param)


def test_a_statement_has_every_entry_of_the_pages(shop):
    legs = [{"name": f"leg-{n}", "to": shop.buyer, "amount": "0.25"} for n in range(99)]
    orders = [{"status": "paid", "legs": legs, "created_at": at(n)} for n in range(11)]
    shop.load([*orders, {"ref": "A", "status": "paid", "type": "tip", "created_at": at(20)}])
    for query, count in ({}, 1101), ({"order": "asc", "from": at(1), "to": at(3)}, 200):
        rows = rows_of(shop.server.get(shop.account("entries"), format="csv", **query))
        assert rows == as_cells(shop.entries(limit=1000, **query))
        assert len(rows) == count


def test_names_stay_text_in_a_spreadsheet_and_amounts_stay_numbers(shop):
    leg = {"name": "@fee", "from": shop.buyer, "to": '=cmd|"x",y', "symbol": "+S", "amount": "1.5"}
    shop.create(ref="007", type="-t", amount="0", status="paid", legs=[leg])
    reply = shop.server.get(shop.account("entries"), format="csv")
    [row] = rows_of(reply)
    names = [row[key] for key in ("counterparty", "symbol", "ref", "type", "leg")]
    assert names == ['\'=cmd|"x",y', "'+S", "'007", "'-t", "'@fee"]
    assert b",-1.5,-1.5," in reply.body
    [account] = rows_of(shop.server.get("/v1/accounts", prefix="=cmd", format="csv"))
    assert (account["party"], account["symbol"]) == (names[0], names[1])


@pytest.fixture(scope="module")
def crowded(shared_starter):
    """A server whose trial balance is far larger than a connection's buffers."""
    shop = Shop(shared_starter())

    def legs(order):
        names = (f"p{order:03}-{n:02}".ljust(250, "x") for n in range(100))
        return [{"name": name[:7], "to": name, "symbol": "S" * 250, "amount": 1} for name in names]

    shop.load([{"status": "paid", "legs": legs(order)} for order in range(400)])
    return shop


def start_download(server):
    connection = server.new_connection()
    connection.request("GET", "/v1/accounts?prefix=p&format=csv")
    return connection, connection.getresponse()


def test_a_slow_download_shows_one_moment_and_only_a_few_can_wait(crowded):
    server = crowded.server
    downloads = [start_download(server) for _ in range(MAX_STREAMS)]
    assert {reply.status for _, reply in downloads} == {200}
    server.get("/v1/accounts", format="csv").refused(503, "overloaded")
    assert rows_of(server.get(crowded.account("entries"), format="csv", to=at(0))) == []

    crowded.create(seller="pz-late", status="paid")
    text = downloads[0][1].read()
    assert (text.count(b"\r\n"), b"pz-late" in text) == (40_001, False)
    for connection, reply in downloads:
        reply.close()
        connection.close()
    path = "/v1/accounts?format=csv&prefix=p0"
    eventually(lambda: server.request("HEAD", path).status == 200)


def test_a_lone_back_office_passes_a_stream_on_and_its_failure_too(crowded, start_server):
    server = crowded.server
    office = start_server("--server", server.url, command="backoffice")
    for path in "/v1/accounts?prefix=p0&format=csv", crowded.account("entries?format=csv"):
        direct, passed_on = server.get(path), office.get(path)
        assert passed_on.body == direct.body
        for header in "Content-Type", "Content-Disposition":
            assert passed_on.headers[header] == direct.headers[header]
        assert office.request("HEAD", path).status == 200
    office.get("/v1/accounts", format="csv", at="noon").refused(400, "invalid_parameter", "at")

    connection, reply = start_download(office)
    assert reply.status == 200
    server.kill()
    with pytest.raises((ConnectionError, http.client.IncompleteRead)):
        reply.read()
    connection.close()
    server.start()
