"""POST /v1/orders/{id}/erase, and where the details are afterwards."""

import json
import random

from imports import eventually, result
from office import search
from shop import Shop, ids
from stored_files import files_holding

# Random, so that no compression can hide it from a search of the files.
SECRET = random.Random(7).randbytes(24).hex()
PERSONAL = {"detail": {"phone": SECRET}, "items": [{"sku": "mug", "detail": {"for": SECRET}}]}


def erase(shop, order, body=None):
    return shop.server.post(f"/v1/orders/{order['id']}/erase", body)


def files_with_secret(folder):
    return files_holding(SECRET[8:-8], folder)


def test_the_order_keeps_its_money_and_names(shop):
    order = shop.create(status="paid", **PERSONAL)
    erase(shop, order, {"why": "asked"}).refused(400, "invalid_parameter", "why")
    erased = erase(shop, order).expect()
    assert (erased["detail"], erased["items"], erased["version"]) == ({}, [{"sku": "mug"}], 2)
    assert erase(shop, order, {}).expect() == shop.get(order) == erased
    assert shop.server.walk("/v1/orders", seller=shop.seller) == [erased]
    assert shop.balances() == {"GBP": "-10"}
    erase(shop, {"id": "1"}).refused(404, "not_found")


def test_it_keeps_the_keys_that_it_is_told_to(shop):
    detail = {"phone": SECRET, "country": "GB"}
    order = shop.create(status="paid", detail=detail, items=[{"detail": detail}])
    shop.refund(order, ref="R", amount="1", reason=SECRET).expect(201)
    erase(shop, order, {"keep": "country"}).refused(400, "invalid_parameter", "keep")
    erased = erase(shop, order, {"keep": ["country", "absent"]}).expect()
    assert erased["detail"] == erased["items"][0]["detail"] == {"country": "GB"}
    assert SECRET not in json.dumps(erased)


def test_a_party_has_all_that_it_bought_erased(shop):
    shop.load([{"detail": {"phone": SECRET, "country": "GB"}}] * 510)
    sold = shop.create(buyer=shop.seller, seller=shop.buyer, **PERSONAL)
    path = shop.account("erase")
    shop.server.post(path, {"why": "asked"}).refused(400, "invalid_parameter", "why")
    shop.server.post("/v1/accounts/%00/erase").refused(400, "invalid_parameter", "party")
    for _ in range(2):
        assert shop.server.post(path, {"keep": ["country"]}).expect() == {"erased": 510}
    left = [(order["detail"], order["version"]) for order in shop.orders(limit=1000)]
    assert left == [({"country": "GB"}, 2)] * 510
    assert shop.get(sold) == sold
    assert shop.server.post(shop.account("erase", shop.name("nobody"))).expect() == {"erased": 0}


def test_an_order_that_cannot_be_erased_does_not_stop_the_partys_others(start_server):
    shop = Shop(start_server())
    older, full = (shop.create(detail={"phone": SECRET, "n": 0}) for _ in range(2))
    shop.batch([{"id": full["id"], "patch": {"detail": {"n": n}}} for n in range(1, 1000)]).expect()
    reply = shop.server.post(shop.account("erase"), {"keep": ["n"]})
    assert f"order {full['id']} cannot" in reply.refused(503, "outcome_unknown")["message"]
    assert shop.get(older)["detail"] == {"n": 0}
    assert shop.server.post(shop.account("erase")).expect() == {"erased": 2}
    assert SECRET not in json.dumps(shop.orders())


def test_it_reaches_the_feed_the_back_office_and_exports(server, start_server, run):
    shop = Shop(server)
    office = start_server("--server", server.url, command="backoffice")
    cursor = server.get("/v1/changes", cursor="now").expect()["next_cursor"]
    order = shop.create(**PERSONAL)
    shop.patch(order, status="paid").expect()
    assert ids(search(office, q=SECRET)["data"]) == [order["id"]]
    assert files_with_secret(office.data)

    erase(shop, order).expect()
    assert search(office, q=SECRET)["data"] == []
    replies = server.get("/v1/changes", cursor=cursor), office.get("/v1/export")
    for text in (
        *(reply.body.decode() for reply in replies),
        run("export", "--server", server.url).stdout,
    ):
        assert order["id"] in text
        assert SECRET not in text
    eventually(lambda: not files_with_secret(office.data))


def test_the_bytes_leave_the_embedded_stores_files(start_server):
    shop = Shop(start_server())
    order = shop.create(**PERSONAL)
    shop.load([{}] * 500)
    shop.patch(order, status="paid").expect()
    shop.server.restart()
    shop.patch(order, status="shipped").expect()
    assert {name.rpartition(".")[2] for name in files_with_secret(shop.server.data)} >= {
        "sst",
        "log",
    }

    backup = shop.server.post("/internal/backups").expect()["id"]
    erase(shop, order).expect()
    eventually(lambda: not files_with_secret(shop.server.data / "rocksdb"))
    assert "have left" not in shop.server.log.read_text()
    shop.server.request("DELETE", f"/internal/backups/{backup}").expect()
    eventually(lambda: "have left the store's files" in shop.server.log.read_text())
    eventually(lambda: not files_with_secret(shop.server.data))
    assert len(shop.orders(limit=1000)) == 501


def test_an_export_carries_it_to_another_store(start_server, run, tmp_path):
    shop = Shop(start_server())
    order = shop.create(ref="A", **PERSONAL)
    erase(shop, order).expect()
    line = run("export", "--server", shop.server.url).stdout
    (tmp_path / "orders.jsonl").write_text(line)
    assert result(run("import", "orders.jsonl", "--data", "other", "--json"))["created"] == 1
    assert json.loads(run("export", "--data", "other").stdout) == json.loads(line)
