"""--kafka-in: each message is decided in its turn, and a refusal is final."""

import json
import random
from collections import Counter

import pytest
from cluster import create, order, total
from imports import eventually
from kafka_broker import state_of
from kafka_orders import await_drained, debit, deposit, refs_in
from mysql_servers import new_name, store_flags


def dead_refs(broker, topic):
    return {json.loads(one["payload"])["ref"] for one in broker.read(topic)}


def test_messages_have_legs_and_holds_and_meet_the_policy(broker, bridged):
    topic = broker.new_topic()
    server = bridged("--kafka-in", topic)
    rule = {"party": "shelf", "min_balance": "0", "decimals": 0}
    server.request("PUT", "/v1/rules/stock", rule).expect()
    server.request("PUT", "/v1/books", {"closed_before": "2020-01-01"}).expect()

    def taking(ref, mugs, **fields):
        leg = {"name": "stock", "from": "shelf", "to": "sold", "symbol": "MUG", "amount": mugs}
        return order(ref=ref, legs=[leg], **fields)

    messages = [
        taking("early", "1"),
        order(buyer="maker", seller="shelf", symbol="MUG", amount="2"),
        taking(
            "held",
            "2",
            status="pending",
            hold=True,
            tags=["pi_1"],
            expires_at="2999-01-01T00:00:00Z",
        ),
        taking("late", "1"),
        taking("forced", "1", override=True),
        taking("half", "0.5"),
        order(ref="old", created_at="2019-01-01T00:00:00Z"),
    ]
    broker.send(topic, messages, "-p", 0)
    eventually(lambda: state_of(server, "in")["messages"] == len(messages))
    letters = broker.read(f"{topic}.dead")
    assert {
        json.loads(one["payload"])["ref"]: one["headers"]["orderbase.code"] for one in letters
    } == {
        "early": "insufficient_funds",
        "late": "insufficient_funds",
        "forced": "forbidden",
        "half": "too_many_decimals",
        "old": "period_closed",
    }
    (held,) = server.walk("/v1/orders", tag="pi_1")
    assert (held["ref"], held["expires_at"][:4]) == ("held", "2999")
    assert server.get("/v1/accounts/shelf/balances").expect()["data"][0]["held"] == "2"


@pytest.mark.parametrize("guard", ["require_funds", "a rule"])
@pytest.mark.parametrize("waits", ["a credit", "a check"])
def test_no_message_overtakes_one_that_waits_for_a_database(
    broker, bridged, databases, waits, guard
):
    topic, name = broker.new_topic(), new_name()
    server = bridged(*store_flags(databases, name), "--shards=2", "--kafka-in", topic, store=None)
    parties, banks = ([f"{kind}-{n}" for n in range(20)] for kind in ("party", "bank"))
    ids = {party: create(server, buyer=party, seller=party)["id"] for party in parties + banks}
    if guard == "a rule":
        rule = {"prefix": "party-", "min_balance": "0"}
        server.request("PUT", "/v1/rules/floor", rule).expect()
    with databases[1].down():
        is_up = {party: server.get(f"/v1/orders/{ids[party]}").status == 200 for party in ids}
        ann, bank = max(parties, key=is_up.get), min(banks, key=is_up.get)
        stored = 5 if waits == "a credit" else 100
        server.post("/v1/orders", order(buyer=ann, seller=bank, amount=str(-stored))).expect(201)
        asked = {"require_funds": guard == "require_funds"}
        messages = [debit("first", 100, ann) | asked, debit("second", 5, ann) | asked]
        messages.append(order(ref="last", buyer=ann, amount="0"))
        broker.send(topic, [deposit(95, ann, bank)] * (waits == "a credit") + messages, "-p", 0)
        eventually(lambda: state_of(server, "in")["problem"])
    eventually(lambda: state_of(server, "in")["problem"] is None)
    server.awaits_relay = True
    await_drained(server, orders=2)
    assert (refs_in(server), dead_refs(broker, f"{topic}.dead")) == ({"first", "last"}, {"second"})


def test_kills_change_no_decision(broker, bridged, store):
    topic, dice = broker.new_topic(), random.Random(1)
    messages, balances, accepted, refused = [], Counter(), set(), set()
    # On MongoDB each debit that follows a credit takes several transactions.
    for number in range(400 if store == "mongodb" else 2000):
        party, amount = f"wallet-{dice.randrange(100)}", dice.randrange(1, 10)
        if dice.random() < 0.5:
            messages.append(deposit(amount, party))
            balances[party] += amount
            continue
        messages.append(debit(str(number), amount, party))
        (accepted if amount <= balances[party] else refused).add(str(number))
        balances[party] -= amount if amount <= balances[party] else 0
    broker.send(topic, messages, "-p", 0)

    server = bridged("--kafka-in", topic, store=store)
    server.awaits_relay = False
    stored = 0
    for _ in range(4 if store == "embedded" else 1):
        stored = eventually(
            lambda least=stored: (now := total(server, buyer="bank")) > least and now
        )
        server.kill()
        server.restart()
    assert stored < len(messages) - len(accepted) - len(refused)
    await_drained(server, orders=len(accepted))
    assert (refs_in(server), dead_refs(broker, f"{topic}.dead")) == (accepted, refused)


def fund(start_server, data):
    server = start_server(data=data)
    server.post("/v1/orders", deposit(100)).expect(201)
    assert server.stop() == 0


def test_a_dead_letter_stays_one_after_a_crash_and_without_the_group(broker, bridged, start_server):
    topic = broker.new_topic()
    server = bridged("--kafka-in", topic)
    eventually(lambda: broker.group_offset("orderbase", topic, 0) == 0)
    broker.send(topic, [debit("refused", 10)], "-p", 0)
    eventually(lambda: state_of(server, "in")["set_aside"])
    server.kill()
    broker.forget_group("orderbase")
    fund(start_server, server.data)
    broker.send(topic, [debit("later", 10)], "-p", 0)
    await_drained(server.start(), orders=1)
    assert (refs_in(server), dead_refs(broker, f"{topic}.dead")) == ({"later"}, {"refused"})


def test_a_refusal_gets_its_letter_after_a_crash(broker, bridged, start_server):
    topic, too_small = broker.new_topic(), broker.new_topic(max_bytes=100)
    broker.send(topic, [debit("refused", 10), order(ref="later")], "-p", 0)
    held = bridged("--kafka-in", topic, "--kafka-dead-letters", too_small)
    eventually(lambda: "cannot send" in (state_of(held, "in")["problem"] or ""))
    held.kill()
    fund(start_server, held.data)
    server = bridged("--kafka-in", topic, data=held.data)
    await_drained(server, orders=1)
    (letter,) = broker.read(f"{topic}.dead")
    assert letter["headers"]["orderbase.code"] == "insufficient_funds"
    assert refs_in(server) == {"later"}
