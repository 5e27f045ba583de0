"""--kafka-in: every order is stored once, whatever happens on the way."""

import json
import random
import resource

import pytest
from cluster import order, total
from imports import eventually
from kafka_broker import PASSWORD, state_of
from kafka_orders import await_drained, unnumbered
from mysql_servers import new_name, store_flags
from shop import at


def test_bad_messages_become_dead_letters_and_the_rest_go_on(broker, bridged, store):
    topic = broker.new_topic()
    bad = {
        "{": "invalid_json",
        '{"buyer": "ann"}': "invalid_parameter",
        json.dumps(order(status="lost")): "invalid_parameter",
        json.dumps(order(ref="A", amount="2")): "ref_conflict",
        json.dumps(order(status="paid", require_funds=True)): "insufficient_funds",
    }
    good = order(ref="A", amount="1")
    lines = [
        f"key|{line}" for line in (json.dumps(good), *bad, json.dumps(good), json.dumps(order()))
    ]
    broker.send(topic, lines, "-p", 2, "-K", "|", "-H", "trace=7")
    server = bridged("--kafka-in", topic, store=store)
    await_drained(server, orders=2)

    letters = broker.read(f"{topic}.dead")
    assert {one["payload"]: one["headers"]["orderbase.code"] for one in letters} == bad
    for offset, letter in enumerate(letters, 1):
        origin = [
            letter["headers"][f"orderbase.{name}"] for name in ("topic", "partition", "offset")
        ]
        assert origin == [topic, "2", str(offset)]
        assert (letter["key"], letter["headers"]["trace"]) == ("key", "7")
    assert "lost" in letters[2]["headers"]["orderbase.message"]
    state = state_of(server, "in")
    assert (state["messages"], state["set_aside"], state["problem"]) == (8, 5, None)


def test_a_dead_letter_that_is_too_large_keeps_its_reason(broker, bridged):
    topic, dead = broker.new_topic(), broker.new_topic(max_bytes=2000)
    broker.send(topic, ["small", random.Random(1).randbytes(5000).hex(), order()], "-p", 0)
    await_drained(bridged("--kafka-in", topic, "--kafka-dead-letters", dead), orders=1)
    letters = {one["headers"]["orderbase.offset"]: one for one in broker.read(dead)}
    assert letters["0"]["payload"] == "small"
    assert letters["1"]["headers"]["orderbase.shortened"] == "true"


def test_it_can_mirror_another_system(broker, bridged):
    topic = broker.new_topic()
    versions = [("pending", 0), ("shipped", 20), ("paid", 10)]
    mirrored = [order(ref="A", status=status, updated_at=at(time)) for status, time in versions]
    broker.send(topic, [*mirrored, order(updated_at=at(0))], "-p", 0)
    server = bridged("--kafka-in", topic, "--kafka-on-conflict", "update")
    await_drained(server, orders=1)
    assert server.walk("/v1/orders", ref="A")[0]["status"] == "shipped"
    (letter,) = broker.read(f"{topic}.dead")
    assert "ref is required" in letter["headers"]["orderbase.message"]


def test_kills_in_mid_batch_store_each_order_once(broker, bridged):
    topic = broker.new_topic()
    broker.send(topic, unnumbered(200_000))
    server = bridged("--kafka-in", topic, "--no-backoffice", "--memory", "128MiB")
    stored = 0
    for _ in range(2):
        stored = eventually(
            lambda least=stored: (now := total(server, seller="shop")) > least and now
        )
        assert server.peak_memory_mib() < 128
        server.kill()
        server.restart()
    assert stored < 200_000
    await_drained(server, orders=200_000)
    assert "made again" not in server.log.read_text()
    assert server.peak_memory_mib() < 128


def test_it_waits_for_a_store_that_takes_no_writes(broker, bridged):
    topic = broker.new_topic()
    broker.send(topic, unnumbered(1000))
    server = bridged("--kafka-in", topic)
    await_drained(server, orders=1000)
    unlimited = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (0, unlimited[1]))
    broker.send(topic, unnumbered(1000))
    eventually(lambda: "takes no writes" in (state_of(server, "in")["problem"] or ""))
    eventually(lambda: state_of(server, "in").get("lag_messages") == 1000)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, unlimited)
    await_drained(server, orders=2000)
    assert broker.read(f"{topic}.dead") == []


