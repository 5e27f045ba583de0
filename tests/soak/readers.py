"""Readers that run beside the writers: one follows the feed, and one searches."""

import random
import time

from model import Order
from victim import Client, require_equal


class Follower:
    """Of the writers' orders. The traders' have other types."""

    def __init__(self, victim):
        self.client = Client(victim)
        self.cursor = {}
        self.seen = {}  # by ref: the highest version, and a hash of the order then

    def step(self, wait=1):
        """Whether it has caught up."""
        page = self.client.get("/v1/changes", limit=1000, wait=wait, **self.cursor)
        for order in (Order.of(one) for one in page["data"] if one["type"] == "order"):
            version, digest = self.seen.get(order.ref, (0, None))
            if order.version == version:
                require_equal(f"{order.ref} in the feed a second time", hash(order), digest)
            if order.version > version:
                self.seen[order.ref] = (order.version, hash(order))
        self.cursor = {"cursor": page["next_cursor"]}
        time.sleep(0.05 if page["caught_up"] else 0)
        return page["caught_up"]


class Searcher:
    def __init__(self, victim, writers, seed):
        self.client = Client(victim)
        self.writers = writers
        self.dice = random.Random(seed)
        self.judged = 0

    def step(self):
        """A back office that says it has caught up must have the latest acknowledged order."""
        time.sleep(0.1)
        writer = self.dice.choice(self.writers)
        if not writer.refs:
            return
        known = writer.model.orders[writer.refs[-1]]
        reply = self.client.get("/v1/search", buyer=known.buyer, ref=known.ref)
        if reply["caught_up"]:
            found = [Order.of(order).history[: known.version] for order in reply["data"]]
            require_equal(f"a search for {known.ref}", found, [known.history])
            self.judged += 1
