"""GET /metrics, and the example alert rules."""

import json
import re
import subprocess
from pathlib import Path

from imports import eventually
from kafka_broker import state_of
from mysql_servers import new_name
from office import search
from shop import Shop
from support import ROOT

ALERTS = ROOT / "packaging/alerts.yml"


def promtool(*args, **options):
    command = [ROOT / "build/promtool", *args]
    done = subprocess.run(command, capture_output=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr


def scrape(server):
    """The samples by their names with labels, once promtool has found no fault in them."""
    reply = server.get("/metrics")
    assert reply.headers["Content-Type"].startswith("text/plain; version=0.0.4")
    promtool("check", "metrics", input=reply.body)
    lines = [line for line in reply.body.decode().splitlines() if not line.startswith("#")]
    return {name: float(value) for name, value in (line.rsplit(" ", 1) for line in lines)}


def test_requests_commits_and_verifies_are_counted(server, run):
    shop = Shop(server)
    order = shop.create()
    shop.load([{}] * 100)
    shop.get(order)
    for path in "/v1/orders/1", "/v1/orders/2", "/private-name":
        server.get(path).expect(404)
    assert run("verify", "--server", server.url).returncode == 0

    samples = scrape(server)
    by_id = 'method="GET",route="/v1/orders/{id}"'
    assert samples[f'orderbase_requests_total{{{by_id},code="ok"}}'] == 1
    assert samples[f'orderbase_requests_total{{{by_id},code="not_found"}}'] == 2
    assert samples[f"orderbase_request_duration_seconds_count{{{by_id}}}"] == 3
    assert samples[f"orderbase_request_duration_seconds_sum{{{by_id}}}"] > 0
    assert samples['orderbase_requests_total{method="other",route="other",code="not_found"}'] == 1
    assert samples["orderbase_commit_orders_sum"] == 101
    assert samples['orderbase_commit_orders_bucket{le="1"}'] == 1
    assert samples['orderbase_verify_differences{kind="full"}'] == 0
    assert samples["orderbase_ready"] == 1
    assert 0 < samples["process_resident_memory_bytes"] < samples["orderbase_memory_limit_bytes"]


def test_a_lone_back_office_has_its_own(start_server):
    shop = Shop(start_server())
    shop.load([{}] * 5)
    office = start_server("--server", shop.server.url, command="backoffice")
    search(office)
    office.get("/v1/orders/1").expect(404)
    samples = scrape(office)
    assert samples["orderbase_backoffice_orders"] == 5
    assert samples[
        'orderbase_requests_total{method="GET",route="/v1/orders/{id}",code="not_found"}'
    ]
    assert "orderbase_ready" not in samples


def test_the_alerts_fire_and_use_only_what_is_served_and_documented(
    start_server, run, broker, databases
):
    promtool("check", "rules", ALERTS)
    promtool("test", "rules", Path(__file__).with_name("alerts_test.yml"))
    served = set()
    for store in "embedded", "mysql":
        topics = ("--kafka-in", broker.new_topic(), "--kafka-out", broker.new_topic())
        server = start_server("--kafka", broker.address, *topics, store=store)
        Shop(server).create()
        eventually(lambda one=server: "lag_messages" in state_of(one, "in"))
        run("verify", "--server", server.url)
        served |= {name.partition("{")[0] for name in scrape(server)}
    replica = start_server("--log", databases[0].url(new_name()))
    Shop(replica).create()
    served |= {name.partition("{")[0] for name in scrape(replica)}
    assert set(re.findall(r"orderbase_\w+", ALERTS.read_text())) <= served
    documented = re.findall(
        r"`((?:orderbase|process)_\w+)`", (ROOT / "docs/monitoring.md").read_text()
    )
    assert {re.sub("_(bucket|sum|count)$", "", name) for name in served} == set(documented)


def test_differences_stay_until_a_full_verify_finds_none(start_server, run):
    server = start_server(store="mysql")
    left = {"format": 1, "at": "2024-01-01T00:00:00Z", "orders": 9, "differences": 3, "repaired": 1}
    change = {"key": "verify/last/incremental", "value": json.dumps(left), "if_version": "0"}
    server.post("/internal/meta", {"changes": [change]}).expect()
    name = 'orderbase_verify_differences{kind="incremental"}'
    run("verify", "--incremental", "--server", server.url)
    assert scrape(server)[name] == 2
    run("verify", "--server", server.url)
    assert name not in scrape(server)
