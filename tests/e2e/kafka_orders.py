"""Orders to put on a topic, and ways to see what became of them."""

import json
import random

from cluster import order, total
from imports import eventually
from kafka_broker import state_of


def unnumbered(count, first=0):
    """Orders without refs, which only their place in the topic tells apart."""
    return [
        order(buyer=f"b{n % 50}", amount="1", status="paid") for n in range(first, first + count)
    ]


def debit(ref, amount, buyer="ann"):
    return order(ref=ref, buyer=buyer, amount=str(amount), status="paid", require_funds=True)


def deposit(amount, party="ann", bank="bank"):
    return order(buyer=bank, seller=party, amount=str(amount), status="paid")


def await_drained(*servers, orders):
    eventually(lambda: total(servers[0], seller="shop") >= orders)
    eventually(lambda: all(state_of(one, "in").get("lag_messages") == 0 for one in servers))
    assert total(servers[0], seller="shop") == orders


def refs_in(server):
    return {one["ref"] for one in server.walk("/v1/orders", seller="shop", limit=1000)}


def last_on(broker, topic):
    messages = broker.read(topic)
    assert len({(one["key"], one["partition"]) for one in messages}) == len(
        {one["key"] for one in messages}
    )
    return {one["key"]: json.loads(one["payload"]) for one in messages}


def rank(one):
    return one["version"], not one.get("history", [one])[-1].get("expired")


def copy_from(broker, topic):
    """What a reader has who follows the docs, whatever order the messages come in."""
    messages = broker.read(topic)
    random.Random(1).shuffle(messages)
    epoch, orders = 0, {}
    for message in messages:
        its_epoch = int(message["headers"]["orderbase.epoch"])
        if its_epoch > epoch:
            epoch, orders = its_epoch, {}
        one = json.loads(message["payload"])
        if its_epoch == epoch and (one["id"] not in orders or rank(one) > rank(orders[one["id"]])):
            orders[one["id"]] = one
    return orders


def epochs_on(broker, topic):
    return {one["headers"]["orderbase.epoch"] for one in broker.read(topic)}


def await_published(broker, topic, server):
    stored = {one["id"]: one for one in server.walk("/v1/orders", party="shop", limit=1000)}
    assert stored
    eventually(lambda: copy_from(broker, topic) == stored)
    assert last_on(broker, topic).items() >= stored.items()
