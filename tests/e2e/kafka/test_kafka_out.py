"""--kafka-out: the topic ends with each order's latest version, whatever happens on the way."""

import random
import shutil

import pytest
from cluster import order, total
from expiries import paid_instead, restore
from imports import eventually
from kafka_broker import state_of
from kafka_orders import await_published, copy_from, epochs_on, last_on
from mysql_servers import new_name, store_flags
from shop import Shop


def trade(server, count=200):
    batch = {"orders": [order(buyer=f"b{n}") for n in range(count)]}
    for created in server.post("/v1/orders/batch", batch).expect()["results"][:20]:
        for status in "paid", "shipped":
            server.patch(f"/v1/orders/{created['id']}", {"status": status}).expect()


def test_it_publishes_the_past_and_goes_on_from_its_cursor(broker, bridged, store):
    topic = broker.new_topic()
    server = bridged("--kafka-out", topic, store=store)
    trade(server, 2500)
    await_published(broker, topic, server)
    eventually(lambda: state_of(server, "out").get("lag_ms") == 0)
    before = len(broker.read(topic))
    server.restart().post("/v1/orders", order()).expect(201)
    await_published(broker, topic, server)
    assert len(broker.read(topic)) == before + 1


def test_a_state_that_replaces_an_expiry_is_published_in_the_same_epoch(broker, bridged):
    topic = broker.new_topic()
    server = bridged("--kafka-out", topic)
    legs = [{"name": "fee", "to": "platform", "amount": "1"}]
    server.post("/v1/orders", order(status="pending", legs=legs, tags=["a"], hold=True)).expect(201)
    late = order(status="pending", expires_at="2020-01-01T00:00:00Z")
    due = server.post("/v1/orders", late).expect(201)["id"]
    expired = eventually(
        lambda: (one := copy_from(broker, topic).get(due)) and one["version"] == 2 and one
    )
    restore(server, paid_instead(expired))
    await_published(broker, topic, server)
    assert copy_from(broker, topic)[due]["status"] == "paid"
    server.kill()
    server.restart().post("/v1/orders", order()).expect(201)
    await_published(broker, topic, server)
    assert len(epochs_on(broker, topic)) == 1


def test_a_broker_that_is_down_holds_up_no_order_and_loses_none(broker, bridged):
    source, topic = broker.new_topic(), broker.new_topic()
    server = bridged("--kafka-in", source, "--kafka-out", topic)
    broker.send(source, [order()] * 100)
    trade(server)
    eventually(lambda: total(server, seller="shop") == 300)
    with broker.down():
        trade(server)
        eventually(lambda: state_of(server, "in")["problem"])
        eventually(lambda: state_of(server, "out").get("lag_ms", 0) > 1000)
        assert b'orderbase_kafka_moving{direction="in"' in server.get("/metrics").body
        server.restart()
        trade(server)
        server.kill()
        server.restart()
    broker.send(source, [order()] * 100)
    eventually(lambda: total(server, seller="shop") >= 800)
    await_published(broker, topic, server)
    eventually(lambda: state_of(server, "in").get("lag_messages") == 0)
    assert total(server, seller="shop") == 800


def test_one_server_publishes_at_a_time(broker, bridged, databases):
    topic = broker.new_topic()
    flags = (*store_flags(databases, new_name()), "--shards=2", "--kafka-out", topic)
    first = bridged(*flags, store=None)
    eventually(lambda: state_of(first, "out")["publisher"])
    second = bridged(*flags, store=None)
    second.awaits_relay = True
    trade(second)
    await_published(broker, topic, second)
    waiting = state_of(second, "out")
    assert (waiting["messages"], waiting["publisher"].rpartition(":")[2]) == (
        0,
        str(first.process.pid),
    )
    first.kill()
    trade(second)
    await_published(broker, topic, second)
    assert len(epochs_on(broker, topic)) == 1


