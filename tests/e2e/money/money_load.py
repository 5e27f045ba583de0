"""Clients that race for the same baskets, funds and stock, while a server may be killed. No reply
can be predicted, so they note what was acknowledged, and money_audit.py judges the result."""

import itertools
import random
import threading
from collections import Counter, deque
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from victim import Client, Difference, require_equal

TYPES = ("basket", "funding", "transfer", "late")
WALLETS = tuple(f"wallet:{number}" for number in range(8))
VENDORS = tuple(f"vendor:{number}" for number in range(5))
LAST_MONTH = 600  # of 2020, so that later times stay open for other load


def month_start(number):
    return f"{1971 + number // 12}-{number % 12 + 1:02}-01T00:00:00.000Z"


def reports_of(client, month):
    """The platform's statement and the trial balance, as CSV."""
    start, end = month_start(month), month_start(month + 1)
    return (
        client.get("/v1/accounts/platform/entries", format="csv", to=end, **{"from": start}),
        client.get("/v1/accounts", format="csv", at=end),
    )


class Market:
    """What the clients share. A sharded store guards only an order's buyer, so there vendors and
    stock have no floor, and a batch has one buyer."""

    def __init__(self, is_sharded=False):
        self.is_sharded = is_sharded
        self.floors = {"wallet:": -20} | ({} if is_sharded else {"vendor:": 0, "stock:": 0})
        self.baskets = deque(maxlen=6)  # the latest, each as its orders' ids
        self.statuses = []  # acknowledged, as (id, status)
        self.refunds = []  # acknowledged, as (id, ref)
        self.transfers = []  # as (batch, the ids of its orders, or none if it was refused)
        self.open_month = 0
        self.closed_months = {}  # the reports of each, from just after it was closed
        self._outcomes = Counter()
        self._lock = threading.Lock()

    def put_rules(self, client):
        for prefix, floor in self.floors.items():
            client.require("PUT", f"/v1/rules/{prefix}", {"prefix": prefix, "min_balance": floor})

    def floor_of(self, party):
        return self.floors.get(party[: party.find(":") + 1])

    def count(self, outcome):
        with self._lock:
            self._outcomes[outcome] += 1

    def outcomes(self):
        with self._lock:
            return self._outcomes.copy()


