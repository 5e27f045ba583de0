"""The Flink and Spark jobs, on `./dev cluster --kafka`, against /v1/reports."""

import json
import os
import signal
import subprocess
from collections import Counter
from decimal import Decimal

import pytest
from cluster import create, order
from expiries import paid_instead, restore
from imports import eventually
from kafka_broker import free_ports, state_of
from office import report, search
from support import ROOT, Server, run_binary, segment

GENERATED = 20_000


def example(*words):
    done = subprocess.run(
        [ROOT / "dev", "example", *words], capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr[-3000:]
    return [json.loads(line) for line in done.stdout.splitlines()]


def replace_an_expiry(server):
    """Publishes two states of one order under the same version number."""
    times = {"created_at": "2020-01-01T00:00:00Z", "expires_at": "2020-01-02T00:00:00Z"}
    path = f"/v1/orders/{create(server, status='pending', **times)['id']}"
    expired = eventually(lambda: (one := server.get(path).expect())["version"] == 2 and one)
    kcat = ["kcat", "-b", server.broker, "-t", "changes", "-C", "-e", "-q"]
    eventually(lambda: b'"expired":true' in subprocess.check_output(kcat))
    restore(server, paid_instead(expired))


@pytest.fixture(scope="module")
def shop():
    """The cluster's server, once some of its orders have been changed and refunded."""
    server = Server([], log=None)
    server.host, server.port = "127.0.0.1", free_ports(6)
    server.url, server.broker = f"http://127.0.0.1:{server.port}", f"127.0.0.1:{server.port + 4}"
    env = os.environ | {"ORDERBASE_PORT": str(server.port)}
    command = [ROOT / "dev", "cluster", "--kafka"]
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as dev:
        try:
            assert any(line.startswith("Logs are in") for line in dev.stdout)
            eventually(lambda: search(server, total="true")["total"] == GENERATED)
            for one in search(server, status="pending", limit=200)["data"]:
                path = f"/v1/orders/{one['id']}"
                server.patch(path, {"status": "paid"}).expect()
                server.post(f"{path}/refunds", {"ref": "back", "amount": "0.01"})
            for amount in "9999999999999999999.000000000000000001", "0.1", "0.2":
                server.post("/v1/orders", order(symbol="币", amount=amount, status="paid")).expect(
                    201
                )
            legs = [{"name": "fee", "to": "platform", "symbol": "FEE", "amount": "3"}]
            create(server, legs=legs, tags=["a"])
            replace_an_expiry(server)
            eventually(lambda: state_of(server, "out")["messages"] > GENERATED + 200)
            eventually(lambda: state_of(server, "out").get("lag_ms") == 0)
            yield server
        finally:
            dev.send_signal(signal.SIGTERM)
    assert dev.returncode == 0


def test_flink_is_right_under_repeats_updates_and_a_restore(shop):
    kcat = ["kcat", "-b", shop.broker, "-t", "changes", "-K", "|"]
    messages = subprocess.check_output([*kcat, "-C", "-e", "-q"]).splitlines(keepends=True)
    header = subprocess.check_output([*kcat[:-2], "-C", "-c1", "-q", "-f%h"], text=True)
    later = f"orderbase.epoch={int(header.partition('=')[2]) + 1}"
    # What a restore has undone: an order that is gone, and a higher version of one that is not.
    key, _, value = messages[0].partition(b"|")
    undone = json.loads(value) | {"version": 99, "status": "undone", "settled": "7"}
    lost = f"{key.decode()}|{json.dumps(undone)}\n1|{json.dumps(undone | {'id': '1'})}\n".encode()
    for epoch, lines in (header, [lost]), (later, messages + messages[::-1]), (header, [lost]):
        subprocess.run([*kcat, "-P", "-H", epoch], input=b"".join(lines), check=True)

    lines = example("flink", shop.broker, "changes", "--until-end")
    counts = Counter()
    for row in report(shop, group_by="status"):
        counts[row["status"]] += row["count"]
    assert Counter({one["status"]: one["count"] for one in lines if "status" in one}) == counts

    def nonzero(rows, time):
        latest = {(row[time][:16], row["symbol"]): Decimal(row["settled"]) for row in rows}
        return {key: value for key, value in latest.items() if value}

    by_minute = nonzero([one for one in lines if "minute" in one], "minute")
    assert by_minute == nonzero(report(shop, group_by="1m"), "period")


def test_spark_sums_exactly_and_ranks_buyers_on_a_board(shop, tmp_path):
    done = run_binary("export", "--by-month", "--output", tmp_path / "lake", "--server", shop.url)
    assert done.returncode == 0
    lines = example("spark", tmp_path / "lake", "--server", shop.url, "--top=10")

    def totals(rows, month, count):
        sums = ("amount", "settled")
        return {
            (r[month][:7], r["symbol"]): [r[count], *(Decimal(r[s]) for s in sums)] for r in rows
        }

    expected = totals(report(shop, group_by="month"), "period", "count")
    assert totals(lines, "month", "orders") == expected
    for symbol in {symbol for _, symbol in expected}:
        path = f"/v1/boards/{segment(f'top buyers in {symbol}')}"
        board = shop.get(path, by="place", order="asc").expect()["data"]
        top = report(shop, group_by="buyer", symbol=symbol, sort="settled", limit=10)
        assert [(one["member"], Decimal(one["fields"]["settled"])) for one in board] == [
            (row["buyer"], Decimal(row["settled"])) for row in top
        ]
