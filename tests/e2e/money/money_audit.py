"""What must hold after money_load.py, whatever the order of its requests. It computes accounts
from the orders, with none of the server's code."""

import csv
import io
import time
from collections import Counter, defaultdict
from decimal import Decimal

from money_load import TYPES, month_start, reports_of, require_repeat
from support import PATIENCE
from victim import Client, Difference, require_equal


def movements(order, field):
    """The order's and its legs' `field`, each as a debit and a credit of (party, symbol)."""
    own = {"from": order["buyer"], "to": order["seller"], "symbol": order["symbol"]}
    return net_of([own | {field: order[field]}, *order.get("legs", ())], field)


def net_of(lines, field):
    net = Counter()
    for line in lines:
        net[line["from"], line["symbol"]] -= Decimal(line[field])
        net[line["to"], line["symbol"]] += Decimal(line[field])
    return net


def changes_of_available(order):
    """For each version: its time, and what it added to each account's `available`."""
    own = {"from": order["buyer"], "to": order["seller"], "symbol": order["symbol"]}
    before = {"settled": 0}
    for version in order["history"]:
        posted = own | {"amount": Decimal(version["settled"]) - Decimal(before["settled"])}
        change = net_of([posted, *version.get("legs", ())], "amount")
        for state, sign in (before, 1), (version, -1):
            for hold in state.get("holds", ()):
                change[hold["party"], hold["symbol"]] += sign * Decimal(hold["amount"])
        yield version["at"], change
        before = version


def require_same(what, found, expected):
    wrong = {key: (found[key], expected[key]) for key in {*found, *expected}}
    wrong = {key: pair for key, pair in wrong.items() if pair[0] != pair[1]}
    require_equal(f"{what} that differ, as (found, expected)", wrong, {})


class MoneyAudit:
    """Reads the store once the load has stopped."""

    def __init__(self, victim, market):
        self.client = Client(victim)
        self.market = market
        self.orders = self._read_orders()
        self.client.require("POST", "/internal/settle")
        self.accounts = list(self.client.walk("/v1/accounts"))

    def checks(self):
        return (
            self.check_acknowledged_writes,
            self.check_baskets,
            self.check_floors,
            self.check_sums,
            self.check_balances,
            self.check_held,
            self.check_resent_batches,
            self.check_closed_months,
        )

    def check_acknowledged_writes(self):
        statuses, refunds = set(), Counter()
        for id_, order in self.orders.items():
            statuses |= {(id_, version["status"]) for version in order["history"]}
            refunds.update((id_, refund["ref"]) for refund in order["refunds"])
        require_equal("statuses that were lost", set(self.market.statuses) - statuses, set())
        wrong = [refund for refund in self.market.refunds if refunds[refund] != 1]
        require_equal("refunds that were lost, or made twice", wrong, [])

    def check_baskets(self):
        """A basket's three orders entered each status at the same moment."""
        baskets = defaultdict(list)
        for order in self._orders_of("basket"):
            entered = {version["status"]: version["at"] for version in reversed(order["history"])}
            baskets[order["ref"]].append(entered)
        split = {ref: parts for ref, parts in baskets.items() if parts != parts[:1] * 3}
        require_equal("baskets that were not whole", split, {})

    def check_floors(self):
        """After every millisecond of the history. The store's clock dated these versions, inside
        their commits, so their times give the order in which they were decided."""
        changes = defaultdict(Counter)
        for order in self.orders.values():
            for at, change in changes_of_available(order):
                changes[at].update(change)
        available = Counter()
        for at in sorted(changes):
            available.update(changes[at])
            for account in changes[at]:
                floor = self.market.floor_of(account[0])
                if floor is not None and available[account] < floor:
                    raise Difference(f"{account} had {available[account]} at {at}, under its floor")
        require_same("available amounts", self._column("available", among=available), available)

    def check_sums(self):
        sums = Counter()
        for (_, symbol), balance in self._column("balance").items():
            sums[symbol] += balance
        require_same("sums of a symbol", sums, Counter())

    def check_balances(self):
        expected = Counter()
        for order in self.orders.values():
            expected.update(movements(order, "settled"))
        require_same("balances", self._column("balance", among=expected), expected)

    def check_held(self):
        expected = Counter()
        for order in self.orders.values():
            if order.get("hold") and order["status"] == "pending":
                expected.update(-movements(order, "amount"))  # which keeps only the debits
        require_same("held amounts", self._column("held"), expected)

    def check_resent_batches(self):
        """The batches that are sent once more here have been through the kills."""
        tagged = defaultdict(list)
        for order in self._orders_of("transfer"):
            tagged[order["tags"][0]].append(order["id"])
        for batch, ids in self.market.transfers:
            require_equal(f"the orders of {batch}", sorted(tagged[batch["ref"]]), sorted(ids))
        applied = [(batch, ids) for batch, ids in self.market.transfers if ids]
        for batch, ids in applied[:: len(applied) // 50 + 1]:
            require_repeat(self.client, batch, ids)
            listed = [order["id"] for order in self.client.walk("/v1/orders", tag=batch["ref"])]
            require_equal(f"the orders tagged {batch['ref']}", sorted(listed), sorted(ids))

    def check_closed_months(self):
        """Each is as it was when it was closed, and had all of its postings by then."""
        fees = defaultdict(list)
        for order in self._orders_of("late"):
            for version in order["history"]:
                legs = version.get("legs", ())
                fees[version["at"][:7]] += [(order["id"], leg["amount"]) for leg in legs]
        for month, reports in self.market.closed_months.items():
            name = month_start(month)[:7]
            require_equal(f"the reports of {name}", reports_of(self.client, month), reports)
            rows = csv.DictReader(io.StringIO(reports[0].decode("utf-8-sig")))
            stated = sorted((row["order_id"], row["amount"]) for row in rows)
            require_equal(f"the statement of {name}", stated, sorted(fees[name]))

    def _read_orders(self):
        """From the feed, until no order is left to expire."""
        orders, expiring, cursor = {}, set(), {}
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            wait = 1 if expiring else 0
            page = self.client.get("/v1/changes", limit=1000, wait=wait, **cursor)
            cursor = {"cursor": page["next_cursor"]}
            for order in page["data"]:
                id_ = order["id"]
                if order["type"] in TYPES and order["version"] >= orders.get(id_, order)["version"]:
                    orders[id_] = order
                    expiring.discard(id_)
                    if order["status"] == "pending" and "expires_at" in order:
                        expiring.add(id_)
            if page["caught_up"] and not expiring:
                return orders
            if page["data"]:
                deadline = time.monotonic() + PATIENCE
        raise Difference(f"orders that do not expire: {expiring}")

    def _orders_of(self, type_):
        return [order for order in self.orders.values() if order["type"] == type_]

    def _column(self, field, among=None):
        """`among` leaves out the accounts of any other load."""
        values = {(one["party"], one["symbol"]): Decimal(one[field]) for one in self.accounts}
        return Counter({key: values[key] for key in values if among is None or key in among})
