"""Imports of legs, tags and holds, and into a store with rules or closed books."""

import csv
import io
import json

import pytest
from cluster import order
from guarded import SECRETS, tokens_toml
from imports import result

ROWS = "ref,buyer,symbol,amount,date\n1,bo,EUR,5,2025-01-05\n2,ann,EUR,7,2025-03-05\n"
FEE = {"name": "fee", "to": "bank", "amount": "0.30", "refundable": False}
STOCK = {"name": "a;=b", "from": "shelf", "to": "sold", "symbol": "MUG", "amount": "2"}


def set_floor(server):
    server.request("PUT", "/v1/rules/wallets", {"party": "ann", "min_balance": "0"}).expect()


def close_books(server, before="2025-02-01"):
    server.request("PUT", "/v1/books", {"closed_before": before}).expect()


@pytest.fixture
def load(run, tmp_path):
    (tmp_path / "in.csv").write_text(ROWS)
    return lambda *flags, **options: run("import", "in.csv", "--json", *flags, **options)


def assert_stops(done, *words):
    assert (done.returncode, done.stdout) == (1, ""), done.stderr
    assert [word for word in (*words, "Nothing was written") if word not in done.stderr] == []


def test_a_floor_stops_it_until_it_is_overridden_and_a_repeat_passes(server, load):
    place = ["--server", server.url]
    set_floor(server)
    for flags in [], ["--dry-run"]:
        assert_stops(load(*place, *flags), "in.csv: line 3", '"ann"', '"wallets"', "--override")
    assert server.walk("/v1/orders", buyer="bo") == server.get("/v1/imports").json["data"] == []
    assert result(load(*place, "--override"))["created"] == 2
    assert server.walk("/v1/orders", buyer="ann")[0]["history"][0]["override"]
    close_books(server, "2025-06-01")
    assert result(load(*place))["exists"] == 2
    assert result(load(*place, "--update"))["exists"] == 2
    assert result(load(*place, "--dry-run"))["rejected"] == 0
    assert result(load(*place, "--update", "--override"))["exists"] == 2


def test_closed_books_stop_an_import_into_a_folder(start_server, load):
    server = start_server()
    close_books(server)
    assert "were not checked" in load("--data", server.data, "--dry-run").stderr
    server.stop()
    for flags in ["--dry-run"], ["--override"]:
        assert_stops(load("--data", server.data, *flags), "line 2", '"bo"', "2025-02-01")
    assert result(load("--data", server.data, "--skip-when", "ref=1"))["created"] == 1


def test_only_an_admin_overrides(start_server, load, tmp_path):
    (tmp_path / "tokens.toml").write_text(tokens_toml())
    flags = ["--server", start_server("--config", tmp_path / "tokens.toml").url, "--override"]
    refused = load(*flags, env={"ORDERBASE_TOKEN": SECRETS["write"]})
    assert (refused.returncode, "admin" in refused.stderr) == (1, True)
    assert result(load(*flags, env={"ORDERBASE_TOKEN": SECRETS["admin"]}))["created"] == 2


def test_a_restore_passes_rules_but_not_closed_books(start_server, run):
    source, target = start_server(), start_server()
    january = {"created_at": "2025-01-05T00:00:00Z"}
    source.post("/v1/orders", order(**january)).expect(201)
    later = source.post("/v1/orders", order(ref="a", status="pending", **january)).expect(201)

    def move():
        assert run("export", "--server", source.url, "--output", "all.jsonl").returncode == 0
        return run("import", "all.jsonl", "--json", "--server", target.url)

    set_floor(target)
    assert result(move())["created"] == 2
    close_books(target)
    assert result(move())["exists"] == 2
    payment = {"status": "paid", "updated_at": "2025-01-06T00:00:00Z"}
    source.patch(f"/v1/orders/{later['id']}", payment).expect()
    assert_stops(move(), "all.jsonl: line ", "2025-02-01")


def test_a_column_called_tags_is_detail_and_the_preview_says_so(run, tmp_path):
    (tmp_path / "in.csv").write_text('ref,Total (EUR),Tags\n1,5,"a, b"\n')
    preview = ["import", "in.csv", "--dry-run", "--json", "--data", "none"]
    done = run(*preview)
    assert result(done)["first_orders"][0]["detail"] == {"Tags": "a, b"}
    assert "add --map tags=Tags" in done.stderr
    assert result(run(*preview, "--map", "tags=Tags"))["first_orders"][0]["tags"] == ["a", "b"]
    assert not (tmp_path / "none").exists()


@pytest.fixture
def marketplace(start_server):
    server = start_server()

    def create(ref, **fields):
        stored = server.post("/v1/orders", order(ref=ref, **fields)).expect(201)
        return f"/v1/orders/{stored['id']}"

    create("plain")
    terms = {"hold": True, "tags": ["a,b", "=1;c"], "expires_at": "2999-01-01T00:00:00Z"}
    create("held", status="pending", legs=[FEE, STOCK], **terms)
    part = {"ref": "r", "amount": "4", "legs": [{"name": STOCK["name"], "amount": "1"}]}
    server.post(create("part", legs=[FEE, STOCK]) + "/refunds", part).expect(201)
    server.patch(create("whole", legs=[FEE, STOCK]), {"status": "refunded"}).expect()
    return server


@pytest.mark.parametrize("name", ["all.csv", "all.jsonl"])
def test_an_export_gives_the_same_orders_and_accounts(marketplace, start_server, run, name):
    def contents(server):
        fields = "ref", "status", "settled", "refunded", "legs", "tags", "hold", "expires_at"
        orders = server.walk("/v1/orders", buyer="ann")
        accounts = server.walk("/v1/accounts")
        return sorted([one.get(field) for field in fields] for one in orders), accounts

    target = start_server()
    assert run("export", "--server", marketplace.url, "--output", name).returncode == 0
    assert result(run("import", name, "--json", "--server", target.url))["created"] == 4
    assert contents(target) == contents(marketplace)


def test_a_csv_export_has_the_new_columns_last_and_admits_what_it_cannot_restore(marketplace, run):
    stored = marketplace.post("/v1/orders", order(legs=[FEE], tags=["kept"])).expect(201)
    marketplace.patch(f"/v1/orders/{stored['id']}", {"status": "cancelled"}).expect()
    text = marketplace.get("/v1/export", format="csv", tag="kept").body.decode("utf-8-sig")
    header, row = csv.reader(io.StringIO(text))
    assert header[14:] == ["version", "legs", "tags", "hold", "expires_at"]
    assert (json.loads(row[15])[0]["settled"], row[16:]) == ("0.30", ['["kept"]', "", ""])
    done = run("import", "-", "--json", "--data", "new", input=text)
    assert (result(done, 3)["rejected"], "JSON Lines export" in done.stderr) == (1, True)
