"""Both Kafka connectors on every replica, while the leader is lost."""

import json

import pytest
from cluster import balance, total
from imports import eventually
from kafka_broker import state_of
from kafka_orders import await_drained, await_published, debit, deposit, epochs_on, unnumbered

ROUND = 600


@pytest.mark.parametrize("fault", ["kill", pytest.param("pause", marks=pytest.mark.long)])
def test_each_message_is_stored_once_and_published(broker, mysql_log, new_replicas, fault):
    source, topic = broker.new_topic(), broker.new_topic()
    flags = ["--kafka", broker.address, "--kafka-in", source, "--kafka-out", topic]
    replicas = new_replicas(mysql_log, *flags, "--no-backoffice").start()
    sent = 0

    def send_round():
        nonlocal sent
        for partition in range(4):
            broker.send(source, unnumbered(ROUND // 4, sent), "-p", partition)
            sent += ROUND // 4

    def all_read():
        send_round()
        return all(state_of(member, "in")["messages"] for member in replicas)

    eventually(all_read)
    old = replicas.leader()
    send_round()
    getattr(old, fault)()
    send_round()
    new = replicas.leader()
    eventually(lambda: total(new, seller="shop") >= sent)

    old.start() if fault == "kill" else old.resume()
    send_round()
    replicas.catch_up()
    await_drained(*replicas, orders=sent)
    await_published(broker, topic, replicas.followers()[0])
    assert len(epochs_on(broker, topic)) == 1
    assert broker.read(f"{source}.dead") == []
    replicas.stop()


def test_a_follower_decides_messages_in_their_turn_across_a_failover(
    broker, mysql_log, new_replicas
):
    source = broker.new_topic(partitions=1)
    replicas = new_replicas(mysql_log, count=2, proxies=True)
    leader, follower = replicas
    follower.serve_args += ["--kafka", broker.address, "--kafka-in", source]
    leader.start()
    follower.start()

    def spend(name):
        return [debit(f"{name}-early", 5), deposit(5), debit(name, 5), debit(f"{name}-late", 1)]

    broker.send(source, spend("first"))
    await_drained(follower, orders=1)

    leader.peer_link.loses_reply_to = (b"second-early",)
    broker.send(source, spend("second"))
    eventually(lambda: leader.peer_link.lost_replies)
    leader.kill()
    assert replicas.leader() is follower
    await_drained(follower, orders=2)
    assert balance(follower, "ann") == 0
    letters = [json.loads(one["payload"])["ref"] for one in broker.read(f"{source}.dead")]
    assert sorted(letters) == ["first-early", "first-late", "second-early", "second-late"]


def test_a_batch_whose_reply_a_follower_loses_is_stored_once(broker, mysql_log, new_replicas):
    source = broker.new_topic(partitions=1)
    leader, follower = new_replicas(mysql_log, count=2, proxies=True)
    follower.serve_args += ["--kafka", broker.address, "--kafka-in", source]
    leader.start().peer_link.loses_reply_to = (b"/v1/orders/batch",)
    broker.send(source, unnumbered(100))
    follower.start()
    eventually(lambda: leader.peer_link.lost_replies >= 2)
    leader.peer_link.loses_reply_to = ()
    await_drained(follower, orders=100)
    assert broker.read(f"{source}.dead") == []

    # It stops although it cannot save its offsets.
    leader.peer_link.drop()
    assert follower.stop() == 0