class Trader:
    def __init__(self, name, seed, victim, market):
        self.name = name
        self.dice = random.Random(f"{seed} {name}")
        self.client = Client(victim)
        self.market = market
        self.numbers = itertools.count(1)
        self.late_orders = deque(maxlen=50)

    def step(self):
        weights = {self.fund: 14, self.check_out: 24, self.transfer: 12, self.book_late: 12}
        if self.market.baskets:
            weights |= {self.pay: 16, self.cancel: 10, self.refund: 6}
        if self.late_orders:
            weights |= {self.amend_late: 6}
        self.dice.choices(list(weights), list(weights.values()))[0]()

    def fund(self):
        """Less comes in than the traders try to spend, so accounts stay near their floors."""
        order = self.dice.choice(
            [
                self._order("funding", "cards", self.dice.choice(WALLETS), 120),
                self._order("funding", "supplier", "stock:mug", 1) | {"symbol": "MUG", "amount": 6},
                self._order("funding", self.dice.choice(VENDORS), "bank", 60),
            ]
        )
        self._write("funding", [order | {"ref": self._ref()}], "insufficient_funds")

    def check_out(self):
        buyer = self.dice.choice(WALLETS)
        lifetime = timedelta(milliseconds=self.dice.choice((5, 50, 1_000)))
        shared = {"ref": self._ref(), "status": "pending", "hold": True}
        if self.dice.random() < 0.95:
            shared["expires_at"] = (datetime.now(UTC) + lifetime).isoformat(timespec="milliseconds")
        stock = {"name": "stock", "from": "stock:mug", "to": "sold", "symbol": "MUG", "amount": 1}
        legs = [self._fee(), {"name": "tax", "to": "tax", "amount": "0.15"}]
        orders = [
            self._order("basket", buyer, vendor, 12) | shared | {"legs": legs + [stock] * (n == 0)}
            for n, vendor in enumerate(self.dice.sample(VENDORS, 3))
        ]
        if ids := self._write("checkout", orders, "insufficient_funds"):
            self.market.baskets.append(ids)
            self.market.statuses += [(id_, "pending") for id_ in ids]

    def pay(self):
        """The funds are held, so it is never refused for want of them."""
        self._move_basket({"status": "paid", "if_status": "pending"}, "version_conflict")

    def cancel(self):
        """A paid basket's vendor may have been paid out."""
        self._move_basket({"status": "cancelled"}, "insufficient_funds")

    def refund(self):
        id_, ref = self.dice.choice(self._basket()), self._ref()
        refund = {"ref": ref, "amount": "0.05", "legs": [{"name": "fee", "amount": "0.01"}]}
        refusals = ("refund_exceeds_amount", "insufficient_funds")
        if self._write("refund", [{"id": id_, "refund": refund}], *refusals):
            self.market.refunds.append((id_, ref))

    def transfer(self):
        """Its orders have no refs, so only the batch's ref keeps a resend from applying twice."""
        one, other, third = self.dice.sample(WALLETS, 3)
        ref = self._ref()
        orders = [
            self._order("transfer", buyer, seller, 15) | {"tags": [ref], "legs": [self._fee()]}
            for buyer, seller in ((one, other), (one if self.market.is_sharded else other, third))
        ]
        ids = self._write("transfer", orders, "insufficient_funds", ref=ref)
        self.market.transfers.append(({"atomic": True, "ref": ref, "orders": orders}, ids))

    def book_late(self):
        """Dated in the month that is about to be closed, or in the one before."""
        order = self._order("late", f"client:{self.dice.randrange(20)}", "office", 50)
        dated = {"ref": self._ref(), "created_at": self._late_time(), "legs": [self._fee()]}
        ids = self._write("late order", [order | dated], "period_closed")
        self.late_orders += ids
        self.market.statuses += [(id_, "paid") for id_ in ids]

    def amend_late(self):
        """None of these may show in a closed month, not even as more decimals."""
        refund = {"ref": self._ref(), "amount": 0, "legs": [{"name": "fee", "amount": "0.0001"}]}
        change = self.dice.choice(
            [
                {"refund": refund},
                {"refund": refund | {"at": self._late_time()}},
                {"patch": {"tags": [self._ref()]}},
                {"patch": {"status": "cancelled"}},
            ]
        )
        refusals = ("period_closed", "refund_exceeds_amount", "invalid_parameter")
        self._write("amendment", [{"id": self.dice.choice(self.late_orders)} | change], *refusals)

    def _move_basket(self, patch, *refusals):
        entries = [{"id": id_, "patch": patch} for id_ in self._basket()]
        ids = self._write(patch["status"], entries, *refusals)
        self.market.statuses += [(id_, patch["status"]) for id_ in ids]

    def _write(self, what, entries, *refusals, ref=None):
        """Sends an atomic batch until it is answered. Returns its ids, or none if it is refused."""
        batch = {"atomic": True, "ref": ref or self._ref(), "orders": entries}
        reply = self.client.resend("POST", "/v1/orders/batch", batch)[1]
        if "error" in reply:
            if reply["error"]["code"] not in refusals:
                raise Difference(f"{batch} got {reply}")
            self.market.count(f"{what}: {reply['error']['code']}")
            return []
        ids = [result["id"] for result in reply["results"]]
        self.market.count(what)
        if self.dice.random() < 0.1:
            require_repeat(self.client, batch, ids)
        return ids

    def _basket(self):
        baskets = self.market.baskets
        return baskets[self.dice.randrange(len(baskets))]

    def _order(self, type_, buyer, seller, most):
        amount = Decimal(self.dice.randint(100, most * 100)).scaleb(-2)
        parties = {"buyer": buyer, "seller": seller}
        return parties | {"type": type_, "symbol": "EUR", "amount": str(amount), "status": "paid"}

    def _fee(self):
        return {"name": "fee", "to": "platform", "amount": f"0.{self.dice.randint(10, 50)}"}

    def _late_time(self):
        month = max(0, self.market.open_month - (self.dice.random() < 0.2))
        return month_start(month).replace("-01T", f"-{self.dice.randint(1, 28):02}T")

    def _ref(self):
        return f"{self.name}-{next(self.numbers)}"


def require_repeat(client, batch, ids):
    results = client.require("POST", "/v1/orders/batch", batch)["results"]
    require_equal(f"{batch} again", results, [{"result": "exists", "id": id_} for id_ in ids])


class Accountant:
    """Closes one month after another while the traders book into it, and watches the balances."""

    def __init__(self, victim, market, late_orders_a_month=10):
        self.client = Client(victim)
        self.market = market
        self.late_orders_a_month = late_orders_a_month

    def step(self):
        self.check_balances()
        months_due = self.market.outcomes()["late order"] // self.late_orders_a_month
        if self.market.open_month < min(months_due, LAST_MONTH):
            self.close_month()

    def close_month(self):
        month = self.market.open_month
        self.client.require("PUT", "/v1/books", {"closed_before": month_start(month + 1)})
        self.market.closed_months[month] = reports_of(self.client, month)
        self.market.open_month += 1
        self.market.count("closed month")

    def check_balances(self):
        for prefix, floor in self.market.floors.items():
            accounts = self.client.walk("/v1/accounts", prefix=prefix)
            under = [one for one in accounts if Decimal(one["available"]) < floor]
            require_equal("accounts that were read under their floor", under, [])
        if not self.market.is_sharded:  # a page is one snapshot, and no other load has mugs
            mugs = self.client.walk("/v1/accounts", symbol="MUG")
            require_equal("the sum of all mugs", sum(Decimal(one["balance"]) for one in mugs), 0)
