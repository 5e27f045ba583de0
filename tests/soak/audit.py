"""The last comparison of everything that the server holds with the model."""

import time
from collections import Counter, defaultdict
from decimal import Decimal

from model import Order
from money_audit import MoneyAudit
from support import run_binary
from victim import Client, Difference, require_equal
from writer import SELLERS, balances_of

STALLED_SECONDS = 300


class Audit:
    def __init__(self, victim, writers, follower, market):
        self.victim = victim
        self.client = Client(victim)
        self.writers = writers
        self.follower = follower
        self.orders = {ref: order for one in writers for ref, order in one.model.orders.items()}
        self.money = MoneyAudit(victim, market)
        self.lost = 0

    def differences(self):
        found = []
        for check in (
            self.check_orders,
            self.check_accounts,
            self.check_ledger,
            self.check_counters,
            self.check_feed,
            self.check_back_office,
            *self.money.checks(),
            self.check_verify,
        ):
            try:
                check()
            except Difference as difference:
                found.append(str(difference))
        return found

    def check_orders(self):
        """Every order has one of these sellers. Each version that is missing was a write."""
        ids = {ref: given for one in self.writers for ref, given in one.model.ids.items()}
        missing = {ref: order.version for ref, order in self.orders.items()}
        wrong = []
        for seller in set(SELLERS):
            for stored in self.client.walk("/v1/orders", seller=seller):
                order = Order.of(stored)
                is_known = missing.pop(order.ref, None) and ids.get(order.ref) == stored["id"]
                if not is_known or order != self.orders[order.ref]:
                    wrong.append(order.ref)
                    self.lost += max(0, self.orders.get(order.ref, order).version - order.version)
        self.lost += sum(missing.values())
        require_equal("orders that are missing, or not as written", [*missing, *wrong], [])

    def check_accounts(self):
        balances, statuses = defaultdict(Counter), defaultdict(Counter)
        for order in self.orders.values():
            for party, sign in ((order.buyer, -1), (order.seller, 1)):
                balances[party][order.symbol] += sign * order.settled
                statuses[party][order.status] += 1
        for party, expected in balances.items():
            require_equal(f"{party}'s balances", balances_of(self.client, party), expected)
            rows = self.client.get("/v1/orders/counts", party=party, by="status")["data"]
            counts = {row["status"]: row["count"] for row in rows}
            require_equal(f"{party}'s counts", counts, statuses[party])

    def check_ledger(self):
        """Of the busiest seller, whose tree is the deepest."""
        expected = Counter()
        for order in (one for one in self.orders.values() if one.seller == "shop"):
            before = 0
            for at, _, settled in order.history:
                if settled != before:
                    expected[at, order.buyer, order.symbol, settled - before] += 1
                before = settled
        running = Counter()
        for entry in self.client.walk("/v1/accounts/shop/entries", order="asc"):
            symbol, amount = entry["symbol"], Decimal(entry["amount"])
            expected[entry["at"], entry["counterparty"], symbol, amount] -= 1
            running[symbol] += amount
            require_equal(f"the balance of {entry}", Decimal(entry["balance"]), running[symbol])
        require_equal("entries that are missing or extra", [e for e in expected if expected[e]], [])

    def check_counters(self):
        for writer in self.writers:
            top = self.client.get(f"/v1/counters/{writer.name}/top", limit=1000)["data"]
            values = {row["member"]: row["value"] for row in top}
            require_equal(f"the counter {writer.name}", values, writer.counts)
            board = self.client.get(f"/v1/boards/{writer.name}", by="n", limit=1000)["data"]
            values = {row["member"]: row["fields"]["n"] for row in board}
            require_equal(f"the board {writer.name}", values, writer.counts)

    def check_feed(self):
        while not self.follower.step(wait=0):
            pass
        self._require_all("the feed", {ref: seen[1] for ref, seen in self.follower.seen.items()})

    def check_back_office(self):
        self._await_back_office()
        found = map(Order.of, self.client.walk("/v1/search", type="order"))
        self._require_all("the back office", {order.ref: hash(order) for order in found})
        expected, reported = Counter(), Counter()
        for order in self.orders.values():
            for name, value in (("count", 1), ("amount", order.amount), ("settled", order.settled)):
                expected[order.created_at[:7], order.status, order.symbol, name] += value
        for row in self.client.get("/v1/reports", group_by="month,status", type="order")["data"]:
            for name in ("count", "amount", "settled"):
                reported[row["period"][:7], row["status"], row["symbol"], name] = Decimal(row[name])
        require_equal("the report by month", reported, expected)

    def check_verify(self):
        done = run_binary("verify", "--server", self.victim.server.url, timeout=STALLED_SECONDS)
        require_equal(f"the exit status of verify, which said {done.stdout}", done.returncode, 0)

    def _await_back_office(self):
        deadline = time.monotonic() + STALLED_SECONDS + len(self.orders) / 1000
        while not self.client.get("/v1/search", limit=1)["caught_up"]:
            if time.monotonic() > deadline:
                raise Difference("the back office does not catch up")
            time.sleep(0.1)

    def _require_all(self, what, hashes):
        wrong = [ref for ref, order in self.orders.items() if hashes.pop(ref, None) != hash(order)]
        require_equal(f"orders that {what} lacks, has wrong or made up", [*wrong, *hashes], [])
