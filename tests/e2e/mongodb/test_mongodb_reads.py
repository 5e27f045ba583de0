"""Where a request goes in the cluster, and what it sees."""

import pytest
from cluster import balance, create
from mongodb_routing import assert_reads_reach_one_shard, assert_writes_reach_one_shard

pytestmark = pytest.mark.mongodb


def test_explain_shows_one_shard_and_an_index_for_each_front_office_read(cluster):
    assert_reads_reach_one_shard(cluster, cluster.serve(), lambda shard: cluster.home(shard).name)


def test_a_write_is_a_transaction_on_one_shard(cluster):
    assert_writes_reach_one_shard(cluster, cluster.serve())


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


def test_documents_that_were_edited_by_hand_are_found_and_repaired(cluster):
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
