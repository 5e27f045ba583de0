"""--kafka-out: the topic ends with each order's latest version, whatever happens on the way."""

import json
import random

from cluster import order, total
from imports import eventually
from kafka_broker import state_of
from mysql_servers import new_name, store_flags
from shop import Shop


def last_on(broker, topic):
    messages = broker.read(topic)
    assert len({(one["key"], one["partition"]) for one in messages}) == len(
        {one["key"] for one in messages}
    )
    return {one["key"]: json.loads(one["payload"]) for one in messages}


def await_published(broker, topic, server):
    stored = {one["id"]: one for one in server.walk("/v1/orders", party="shop", limit=1000)}
    assert stored
    eventually(lambda: last_on(broker, topic) == stored)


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


def test_a_restored_store_is_published_again(broker, bridged, run, tmp_path):
    topic = broker.new_topic()
    server = bridged("--kafka-out", topic)
    trade(server)
    await_published(broker, topic, server)
    assert run("backup", "shelf", "--server", server.restart().url).returncode == 0
    server.stop()
    before = len(broker.read(topic))
    run("restore", "shelf", "--data", "restored")
    restored = bridged("--kafka-out", topic, data=tmp_path / "restored")
    eventually(lambda: len(broker.read(topic)) >= before + 200)
    assert "published again" in restored.log.read_text()