def test_servers_share_a_topic_as_they_come_and_go(broker, bridged, databases):
    topic = broker.new_topic()
    flags = (*store_flags(databases, new_name()), "--shards=2", "--kafka-in", topic)
    sent = 0

    def send_until(condition):
        def step():
            nonlocal sent
            for partition in range(4):
                broker.send(topic, unnumbered(25), "-p", partition)
            sent += 100
            return condition()

        eventually(step)

    first = bridged(*flags, store=None)
    send_until(lambda: state_of(first, "in")["messages"])
    second, third = bridged(*flags, store=None), bridged(*flags, store=None)
    send_until(lambda: state_of(second, "in")["messages"] and state_of(third, "in")["messages"])
    first.kill()
    assert second.stop() == 0
    with databases[1].down():
        send_until(lambda: state_of(third, "in")["problem"])
    eventually(lambda: state_of(third, "in")["problem"] is None)
    third.awaits_relay = True
    await_drained(third, orders=sent)
    assert broker.read(f"{topic}.dead") == []


def test_librdkafkas_settings_pass_through_and_stay_secret(broker, start_server, tmp_path):
    topic, out = broker.new_topic(), broker.new_topic()
    broker.send(topic, [order()])

    def log_in(password):
        (tmp_path / "sasl.toml").write_text(
            '[librdkafka]\n"security.protocol" = "sasl_plaintext"\nsasl.mechanism = "PLAIN"\n'
            'acks = -1\nmessage.max.bytes = 10485760\nconsumer.group.id = "guarded"\n'
            f'sasl.username = "shop"\nsasl.password = "{password}"'
        )
        flags = ("--kafka", broker.guarded_address, "--kafka-in", topic, "--kafka-out", out)
        return start_server("--config", "sasl.toml", *flags)

    refused = log_in("wrong-hunter2")
    eventually(lambda: state_of(refused, "in")["problem"])
    assert "Authentication failed" in refused.log.read_text()
    accepted = log_in(PASSWORD)
    assert refused.stop() == 0
    eventually(lambda: broker.read(out))
    assert "hunter2" not in refused.log.read_text() + accepted.log.read_text()


def test_librdkafkas_warnings_about_settings_are_logged_once(broker, bridged, tmp_path):
    topic = broker.new_topic()
    broker.send(topic, [order()])
    (tmp_path / "odd.toml").write_text("[librdkafka]\nsocket.blocking.max.ms = 10")
    server = bridged("--config=odd.toml", "--kafka-in", topic, "--kafka-out", broker.new_topic())
    await_drained(server, orders=1)
    (line,) = [one for one in server.log.read_text().splitlines() if "Configuration prop" in one]
    assert "warning librdkafka" in line
    assert "socket.blocking.max.ms is deprecated" in line


@pytest.mark.parametrize(
    ("flags", "config", "message"),
    [
        (["--kafka-in=a"], "", "--kafka-in needs --kafka"),
        (["--kafka=BROKER"], "", "--kafka needs --kafka-in"),
        (["--kafka=BROKER", "--kafka-in=a", "--kafka-out=a"], "", "must all differ"),
        (["--kafka=BROKER", "--kafka-in=^a.*"], "", "must name one topic"),
        (["--kafka=BROKER", "--kafka-out=a"], "colour = 1", ":2: librdkafka.colour is refused"),
        (["--kafka=BROKER", "--kafka-out=a"], "acks = 0", ':2: librdkafka.acks must stay "all"'),
        (["--kafka=BROKER", "--kafka-out=a"], "topic.acks = 0", 'must stay "all"'),
        (["--kafka=BROKER", "--kafka-out=a"], 'transactional.id = "a"', 'must stay ""'),
        (["--kafka=BROKER", "--kafka-in=a"], 'sasl.password = "a"', ":2: librdkafka.sasl.password"),
        (
            ["--kafka=BROKER", "--kafka-out=a"],
            'security.protocol = "ssl"\nproducer.sasl.mechanism = "PLAIN"',
            'is not used unless security.protocol is "sasl_ssl"',
        ),
        (["--kafka=BROKER", "--kafka-out=a"], 'ssl.ca.location = "a"', 'protocol is "ssl" or'),
        (["--kafka=BROKER", "--kafka-out=a", "--kafka-rewind=2020-01-01T00:00:00Z"], "", "needs"),
        (["--kafka-in=a", "--kafka-accept-loss=2999-01-01T00:00:00Z"], "", "in the future"),
        (["--kafka=BROKER", "--kafka-in=a"], "enable.auto.offset.store = true", "must stay"),
    ],
)
def test_a_wrong_setting_is_named(broker, run, tmp_path, flags, config, message):
    (tmp_path / "wrong.toml").write_text(f"[librdkafka]\n{config}")
    flags = [flag.replace("BROKER", broker.address) for flag in flags]
    done = run("serve", "--listen=127.0.0.1:0", "--config=wrong.toml", *flags)
    assert done.returncode == 2
    assert message in done.stderr
