"""What the documentation says that a store must hold after some writes. It shares no code with the
server, and learns only ids from it."""

from collections import ChainMap, Counter, defaultdict
from decimal import Decimal
from typing import NamedTuple

NEXT_STATUSES = {
    "pending": ("paid", "shipped", "delivered", "completed", "cancelled"),
    "paid": ("shipped", "delivered", "completed", "cancelled", "refunded"),
    "shipped": ("delivered", "completed", "cancelled", "refunded"),
    "delivered": ("completed", "refunded"),
    "completed": ("refunded",),
    "cancelled": (),
    "refunded": (),
}
SETTLING = ("paid", "shipped", "delivered", "completed")


class Refusal(Exception):
    """With the error code that the server must give."""


class Order(NamedTuple):
    ref: str
    buyer: str
    seller: str
    symbol: str
    amount: Decimal
    created_at: str
    skus: tuple
    note: str
    refunds: tuple = ()  # of (ref, amount)
    history: tuple = ()  # of (at, status, settled)

    @classmethod
    def of(cls, body):
        """From a reply, or from a create, which has no history yet."""
        return cls(
            *(body[field] for field in ("ref", "buyer", "seller", "symbol")),
            Decimal(body["amount"]),
            body["created_at"],
            tuple(item["sku"] for item in body["items"]),
            body["detail"]["note"],
            tuple((one["ref"], Decimal(one["amount"])) for one in body.get("refunds", ())),
            tuple((v["at"], v["status"], Decimal(v["settled"])) for v in body.get("history", ())),
        )

    @property
    def version(self):
        return len(self.history)

    @property
    def status(self):
        return self.history[-1][1]

    @property
    def settled(self):
        return self.history[-1][2]

    def moved_to(self, status, at):
        left = self.amount - sum(amount for _, amount in self.refunds)
        refunds = ((None, left),) if status == "refunded" and left else ()
        version = (at, status, left if status in SETTLING else 0)
        return self._replace(refunds=self.refunds + refunds, history=(*self.history, version))


class Model:
    """The orders of buyers whom only one writer uses, so that its requests have one outcome."""

    def __init__(self):
        self.orders = {}
        self.ids = {}
        self.refs_of = defaultdict(list)
        self.balances = defaultdict(Counter)

    def commit(self, changes):
        for ref, order in changes.items():
            before = self.orders.get(ref)
            if before is None:
                self.refs_of[order.buyer].append(ref)
            moved = order.settled - (before.settled if before else 0)
            self.balances[order.buyer][order.symbol] -= moved
            self.balances[order.seller][order.symbol] += moved
            self.orders[ref] = order


class Draft:
    """One request's effect on the model. Each method gives a result's name, or raises a Refusal."""

    def __init__(self, model):
        self.model = model
        self.changes = {}
        self.orders = ChainMap(self.changes, model.orders)

    def create(self, body):
        if body["ref"] in self.orders:
            return "exists"
        order = Order.of(body).moved_to(body["status"], body["created_at"])
        if body.get("require_funds") and order.settled > max(self._funds_for(order), 0):
            raise Refusal("insufficient_funds")
        self.changes[order.ref] = order
        return "created"

    def patch(self, ref, body):
        order = self.orders[ref]
        if body["if_version"] != order.version:
            raise Refusal("version_conflict")
        if body["status"] not in (order.status, *NEXT_STATUSES[order.status]):
            raise Refusal("invalid_transition")
        noted = order._replace(note=body["detail"]["note"])
        self.changes[ref] = noted.moved_to(body["status"], body["updated_at"])
        return "updated"

    def refund(self, ref, body):
        order, amount = self.orders[ref], Decimal(body["amount"])
        if (body["ref"], amount) in order.refunds:
            return "exists"
        if amount > order.settled:
            raise Refusal("refund_exceeds_amount")
        status = "refunded" if amount == order.settled else order.status
        refunded = order._replace(refunds=(*order.refunds, (body["ref"], amount)))
        self.changes[ref] = refunded.moved_to(status, body["at"])
        return "created"

    def _funds_for(self, order):
        account = (order.buyer, order.symbol)
        spent = sum(o.settled for o in self.changes.values() if (o.buyer, o.symbol) == account)
        return self.model.balances[order.buyer][order.symbol] - spent
