"""--kafka-in: the offsets are the store's own, and no message is skipped in silence."""

import json
import re
import signal

import pytest
from cluster import order, total
from imports import eventually
from kafka_broker import state_of
from kafka_orders import await_drained, debit, deposit, refs_in, unnumbered
from support import freeze


def alarm_of(server):
    return re.search(r"^orderbase_kafka_loss\S+ (\d)", server.get("/metrics").body.decode(), re.M)[
        1
    ]


def accept_loss(server):
    """Follows the advice that it gives."""
    problem = eventually(lambda: state_of(server, "in")["problem"])
    server.env = {"ORDERBASE_KAFKA_ACCEPT_LOSS": re.search(r"accept-loss (\S+)", problem)[1]}
    return server.restart()


def test_each_store_gets_every_order(broker, bridged, store, run, tmp_path):
    topic = broker.new_topic()
    broker.send(topic, unnumbered(40))
    first = bridged("--kafka-in", topic)
    await_drained(first, orders=40)
    assert run("backup", "repository", "--server", first.url).returncode == 0
    assert run("restore", "repository", "--data", "clone").returncode == 0
    clone = bridged("--kafka-in", topic, data=tmp_path / "clone")
    second = bridged("--kafka-in", topic, store=store)
    for partition in range(4):
        broker.send(topic, unnumbered(10), "-p", partition)
    for server in first, clone, second:
        await_drained(server, orders=80)


def test_a_restored_store_reads_again_what_it_lost(broker, bridged, run, tmp_path):
    topic = broker.new_topic()
    broker.send(topic, unnumbered(10))
    server = bridged("--kafka-in", topic)
    await_drained(server, orders=10)
    assert run("backup", "repository", "--server", server.url).returncode == 0
    broker.send(topic, unnumbered(15))
    await_drained(server, orders=25)
    server.stop()
    assert run("restore", "repository", "--data", "restored").returncode == 0
    restored = bridged("--kafka-in", topic, data=tmp_path / "restored")
    await_drained(restored, orders=25)
    assert state_of(restored, "in")["messages"] == 15


@pytest.mark.parametrize(
    ("has", "gets"),
    [
        pytest.param("ab", "abd", id="it has read that far"),
        pytest.param("a", "abcd", id="the group is ahead of it"),
        pytest.param("", "abcd", id="the group is another store's"),
    ],
)
def test_a_store_without_offsets_weighs_the_groups(broker, bridged, start_server, has, gets):
    topic = broker.new_topic()
    broker.send(topic, [order(ref="a"), order(ref="b"), debit("c", 5), order(ref="d")], "-p", 0)
    broker.commit("orderbase", topic, 0, 3)
    before = start_server()
    for body in deposit(100), *(order(ref=ref) for ref in has):
        before.post("/v1/orders", body).expect(201)
    before.stop()
    server = bridged("--kafka-in", topic, data=before.data)
    await_drained(server, orders=len(gets))
    assert refs_in(server) == set(gets)
    server.stop()
    assert broker.group_offset("orderbase", topic, 0) == (4 if has else 3)


def test_a_store_that_is_moved_goes_on_where_the_old_one_was(broker, bridged, run, tmp_path):
    topic = broker.new_topic()
    broker.send(topic, [debit("refused", 5), deposit(5), order(ref="a")], "-p", 0)
    old = bridged("--kafka-in", topic)
    await_drained(old, orders=1)
    old.stop()
    assert run("export", "--data", old.data, "--output", "all.jsonl").returncode == 0
    assert run("import", "all.jsonl", "--data", "new").returncode == 0
    broker.send(topic, [order(ref="b")], "-p", 0)
    new = bridged("--kafka-in", topic, data=tmp_path / "new")
    await_drained(new, orders=2)
    assert refs_in(new) == {"a", "b"}


def test_retention_stops_a_partition_until_the_loss_is_accepted(broker, bridged):
    topic = broker.new_topic()
    broker.send(topic, unnumbered(3), "-p", 0)
    server = bridged("--kafka-in", topic)
    await_drained(server, orders=3)
    for stored, first in (3, 3), (10, 13):  # accepting one loss accepts no later one
        server.stop()
        broker.send(topic, unnumbered(10), "-p", 0)
        broker.send(topic, unnumbered(1), "-p", 1)
        broker.remove_before(topic, 0, first + 4)
        server.start()
        loss = eventually(lambda: state_of(server, "in")["loss"])
        assert f"offsets {first} to {first + 3} of partition 0" in loss
        eventually(lambda: state_of(server, "in").get("lag_messages") == 6)
        assert (total(server, seller="shop"), alarm_of(server)) == (stored + 1, "1")
        await_drained(accept_loss(server), orders=stored + 7)
        assert (state_of(server, "in")["problem"], alarm_of(server)) == (None, "0")