def test_a_database_that_is_down_holds_up_no_other(broker, bridged, databases):
    topic = broker.new_topic()
    flags = (*store_flags(databases, new_name()), "--shards=2", "--kafka-out", topic)
    server = bridged(*flags, store=None)
    trade(server)
    # Shard 0 has the publisher's record, and is on the first database by address.
    with max(databases, key=lambda one: str(one.port)).down():
        for _ in range(3):
            batch = {"orders": [order(buyer=f"b{n}") for n in range(20)]}
            results = server.post("/v1/orders/batch", batch).expect()["results"]
            created = {one["id"] for one in results if one["result"] == "created"}
            assert created
            eventually(lambda ids=created: ids <= last_on(broker, topic).keys())
    assert len(epochs_on(broker, topic)) == 1


def test_an_order_too_large_for_the_topic_is_shortened_and_reported(broker, bridged, start_server):
    topic, dice = broker.new_topic(max_bytes=3000), random.Random(1)
    shop = Shop(start_server())
    shop.load([{"detail": {"a": dice.randbytes(50).hex()}} for _ in range(200)])
    large, shrunk, long = (shop.create(detail={"a": dice.randbytes(4000).hex()}) for _ in range(3))
    shrunk = shop.patch(shrunk, detail=None).expect()
    long = shop.patch(long, status="paid", amount="1000").expect()
    for _ in range(40):
        shop.refund(long, ref=dice.randbytes(100).hex(), amount="1").expect(201)
    shop.server.stop()

    server = bridged("--kafka-out", topic, data=shop.server.data)
    eventually(
        lambda: state_of(server, "out").get("lag_ms") == 0 and state_of(server, "out")["messages"]
    )
    last = last_on(broker, topic)
    assert len(last) == 203
    assert last[large["id"]] == large | {"detail": {}, "shortened": True}
    assert last[shrunk["id"]] == shrunk
    assert (last[long["id"]]["settled"], last[long["id"]]["version"]) == ("960", 42)
    assert sum("shortened" in one for one in last.values()) == 2
    assert f"of order {large['id']} is too large" in server.log.read_text()
    assert state_of(server, "out")["set_aside"] >= 2


@pytest.mark.parametrize("how", ["backup", "copy of the folder"])
def test_a_reader_ends_with_the_restored_stores_orders(broker, bridged, run, tmp_path, how):
    topic, folder = broker.new_topic(), tmp_path / "restored"
    server = bridged("--kafka-out", topic)
    kept = server.post("/v1/orders", order()).expect(201)
    await_published(broker, topic, server)
    server.stop()
    if how == "backup":
        assert run("backup", "repository", "--data", server.data).returncode == 0
        assert run("restore", "repository", "--data", folder).returncode == 0
    else:
        shutil.copytree(server.data, folder)
    server.start().post("/v1/orders", order(ref="lost")).expect(201)
    for status in "paid", "shipped":
        server.patch(f"/v1/orders/{kept['id']}", {"status": status}).expect()
    await_published(broker, topic, server)
    server.stop()

    restored = bridged("--kafka-out", topic, data=folder)
    cancelled = restored.patch(f"/v1/orders/{kept['id']}", {"status": "cancelled"}).expect()
    eventually(lambda: copy_from(broker, topic) == {kept["id"]: cancelled})
    assert "gone back to an earlier state" in restored.log.read_text()


@pytest.mark.parametrize(("is_running", "partitions"), [(True, 4), (False, 4), (False, 1)])
def test_a_topic_that_is_made_again_gets_every_order(broker, bridged, is_running, partitions):
    topic = broker.new_topic()
    server = bridged("--kafka-out", topic)
    trade(server, 30)
    await_published(broker, topic, server)
    if not is_running:
        server.stop()
    broker.make_again(topic, partitions)
    if not is_running:
        server.start()
    trade(server, 200)
    await_published(broker, topic, server)
    assert "made again" in server.log.read_text()


def test_retention_on_the_topic_publishes_nothing_again(broker, bridged):
    topic = broker.new_topic(partitions=1)
    server = bridged("--kafka-out", topic)
    trade(server, 30)
    await_published(broker, topic, server)
    server.stop()
    broker.remove_before(topic, 0, len(broker.read(topic)))
    created = server.start().post("/v1/orders", order()).expect(201)
    assert eventually(lambda: copy_from(broker, topic)) == {created["id"]: created}
