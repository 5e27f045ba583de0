"""generate and import."""

import json
from decimal import Decimal

import pytest
from imports import result

SALES = """\
Invoice No,Date,Customer,Product,Qty,Price
1,2025-01-15 09:00,ann,Mug,2,4.50
1,2025-01-15 09:00,ann,Tray,1,11.00
2,2025-01-16 09:00,,Mug,1,4.50
"""
BAD_ROWS = "3,2025-01-17,bob,Mug,1,4.50\n3,2025-01-17,bob,Tray,\x1b[2J,11.00\n"


def test_generate_creates_a_seeds_orders_once(run, server):
    def generate(count, seed):
        words = ["--count", count, "--seed", seed, "--server", server.url, "--json"]
        return result(run("generate", *words))

    assert generate(1500, 7) == {"created": 1500, "exists": 0, "rejected": 0}
    assert generate(2100, 7) == {"created": 600, "exists": 1500, "rejected": 0}
    assert generate(10, 8) == {"created": 10, "exists": 0, "rejected": 0}


def test_generated_files_hold_the_same_orders(run, server):
    lines = run("generate", "--count", 300, "--output", "-").stdout.splitlines()
    orders = [json.loads(line) for line in lines]
    server.post("/v1/orders/batch", {"orders": orders[:100]}).expect()

    assert result(run("generate", "--count", 300, "--output", "o.csv", "--json")) == {
        "written": 300
    }
    summary = result(run("import", "o.csv", "--server", server.url, "--batch", 64, "--json"))
    assert (summary["exists"], summary["created"]) == (100, 200)
    assert summary["rows"] == sum(len(order["items"]) for order in orders)
    dollars = sum(Decimal(order["amount"]) for order in orders if order["symbol"] == "USD")
    assert summary["totals"]["USD"] == str(dollars)


def test_generate_reports_a_file_that_cannot_be_written(run):
    done = run("generate", "--count", 1, "--output", "missing/o.csv")
    assert done.returncode == 1
    assert "missing/o.csv" in done.stderr


def test_import_into_a_folder_and_serve_it(run, start_server, tmp_path):
    (tmp_path / "sales.csv").write_text(SALES)
    words = ["import", "sales.csv", "--data", "d", "--set", "symbol=GBP", "--json"]
    words += ["--timezone", "Asia/Tokyo"]
    summary = {"rows": 3, "updated": 0, "rejected": 0, "skipped": 0, "totals": {"GBP": "24.50"}}
    summary["settled"] = summary["totals"]
    assert result(run(*words)) == summary | {"created": 2, "exists": 0}
    assert result(run(*words)) == summary | {"created": 0, "exists": 2}

    orders = start_server(data=tmp_path / "d").walk("/v1/orders", seller="shop")
    assert [(order["buyer"], order["amount"], order["created_at"]) for order in orders] == [
        ("guest", "4.50", "2025-01-16T00:00:00.000Z"),
        ("ann", "20.00", "2025-01-15T00:00:00.000Z"),
    ]


def test_rejected_rows_are_reported_and_can_be_fixed(run, server, tmp_path):
    (tmp_path / "sales.csv").write_text(SALES + BAD_ROWS)
    options = ["--server", server.url, "--set", "symbol=GBP", "--json"]
    done = run("import", "sales.csv", *options)
    assert result(done, 3)["rejected"] == 2
    assert "line 6: item.quantity" in done.stderr
    assert "\x1b" not in done.stderr

    assert result(run("import", "sales.csv", *options, "--rejects", "bad.csv"), 3)["exists"] == 2
    rejects = tmp_path / "bad.csv"
    rejects.write_text(rejects.read_text().replace(",\x1b[2J,", ",1,"))
    assert result(run("import", "bad.csv", *options))["totals"] == {"GBP": "15.50"}


def test_a_file_that_stops_the_import_writes_nothing(run, tmp_path):
    (tmp_path / "sales.csv").write_bytes(SALES.encode() + b"3,2025-01-17,Ren\xe9,Mug,1,4.50\n")
    done = run("import", "sales.csv", "--data", "d", "--set", "symbol=GBP", "--batch", 1)
    assert (done.returncode, done.stdout) == (1, "")
    assert "sales.csv: line 5: this is not UTF-8" in done.stderr
    assert not (tmp_path / "d").exists()


@pytest.mark.parametrize("flag", [("--set", "status=zz"), ("--map", "buyer=zz")])
def test_a_flag_that_fits_no_row_is_wrong_usage_and_writes_nothing(run, tmp_path, flag):
    (tmp_path / "sales.csv").write_text(SALES)
    done = run("import", "sales.csv", "--data", "d", "--set", "symbol=GBP", *flag)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.count('"zz"') == 1
    assert not (tmp_path / "d").exists()


def test_large_orders_reach_a_small_server_in_several_batches(run, start_server, tmp_path):
    rows = "".join(f"{ref},1,USD,{'x' * 500_000}\n" for ref in range(40))
    (tmp_path / "large.csv").write_text("ref,amount,currency,note\n" + rows)
    server = start_server("--memory", "128MiB")
    assert result(run("import", "large.csv", "--server", server.url, "--json"))["created"] == 40
