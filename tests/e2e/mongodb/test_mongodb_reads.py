"""Where a request goes in the cluster, and what it sees."""

import contextlib

import pytest
from cluster import balance, create
from imports import eventually

pytestmark = pytest.mark.mongodb


@contextlib.contextmanager
def profiled(cluster):
    """Collects (shard, command) for all that touches the rows, but for every server's polling."""
    databases = {one.name: one.primary().client[cluster.name] for one in cluster.mongodb.shards}
    for database in databases.values():
        database.system.profile.drop()
        database.command("profile", 2)
    commands = []
    yield commands
    for name, database in databases.items():
        database.command("profile", 0)
        for entry in database.system.profile.find({"ns": f"{cluster.name}.rows"}):
            text = str(entry["command"])
            if any(f"\\t{table}" in text for table in ("orders", "lists", "ledger", "refs", "sum")):
                commands.append((name, entry["command"]))


def stages_of(plan):
    return [plan["stage"], *(stages_of(plan["inputStage"]) if "inputStage" in plan else [])]


def test_explain_shows_one_shard_and_an_index_for_each_front_office_read(cluster):
    server = cluster.serve()
    for shard, path in cluster.front_office_reads(server):
        with profiled(cluster) as commands:
            assert server.get(path).expect().get("data", True)
        assert {name for name, _ in commands} == {cluster.home(shard).name}, path
        for name, command in commands:
            query = {key: command[key] for key in ("find", "filter", "sort") if key in command}
            plan = cluster.database.command("explain", query)["queryPlanner"]["winningPlan"]
            assert plan["stage"] == "SINGLE_SHARD", path
            [part] = plan["shards"]
            stages = stages_of(part["winningPlan"])
            assert part["shardName"] == name
            assert stages[-1] in ("IXSCAN", "EXPRESS_IXSCAN", "IDHACK") and "SORT" not in stages


def test_a_write_is_a_transaction_on_one_shard(cluster):
    def commits():
        kinds = cluster.mongodb.client.admin.command("serverStatus")["transactions"]["commitTypes"]
        return {kind: counts["initiated"] for kind, counts in kinds.items()}

    server = cluster.serve()
    before = commits()
    parties = cluster.parties(server)
    for party in parties:
        create(server, ref="r", buyer=party, seller=parties[0])
    eventually(lambda: balance(server, parties[0]) == 30)
    assert {kind for kind, count in commits().items() if count > before[kind]} == {"singleShard"}


def test_a_write_is_seen_at_once_through_another_server_and_mongos(
    cluster, second_router, start_server
):
    one = cluster.serve()
    other = start_server("--store", f"mongodb://{second_router.address}/{cluster.name}", store=None)
    for count in range(1, 41):
        writer, reader = (one, other) if count % 2 else (other, one)
        stored = create(writer)
        if count % 4 < 2:
            assert reader.get(f"/v1/orders/{stored['id']}").expect() == stored
        assert balance(reader, "ann") == -10 * count
    assert other.stop() == 0


def test_an_amount_keeps_more_digits_than_decimal128_has(cluster):
    server = cluster.serve()
    amount = "9" * 37 + "8." + "1" * 18
    create(server, amount=amount)
    create(server, amount="1." + "0" * 17 + "1")
    server.post("/internal/settle").expect()
    [row] = server.get("/v1/accounts/shop/balances").expect()["data"]
    assert row["balance"] == "9" * 38 + "." + "1" * 17 + "2"


def test_documents_that_were_edited_by_hand_are_found_and_mended(cluster):
    server = cluster.serve()
    for amount in "123":
        create(server, amount=amount)
    server.post("/internal/settle").expect()
    rows = cluster.database.rows
    entries = [row["_id"] for row in rows.find({"_id": {"$regex": "\tledger\tshop\t"}})]
    rows.delete_one({"_id": entries[0]})
    rows.update_one({"_id": entries[1]}, {"$set": {"amount": 2.0}})
    rows.update_one({"_id": entries[2]}, {"$unset": {"symbol": True}})
    rows.update_one(
        {"_id": rows.find_one({"_id": {"$regex": "copies"}})["_id"]}, {"$set": {"document": {}}}
    )
    assert cluster.verify("--repair", status=3)["repaired"] >= 4
    assert balance(server, "shop") == 6
    assert cluster.verify()["examples"] == []
