"""Money stays right under racing clients and kills, and the audit would notice if it did not."""

import contextlib
import threading
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest
from imports import eventually, result
from money_audit import MoneyAudit
from money_load import Accountant, Market, Trader, month_start
from victim import Client, Difference, Victim

TRADERS = 8
# The run goes on until each of these has happened, so that no check passes for want of cases.
OUTCOMES = {
    "paid",
    "paid: version_conflict",
    "cancelled",
    "refund",
    "checkout: insufficient_funds",
    "transfer",
    "transfer: insufficient_funds",
    "late order: period_closed",
    "amendment",
    "closed month",
}


@contextlib.contextmanager
def racing(workers):
    """Steps each worker on a thread of its own. Yields a function that waits for a condition."""
    stopping = threading.Event()

    def repeat(worker):
        try:
            while not stopping.wait(0.02 if isinstance(worker, Accountant) else 0):
                worker.step()
        finally:
            stopping.set()

    with ThreadPoolExecutor(len(workers)) as pool:
        running = [pool.submit(repeat, worker) for worker in workers]
        try:
            yield lambda condition: eventually(lambda: condition() or stopping.is_set())
        finally:
            stopping.set()
    for worker in running:
        worker.result()


def test_money_stays_right_under_races_and_kills(store, start_server, run):
    market = Market(is_sharded=store != "embedded")
    servers = [start_server(store=store)]
    if market.is_sharded:
        servers.append(start_server(*servers[0].args, store=None, listen=None))
    victims = [Victim(server) for server in servers]
    market.put_rules(Client(victims[0]))
    traders = [Trader(f"t{n}", 1, victims[n % len(victims)], market) for n in range(TRADERS)]

    with racing([*traders, Accountant(victims[0], market)]) as wait_until:
        for victim in victims if market.is_sharded else victims * 8:
            goal = market.outcomes().total() + (150 if market.is_sharded else 400)
            wait_until(lambda goal=goal: market.outcomes().total() >= goal)
            victim.kill()
            victim.start()
        wait_until(lambda: market.outcomes().keys() >= OUTCOMES)

    audit = MoneyAudit(victims[-1], market)
    for check in audit.checks():
        check()
    assert sum(trader.client.unanswered for trader in traders) > 0
    assert any(order["history"][-1].get("expired") for order in audit.orders.values())
    assert result(run("verify", "--json", "--server", servers[0].url))["differences"] == 0


class TestTheAuditNotices:
    @pytest.fixture(autouse=True)
    def quiet_market(self, start_server):
        self.server = start_server()
        self.victim, self.market = Victim(self.server), Market()
        self.market.put_rules(Client(self.victim))

    def create(self, buyer, seller, **fields):
        usual = {"type": "funding", "symbol": "EUR", "amount": "30", "status": "paid"}
        body = usual | {"buyer": buyer, "seller": seller} | fields
        return self.server.post("/v1/orders", body).expect(201)

    def failed_checks(self, **false_account):
        audit = MoneyAudit(self.victim, self.market)
        audit.accounts[0] |= false_account
        failed = set()
        for check in audit.checks():
            try:
                check()
            except Difference:
                failed.add(check.__name__.removeprefix("check_"))
        return failed

    def test_a_basket_that_was_half_paid(self):
        basket = {"type": "basket", "ref": "b", "status": "pending", "created_at": month_start(0)}
        paths = [f"/v1/orders/{self.create('ann', shop, **basket)['id']}" for shop in "abc"]
        self.server.patch(paths[0], {"status": "paid", "updated_at": month_start(1)}).expect()
        for path in paths:
            self.server.patch(path, {"status": "cancelled", "updated_at": month_start(2)}).expect()
        assert self.failed_checks() == {"baskets"}

    @pytest.mark.parametrize("debit", [{}, {"status": "pending", "hold": True}])
    def test_an_overdraft_that_was_repaid(self, debit):
        self.create("wallet:0", "shop", created_at=month_start(0), override=True, **debit)
        self.create("cards", "wallet:0", created_at=month_start(1))
        assert self.failed_checks() == {"floors"}

    def test_a_wrong_account(self):
        self.create("ann", "shop")
        assert self.failed_checks() == set()
        assert self.failed_checks(balance=Decimal("-29.99")) == {"sums", "balances"}
        assert self.failed_checks(held=1) == {"held"}

    def test_a_lost_write(self):
        self.market.statuses.append((self.create("ann", "shop")["id"], "cancelled"))
        assert self.failed_checks() == {"acknowledged_writes"}

    def test_a_batch_that_applied_twice(self):
        first, _ = (self.create("ann", "bob", type="transfer", tags=["t"]) for _ in range(2))
        self.market.transfers.append(({"ref": "t"}, [first["id"]]))
        assert self.failed_checks() == {"resent_batches"}

    def test_a_closed_month_that_changed(self):
        Accountant(self.victim, self.market).close_month()
        self.server.request("PUT", "/v1/books", {"closed_before": None, "reopen": True}).expect()
        self.create("ann", "platform", created_at=month_start(0))
        assert self.failed_checks() == {"closed_months"}
