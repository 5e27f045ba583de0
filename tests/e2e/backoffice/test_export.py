"""Exports, and the way back in."""

import csv
import gzip
import http.client
import io
import json
import shutil

import pytest
from imports import eventually, result
from shop import KIB, Shop, at

HUGE = "9" * 38 + "." + "9" * 18


def nested(levels):
    return {"a": nested(levels - 1)} if levels else "deep"


@pytest.fixture
def busy_shop(server):
    shop = Shop(server)
    shop.load([{"ref": f"n{i}", "status": "paid", "created_at": at(i // 700)} for i in range(2100)])
    changed = shop.create(ref="changed", detail={"n": 1}, items=[{"sku": "茶", "price": "1.50"}])
    shop.patch(changed, status="paid", detail={"n": 2}).expect()
    shop.refund(changed, ref="back", amount="2.5").expect(201)
    shop.create(amount=HUGE, symbol="BIG", status="refunded", detail=nested(31))
    return shop


def lines_of(text):
    return sorted(text.splitlines())


@pytest.mark.parametrize("through_a_server", [True, False])
def test_export_then_import_moves_a_shop(busy_shop, start_server, run, tmp_path, through_a_server):
    source = busy_shop.server
    done = run("export", "--server", source.url, "--output", "shop.jsonl", "--json")
    assert result(done) == {"exported": 2102}
    text = (tmp_path / "shop.jsonl").read_text()
    assert lines_of(source.get("/v1/export").body.decode()) == lines_of(text)
    (tmp_path / "shop.gz").write_bytes(gzip.compress(text.encode()))

    target = start_server()
    if not through_a_server:
        target.stop()
    place = ["--server", target.url] if through_a_server else ["--data", target.data]
    summary = result(run("import", "shop.gz", "--json", *place))
    assert (summary["created"], summary["totals"]) == (2102, {"GBP": "21010", "BIG": HUGE})
    assert result(run("import", "shop.jsonl", "--json", *place))["exists"] == 2102
    assert lines_of(run("export", *place).stdout) == lines_of(text)

    target.restart()
    for path, query in (
        ("/v1/orders", {"buyer": busy_shop.buyer}),
        (busy_shop.account("entries"), {}),
    ):
        assert target.walk(path, limit=1000, **query) == source.walk(path, limit=1000, **query)
    repeat = busy_shop.order(ref="changed", detail={"n": 1}, items=[{"sku": "茶", "price": "1.5"}])
    assert target.post("/v1/orders", repeat).expect(200)["version"] == 3
    assert run("verify", "--server", target.url).returncode == 0


def test_a_spoilt_line_is_rejected_and_can_be_mended(server, start_server, run, tmp_path):
    Shop(server).load([{"ref": "good"}, {"ref": "spoilt"}])
    text = run("export", "--server", server.url).stdout
    head, _, tail = text.rpartition('"refunded":"0"')
    (tmp_path / "shop.jsonl").write_text(head + '"refunded":"7"' + tail)
    target = ["--server", start_server().url, "--json"]
    assert "--set" in run("import", "shop.jsonl", "--set", "symbol=USD", *target).stderr
    assert result(run("import", "shop.jsonl", "--dry-run", *target), 3)["rejected"] == 1
    done = run("import", "shop.jsonl", "--rejects", "bad.jsonl", *target)
    assert (result(done, 3)["created"], "sum of refunds" in done.stderr) == (1, True)
    rejects = tmp_path / "bad.jsonl"
    rejects.write_text(rejects.read_text().replace('"refunded":"7"', '"refunded":"0"'))
    assert result(run("import", "bad.jsonl", *target))["created"] == 1
    assert run("export", *target).stdout == text


def test_restore_answers_as_a_batch_does(server, start_server):
    order = Shop(server).create(ref="a")
    line = json.loads(server.get("/v1/export").body)
    spoilt = [line | {"export_format": 3, "new": 1}, line | {"status": "paid"}, line | {"ref": "b"}]
    target = start_server()
    reply = target.post("/v1/orders/restore", {"orders": [line, spoilt[2]], "atomic": True})
    reply.refused(409, "ref_conflict", "orders[1].id")
    results = target.post("/v1/orders/restore", {"orders": [line, order, *spoilt]}).json["results"]
    assert results[:2] == [{"result": name, "id": order["id"]} for name in ("created", "exists")]
    assert [one["error"]["param"] for one in results[2:]] == ["export_format", "status", "id"]


def test_no_cell_of_a_csv_is_a_formula_or_loses_digits(shop):
    guarded = ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\uff1d1", "007", "1234567890123456"]
    guarded += ["1E5", "1.10", "0012.5"]
    plain = ['a,"b";c', "张三", "0", "123456789012345", "E5", "2026-17"]
    detail = {"note": "=one\r\ntwo"}
    shop.load([{"ref": ref, "amount": "-1.50", "detail": detail} for ref in guarded + plain])
    reply = shop.server.get("/v1/export", format="csv", buyer=shop.buyer, order="asc")
    assert reply.headers["Content-Disposition"] == "attachment; filename=orders.csv"
    assert reply.body.startswith(b"\xef\xbb\xbfid,ref,")
    rows = list(csv.DictReader(io.StringIO(reply.body.decode("utf-8-sig"), newline="")))
    assert [row["ref"] for row in rows] == ["'" + ref for ref in guarded] + plain
    assert (rows[0]["amount"], json.loads(rows[0]["detail"])) == ("-1.50", detail)


def test_no_formula_appears_where_a_spreadsheet_splits_at_semicolons(shop):
    detail = {"note": "a\\;=1+1"}
    shop.create(ref='a;=1; +2;"@3', detail=detail)
    text = shop.server.get("/v1/export", format="csv", buyer=shop.buyer).body.decode("utf-8-sig")
    assert [cell[0] for cell in text.split(";")[1:]] == ["'"] * 3
    assert json.loads(next(csv.DictReader(io.StringIO(text)))["detail"]) == detail


def test_only_a_whole_file_of_its_lines_is_an_export(server, run, tmp_path):
    Shop(server).create()
    theirs = {"buyer": "b", "seller": "s", "symbol": "X", "amount": "1", "export_format": 3}
    (tmp_path / "a.jsonl").write_text(json.dumps(theirs) + "\n")
    (tmp_path / "b.jsonl").write_bytes(
        json.dumps(theirs).encode() + b"\n" + server.get("/v1/export").body
    )
    assert result(run("import", "a.jsonl", "--json", "--server", server.url))["created"] == 1
    assert "import it on its own" in run("import", "b.jsonl", "--server", server.url).stderr


def test_an_export_waits_for_a_copy_that_starts_again(server, run):
    assert run("generate", "--count", 20_000, "--server", server.url).returncode == 0
    server.stop()
    shutil.rmtree(server.data / "backoffice")
    server.start()
    replies = (server.get("/v1/export") for _ in range(6))  # a slow machine may refuse at first
    assert len(next(one for one in replies if one.status != 503).body.splitlines()) == 20_000


def test_the_command_filters_and_leaves_a_file_alone_when_it_fails(shop, run, tmp_path):
    shop.load([{"ref": "cheap", "amount": "1"}, {"ref": "Dear", "amount": "9"}])
    export = ["export", "--server", shop.server.url, "--buyer", shop.buyer, "--output", "a.csv"]
    assert run(*export, "--min-amount", "2", "--q", "EA").returncode == 0
    text = (tmp_path / "a.csv").read_text()
    assert ('"Dear"' in text, '"cheap"' in text) == (True, False)
    assert run(*export, "--status", "payed").returncode == 2
    assert [file.read_text() for file in tmp_path.iterdir()] == [text]
    (tmp_path / "link.csv").symlink_to("a.csv")
    assert run(*export[:-1], "link.csv", "--status", "payed").returncode == 2
    assert (tmp_path / "a.csv").read_text() == text
    assert run(*export[:-1], "link.csv").returncode == 0
    assert '"cheap"' in (tmp_path / "a.csv").read_text()
    assert "No space left" in run(*export[:-1], "/dev/full").stderr


def test_a_stream_that_cannot_be_finished_breaks(server):
    shop = Shop(server)
    for _ in range(6):
        shop.load([{"detail": {"gap": " " * 900 * KIB}}] * 10)
    connection = http.client.HTTPConnection(server.host, server.port, timeout=60)
    connection.request("GET", "/v1/export")
    reply = connection.getresponse()
    assert (reply.status, reply.headers["Orderbase-Caught-Up"]) == (200, "true")
    shutil.rmtree(server.data / "backoffice")
    eventually(lambda: "starts again" in server.log.read_text())
    with pytest.raises((http.client.IncompleteRead, ConnectionError)):
        reply.read()
