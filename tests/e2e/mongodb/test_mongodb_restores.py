"""One of MongoDB's shards goes back to a backup."""

import pytest
from cluster import balance, create
from imports import eventually

pytestmark = pytest.mark.mongodb


def test_a_shard_that_goes_back_is_noticed_and_repaired(cluster):
    server = cluster.serve()
    seller, buyer = cluster.parties(server)[:2]
    rows, shard = cluster.database.rows, {"_id": {"$gte": "0001", "$lt": "0002"}}
    backup = list(rows.find(shard))
    create(server, buyer=buyer, seller=seller)
    eventually(lambda: balance(server, seller) == 10)
    assert server.stop() == 0
    rows.delete_many(shard)
    rows.insert_many(backup)

    server = cluster.serve()
    path = f"/v1/accounts/{seller}/balances"
    assert "verify --repair" in server.get(path).refused(503, "unavailable")["message"]
    cluster.verify("--repair", status=3)
    eventually(lambda: server.get(path).status == 200)
    assert balance(server, seller) == 0
    assert cluster.verify()["examples"] == []