def test_so_does_retention_behind_a_running_servers_back(broker, bridged):
    topic = broker.new_topic(partitions=1)
    server = bridged("--kafka-in", topic)
    broker.send(topic, unnumbered(1))
    await_drained(server, orders=1)
    freeze(server.process)
    try:
        for _ in range(2):  # a fetch that was under way may bring the first
            broker.send(topic, unnumbered(5))
        broker.remove_before(topic, 0, 9)
    finally:
        server.process.send_signal(signal.SIGCONT)
    assert " to 8 of partition 0" in eventually(lambda: state_of(server, "in")["loss"])


def test_removing_what_was_read_is_no_loss_even_after_a_transaction(broker, bridged):
    topic = broker.new_topic(partitions=1)
    broker.send(topic, unnumbered(3), "-X", f"transactional.id={topic}")
    server = bridged("--kafka-in", topic)
    await_drained(server, orders=3)
    server.stop()
    broker.remove_before(topic, 0, 4)
    broker.send(topic, unnumbered(1))
    await_drained(server.start(), orders=4)
    assert alarm_of(server) == "0"


@pytest.mark.parametrize(("count", "partitions"), [(2, 4), (30, 4), (30, 1)])
def test_a_topic_that_is_made_again_is_read_with_an_alarm(broker, bridged, count, partitions):
    topic = broker.new_topic()
    broker.send(topic, unnumbered(10), "-p", 3)
    server = bridged("--kafka-in", topic)
    await_drained(server, orders=10)
    server.stop()
    broker.make_again(topic, partitions)
    broker.send(topic, unnumbered(count), "-p", partitions - 1)
    await_drained(server.start(), orders=10 + count)
    assert "partition 3 was made again" in eventually(lambda: state_of(server, "in")["loss"])
    assert (state_of(server, "in")["problem"], alarm_of(server)) == (None, "1")


def test_so_is_one_that_is_made_again_behind_a_running_servers_back(broker, bridged):
    topic = broker.new_topic()
    broker.send(topic, unnumbered(10), "-p", 0)
    server = bridged("--kafka-in", topic)
    await_drained(server, orders=10)
    freeze(server.process)
    try:
        broker.make_again(topic)
        broker.send(topic, unnumbered(30), "-p", 0)
    finally:
        server.process.send_signal(signal.SIGCONT)
    await_drained(server, orders=40)
    eventually(lambda: alarm_of(server) == "1")


@pytest.mark.parametrize("change", [{"next": 5}, {"last_hash": "1"}], ids=["shorter", "other"])
def test_a_partition_that_lost_its_end_waits_to_be_read_again(
    broker, bridged, start_server, change
):
    topic = broker.new_topic(partitions=1)
    broker.send(topic, unnumbered(3))
    server = bridged("--kafka-in", topic)
    await_drained(server, orders=3)
    server.stop()
    # One broker cannot lose messages in an election, so the store is told that it has read others.
    editor = start_server(data=server.data)
    (entry,) = editor.get("/internal/meta", prefix="kafka-in/").expect()["entries"]
    record = json.loads(entry["value"])
    record["partitions"][0] |= change
    edit = {"key": entry["key"], "value": json.dumps(record), "if_version": entry["version"]}
    editor.post("/internal/meta", {"changes": [edit]}).expect()
    editor.stop()

    broker.send(topic, unnumbered(1))
    server.start()
    assert "cut short or replaced" in eventually(lambda: state_of(server, "in")["loss"])
    assert total(server, seller="shop") == 3
    await_drained(accept_loss(server), orders=4)


def test_a_rewind_happens_once(broker, bridged, tmp_path):
    topic = broker.new_topic()
    broker.send(topic, unnumbered(5))
    (tmp_path / "late.toml").write_text('[librdkafka]\nauto.offset.reset = "latest"')
    server = bridged("--config=late.toml", "--kafka-in", topic)
    await_drained(server, orders=0)
    server.args += ["--kafka-rewind", "2020-01-01T00:00:00Z"]
    await_drained(server.restart(), orders=5)
    server.restart()
    broker.send(topic, unnumbered(1))
    await_drained(server, orders=6)
    assert state_of(server, "in")["messages"] == 1
