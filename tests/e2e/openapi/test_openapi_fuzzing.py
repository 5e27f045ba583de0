"""Schemathesis sends what the document allows and what it does not, and judges every reply."""

import json
import os
from pathlib import Path

import pytest
from document import operations, served_by
from imports import job_when
from mysql_servers import new_name
from office import search

HERE = Path(__file__).parent
EXAMPLES = int(os.environ.get("ORDERBASE_TEST_EXAMPLES", 0))
SEED = int(os.environ.get("ORDERBASE_TEST_FIRST_SEED", 1))
STATUSES = ["pending", "paid", "shipped", "delivered", "completed", "cancelled", "refunded"]


def create_orders(server):
    """Orders in every status, one of them for the largest amount. Returns their ids."""
    items = [
        {"sku": "MUG", "name": "马克杯", "quantity": 3, "price": "8.00", "detail": {"a": 1}},
        {},
    ]
    orders = [
        {"ref": status, "buyer": "ann", "status": status, "amount": "24.00", "items": items}
        for status in STATUSES
    ]
    orders.insert(0, {"buyer": "shop", "status": "paid", "amount": "9" * 38 + "." + "9" * 18})
    money = {
        "legs": [{"name": "fee", "to": "platform", "amount": "1"}],
        "tags": ["t"],
        "hold": True,
    }
    money |= {"buyer": "ann", "amount": "5", "expires_at": "2999-01-01T00:00:00Z"}
    orders += [money | {"status": status} for status in ("pending", "paid")]
    shared = {"seller": "shop", "symbol": "EUR", "detail": {"gift": [True, None]}}
    batch = {"orders": [order | shared for order in orders]}
    return [result["id"] for result in server.post("/v1/orders/batch", batch).expect()["results"]]


def create_rules(server):
    for name in "wallets", "spare":
        rule = {"prefix": "wallet:", "min_balance": None, "decimals": 2}
        server.request("PUT", f"/v1/rules/{name}", rule).expect()


def create_counters_and_boards(server):
    server.post("/v1/counters", {"increments": [{"name": "sold", "member": "mug"}]}).expect()
    members = [{"member": "p1", "set": {"title": "Hello", "replies": 2}}, {"member": "p2"}]
    server.post("/v1/boards/posts/members", {"members": members}).expect()


@pytest.fixture
def unfinished_import(start_import, tmp_path):
    """unfinished_import(server, name) leaves a job that has not ended, and returns its id."""

    def leave(server, name):
        rows = "".join(f"{name}{number},USD,2\n" for number in range(1000))
        (tmp_path / f"{name}.csv").write_text("ref,symbol,amount\n" + rows)
        (tmp_path / "token").write_text(server.token)
        flags = ("--server", server.url, "--token-file", "token", "--rate", 1)
        importer = start_import(f"{name}.csv", *flags)
        job = job_when(server, lambda job: job["files"] == [f"{name}.csv"])
        importer.kill()
        return job["id"]

    return leave


def bias_to_stored_data(document, ids, job):
    """Makes generated requests often name stored data, and makes an undescribed field in a reply a
    failure. The set of valid requests does not change."""
    schemas, parameters = (document["components"][kind] for kind in ("schemas", "parameters"))
    for schema in schemas.values():
        if "properties" in schema:
            schema["additionalProperties"] = False

    def favour(values, schema):
        return {"anyOf": [{"enum": values}, schema]}

    schemas["Status"] = favour(STATUSES, schemas["Status"])
    schemas["NameInput"] = favour(["ann", "shop", "EUR", "sold"], schemas["NameInput"])
    for name, values in {
        "OrderId": ids,
        "Account": ["shop", "ann"],
        "Counter": ["sold"],
        "Board": ["posts"],
        "Member": ["p1", "p2"],
        "Job": [job],
        "buyer": ["ann"],
        "seller": ["shop"],
        "party": ["shop", "ann"],
        "member": ["mug"],
        "by": ["replies", "title"],
        "tag": ["t"],
        "sku": ["MUG"],
        "q": ["杯"],
        "tz": ["UTC", "Pacific/Apia", "Australia/Lord_Howe", "Africa/Monrovia"],
        "group_by": ["1m,buyer", "5m,type", "1h,status", "day,sku", "week", "month,seller"],
        "cursor": [""],
    }.items():
        parameters[name]["schema"] = favour(values, parameters[name]["schema"])
    parameters["OrderId"]["example"], parameters["Job"]["example"] = ids[0], job


@pytest.fixture
def fuzz(run_tool, unfinished_import, tmp_path):
    """fuzz(server, examples, tags) fuzzes the operations with those tags, or all. Each must
    also return data at least once, since otherwise its reply's schema was not checked."""

    def run(server, examples, tags=None):
        document = served_by(server)
        spare, job = unfinished_import(server, "spare"), unfinished_import(server, "kept")
        bias_to_stored_data(document, create_orders(server), job)
        kept = {"sold": "unsold", "posts": "drafts", "p1": "p2", "wallets": "spare", job: spare}
        (tmp_path / "kept.json").write_text(json.dumps(kept))
        (tmp_path / "openapi.json").write_text(json.dumps(document))
        tags = tags or [tag["name"] for tag in document["tags"]]
        report = run_tool(
            "schemathesis",
            *("--config-file", HERE / "schemathesis.toml", "run", "openapi.json"),
            *("--url", server.url, "--seed", SEED, "--max-examples", EXAMPLES or examples),
            *(f"--include-tag={tag}" for tag in tags),
            env={"TOKEN": server.token, "PYTHONPATH": HERE, "PYTHONDONTWRITEBYTECODE": "1"},
        )
        outcomes = json.loads((tmp_path / "outcomes.json").read_text())
        print(report, *(f"{label}: {counts}" for label, counts in outcomes.items()), sep="\n")
        for label, operation in operations(document).items():
            if operation["tags"][0] in tags:
                assert outcomes[label].keys() & {"200", "201", "204"}, label
        assert server.post("/internal/verify").expect()["differences"] == 0

    return run


def test_every_reply_is_as_described(start_guarded, fuzz, databases):
    """With a log, so that /v1/cluster has a reply too."""
    server = start_guarded("--log", databases[0].url(new_name()))
    create_rules(server)
    create_counters_and_boards(server)
    search(server)
    fuzz(server, 10)


def test_every_reply_of_a_mysql_store_is_as_described(start_guarded, fuzz):
    fuzz(start_guarded(store="mysql"), 5, ["orders", "accounts", "feed"])
