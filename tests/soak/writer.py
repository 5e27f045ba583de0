"""One connection's seeded load. The model says what each reply must be before it is asked."""

import itertools
import random
import time
from collections import Counter
from decimal import Decimal

from model import NEXT_STATUSES, Draft, Model, Order, Refusal
from victim import Client, OutcomeUnknown, require_equal

SELLERS = ("shop",) * 20 + tuple(f"seller-{number}" for number in range(40))
STATUSES = tuple(NEXT_STATUSES)
START_OF_2024 = 1_704_067_200
YEAR = 366 * 86_400


def time_text(seconds):
    return time.strftime("%Y-%m-%dT%H:%M:%S.000Z", time.gmtime(seconds))


def balances_of(client, party):
    rows = client.get(f"/v1/accounts/{party}/balances")["data"]
    return Counter({row["symbol"]: Decimal(row["balance"]) for row in rows})


class Writer:
    def __init__(self, name, seed, victim):
        self.name = name
        self.dice = random.Random(f"{seed} {name}")
        self.client = Client(victim)
        self.model = Model()
        self.refs = []
        self.counts = Counter()  # by member, of the counter and the board that have its name
        self.stats = Counter()
        self.numbers = itertools.count(1)

    def step(self):
        weights = {self.create: 25, self.create_batch: 10, self.create_atomically: 5}
        if self.refs:
            weights |= {self.patch: 25, self.refund: 12, self.count: 13, self.read: 10}
        self.dice.choices(list(weights), list(weights.values()))[0]()

    def create(self):
        body = self._new_order()
        self._write("POST", "/v1/orders", body, lambda draft: draft.create(body), body["ref"])

    def create_batch(self, atomic=False):
        bodies = [self._new_order() for _ in range(self.dice.randint(2, 12 if atomic else 100))]
        bodies.append(self.dice.choice(bodies))

        def predict(draft):
            results = []
            for body in bodies:
                try:
                    results.append(draft.create(body))
                except Refusal as refusal:
                    if atomic:
                        raise
                    results.append(str(refusal))
            return results

        self._write("POST", "/v1/orders/batch", {"orders": bodies, "atomic": atomic}, predict)

    def create_atomically(self):
        self.create_batch(atomic=True)

    def patch(self):
        order, path = self._old_order()
        body = {
            "status": self.dice.choice(NEXT_STATUSES[order.status] or STATUSES),
            "detail": {"note": f"changed {next(self.numbers)}"},
            "updated_at": self._later(),
            "if_version": order.version,
        }
        self._write("PATCH", path, body, lambda draft: draft.patch(order.ref, body), order.ref)

    def refund(self):
        order, path = self._old_order()
        amount = self.dice.choice((abs(order.settled) or 1, self._cents(5_000)))
        body = {"ref": f"refund-{next(self.numbers)}", "amount": str(amount), "at": self._later()}
        self._write(
            "POST", f"{path}/refunds", body, lambda draft: draft.refund(order.ref, body), order.ref
        )

    def count(self):
        """The same change goes to a counter and to a board."""
        member, by = f"member-{self.dice.randrange(300)}", self.dice.randint(1, 9)
        ref = f"{self.name}-{next(self.numbers)}"
        for path, body in {
            "/v1/counters": {"increments": [{"name": self.name, "member": member, "by": by}]},
            f"/v1/boards/{self.name}/members": {"members": [{"member": member, "add": {"n": by}}]},
        }.items():
            results = ["applied"]
            while not (reply := self._attempt("POST", path, body | {"ref": ref})):
                results.append("repeated")
            require_equal(f"{path} got {reply}", reply[1].get("result") in results, True)
            self.stats["acknowledged"] += 1
        self.counts[member] += by
        total = self.client.get(f"/v1/counters/{self.name}")["total"]
        require_equal(f"the counter {self.name}", total, self.counts.total())

    def read(self):
        order, path = self._old_order()
        require_equal(path, Order.of(self.client.get(path)), order)
        page = self.client.get("/v1/orders", buyer=order.buyer, total="true", limit=5)
        require_equal(f"{order.buyer}'s total", page["total"], len(self.model.refs_of[order.buyer]))
        for listed in page["data"]:
            require_equal("a listed order", Order.of(listed), self.model.orders.get(listed["ref"]))
        balances = balances_of(self.client, order.buyer)
        require_equal(f"{order.buyer}'s balances", balances, self.model.balances[order.buyer])

    def _write(self, method, path, body, predict, ref=None):
        """Sends it until it is answered. `ref` names the order that the reply must be."""
        while True:
            draft = Draft(self.model)
            try:
                expected = predict(draft)
            except Refusal as refusal:
                expected, draft = str(refusal), Draft(self.model)
            if answer := self._attempt(method, path, body):
                break
            self._find_out(draft.changes)

        status, reply = answer
        what = f"{method} {path} {body!r:.300}"
        if "error" in reply:
            self.stats["refused"] += 1
            return require_equal(what, reply["error"]["code"], expected)
        if ref is None:
            results = [one.get("error", {}).get("code", one["result"]) for one in reply["results"]]
            require_equal(what, results, expected)
            for order, result in zip(body["orders"], reply["results"], strict=True):
                if "id" in result:
                    self._note_id(order["ref"], result["id"])
        else:
            require_equal(what, (status == 201), (expected == "created"))
            require_equal(what, Order.of(reply), draft.orders.get(ref))
            self._note_id(ref, reply["id"])
        self._commit(draft.changes)

    def _attempt(self, *request):
        try:
            return self.client.send(*request)
        except OutcomeUnknown:
            self.stats["unanswered"] += 1
            return None

    def _find_out(self, changes):
        """A request that got no answer must be there whole, or not at all."""
        found = {}
        for ref in changes:
            stored = self.client.get("/v1/orders", ref=ref)["data"]
            found[ref] = Order.of(stored[0]) if stored else None
        if changes and found == changes:
            self.stats["unanswered but written"] += 1
            return self._commit(changes)
        before = {ref: self.model.orders.get(ref) for ref in changes}
        require_equal("an unanswered write that is not there whole", found, before)

    def _commit(self, changes):
        created = [ref for ref in changes if ref not in self.model.orders]
        self.model.commit(changes)
        self.refs += created
        self.stats["acknowledged"] += len(changes)

    def _note_id(self, ref, given):
        require_equal(f"the id of {ref}", given, self.model.ids.setdefault(ref, given))

    def _new_order(self):
        """At any time of a year, so that history arrives out of order."""
        number = next(self.numbers)
        body = {
            "ref": f"{self.name}-{number}",
            "buyer": f"{self.name}-buyer-{int(2_000 ** self.dice.random())}",
            "seller": self.dice.choice(SELLERS),
            "symbol": self.dice.choice(("EUR", "EUR", "GBP", "points")),
            "amount": str(self._cents(20_000)),
            "status": self.dice.choice(("pending", "paid", "paid", "shipped")),
            "created_at": time_text(START_OF_2024 + self.dice.randrange(YEAR)),
            "items": [{"sku": f"sku-{self.dice.randrange(5_000)}"} for _ in range(number % 4)],
            "detail": {"note": f"order {number}"},
        }
        if body["symbol"] == "points" and self.dice.random() < 0.4:
            return body | {"amount": f"-{body['amount']}", "status": "paid"}
        return body | {"require_funds": body["symbol"] == "points"}

    def _old_order(self):
        """As often a recent one, which is in memory, as any."""
        reach = self.dice.choice((50, len(self.refs)))
        ref = self.refs[-self.dice.randint(1, min(reach, len(self.refs)))]
        return self.model.orders[ref], f"/v1/orders/{self.model.ids[ref]}"

    def _later(self):
        return time_text(START_OF_2024 + YEAR + next(self.numbers))

    def _cents(self, most):
        return Decimal(self.dice.randint(1, most)).scaleb(-2)
