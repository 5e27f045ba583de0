"""Short ways to say what most tests of the API begin with."""

import itertools
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from threading import Barrier

from support import segment

KIB = 1024
MIB = 1024 * KIB

_numbers = itertools.count(1)


def at(seconds):
    """A time on or after 1 March 2024, as the server writes it."""
    moment = datetime(2024, 3, 1, tzinfo=UTC) + timedelta(seconds=seconds)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def ids(orders):
    return [order["id"] for order in orders]


def refs(orders):
    return [order["ref"] for order in orders]


def all_at_once(count, act):
    """The results of act(0) to act(count - 1), each on a thread of its own."""
    start = Barrier(count)

    def wait_and_act(number):
        start.wait()
        return act(number)

    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(wait_and_act, range(count)))


class Shop:
    """A buyer and a seller that no other test knows, on a server that others may share."""

    def __init__(self, server):
        self.server = server
        self.buyer = self.name("buyer")
        self.seller = self.name("seller")

    @staticmethod
    def name(kind):
        return f"{kind}-{next(_numbers)}"

    def order(self, **fields):
        """The body of a create."""
        return {
            "buyer": self.buyer,
            "seller": self.seller,
            "symbol": "GBP",
            "amount": "10",
        } | fields

    def post(self, **fields):
        return self.server.post("/v1/orders", self.order(**fields))

    def create(self, **fields):
        return self.post(**fields).expect(201)

    def batch(self, orders, **options):
        return self.server.post("/v1/orders/batch", {"orders": orders, **options})

    def load(self, orders):
        """Creates an order for each set of fields, and returns their ids."""
        results = self.batch([self.order(**fields) for fields in orders]).expect()["results"]
        assert [result for result in results if result["result"] != "created"] == []
        return ids(results)

    def get(self, order):
        return self.server.get(f"/v1/orders/{order['id']}").expect()

    def patch(self, order, **fields):
        return self.server.patch(f"/v1/orders/{order['id']}", fields)

    def refund(self, order, **fields):
        return self.server.post(f"/v1/orders/{order['id']}/refunds", fields)

    def page(self, **query):
        return self.server.get("/v1/orders", buyer=self.buyer, **query)

    def orders(self, **query):
        """All of the buyer's orders that match."""
        return self.server.walk("/v1/orders", buyer=self.buyer, **query)

    def account(self, part, party=None):
        return f"/v1/accounts/{segment(party or self.buyer)}/{part}"

    def balances(self, party=None, **query):
        found = self.server.get(self.account("balances", party), **query).expect()["data"]
        return {row["symbol"]: row["balance"] for row in found}

    def entries(self, party=None, **query):
        return self.server.walk(self.account("entries", party), **query)
