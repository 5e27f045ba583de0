"""A sharded store as its tests see it, and load to put on it."""

import contextlib
import http.client
import itertools
import random
import threading
import time
from collections import Counter
from decimal import Decimal

from imports import eventually, result
from mysql_servers import new_name, store_flags

SHARDS = 4
SLOTS = 1024


class Cluster:
    """What the two kinds below share."""

    def __init__(self, start_server, run):
        self.name = new_name()
        self._start_server = start_server
        self._run = run

    def serve(self, *args, **options):
        return self._start_server(*self.flags, "--shards", SHARDS, *args, store=None, **options)

    def run(self, *args):
        """A command that opens the store itself."""
        return self._run(*args, *self.flags)

    def parties(self, server):
        """A name in each shard."""
        found = {}
        for number in itertools.count():
            name = f"party-{number}"
            found.setdefault(shard_of(create(server, buyer=name, seller=name, amount="0")), name)
            if len(found) == SHARDS:
                return [found[shard] for shard in range(SHARDS)]

    def front_office_reads(self, server):
        """Stores some orders. Returns a path of each kind, with the shard that answers it."""
        parties = self.parties(server)
        stored = [create(server, ref="r", buyer=buyer, seller=parties[3]) for buyer in parties[:3]]
        server.post("/internal/settle").expect()
        reads = [(shard_of(one), f"/v1/orders/{one['id']}") for one in stored]
        return reads + [
            (1, f"/v1/orders?buyer={parties[1]}&total=true"),
            (1, f"/v1/orders?buyer={parties[1]}&seller={parties[3]}"),
            (1, f"/v1/orders?buyer={parties[1]}&ref=r"),
            (3, f"/v1/orders?seller={parties[3]}&status=paid&page=2&limit=1&order=asc"),
            (3, f"/v1/orders?seller={parties[3]}&total=true"),
            (3, f"/v1/orders/counts?party={parties[3]}&by=status"),
            (3, f"/v1/accounts/{parties[3]}/balances?at=2100-01-01"),
            (3, f"/v1/accounts/{parties[3]}/entries"),
        ]

    def verify(self, *args, status=0):
        return result(self.run("verify", "--json", *args), status)


class MysqlCluster(Cluster):
    def __init__(self, databases, start_server, run):
        super().__init__(start_server, run)
        self.databases = list(databases)

    @property
    def flags(self):
        return store_flags(self.databases, self.name)

    def schema(self, shard):
        return f"{self.name}_{shard:04}"

    def home(self, shard):
        [home] = [one for one in self.databases if self.schema(shard) in one.schemas(self.name)]
        return home

    def sql(self, shard, statement):
        return self.home(shard).sql(f"USE {self.schema(shard)}; {statement}")

    def down(self, shard):
        return self.home(shard).down()


class MongodbCluster(Cluster):
    def __init__(self, mongodb, start_server, run):
        super().__init__(start_server, run)
        self.mongodb = mongodb

    @property
    def database(self):
        return self.mongodb.client[self.name]

    @property
    def flags(self):
        return ["--store", self.mongodb.url(self.name)]

    def home(self, shard):
        """The replica set that has it in a new store."""
        return self.mongodb.shards[shard * 2 // SHARDS]

    @contextlib.contextmanager
    def down(self, shard):
        node = self.home(shard).primary()
        node.kill()
        yield
        node.start()
        self.home(shard).primary()

    def chunks(self):
        config = self.mongodb.client.config
        uuid = config.collections.find_one(f"{self.name}.rows")["uuid"]
        return list(config.chunks.find({"uuid": uuid}).sort("min"))


def order(**fields):
    usual = {"buyer": "ann", "seller": "shop", "symbol": "GBP", "amount": "10", "status": "paid"}
    return usual | fields


def create(server, **fields):
    return server.post("/v1/orders", order(**fields)).expect(201)


def shard_of(stored):
    return int(stored["id"]) % SLOTS * SHARDS // SLOTS


def total(server, **query):
    return server.get("/v1/orders", total="true", limit=1, **query).expect()["total"]


def balance(server, party):
    rows = server.get(f"/v1/accounts/{party}/balances").expect()["data"]
    return sum(Decimal(row["balance"]) for row in rows)


class Load:
    """Threads that create and refund orders through some servers, as an application would: each
    request is sent again until it is answered."""

    THREADS = 6
    BUYERS = tuple(f"buyer-{number}" for number in range(30))
    SELLERS = ("shop", "mill", "bakery", "buyer-1", "forge")

    def __init__(self, servers):
        self.servers = servers
        self.orders = {}
        self.failures = Counter()
        self.longest_wait = 0
        self._errors = []
        self._stopping = threading.Event()
        self._threads = [
            threading.Thread(target=self._work, args=[seed], daemon=True)
            for seed in range(self.THREADS)
        ]

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        self.go_on()
        return self

    def __exit__(self, *_):
        self._stopping.set()
        for thread in self._threads:
            thread.join()
        assert self._errors == []

    def go_on(self, count=150):
        """Waits for more orders."""
        goal = len(self.orders) + count
        eventually(lambda: len(self.orders) >= goal or self._errors)

    def check(self, server):
        """Waits for the relay, without helping it. Every account must then be exact."""
        expected = Counter()
        for stored in self.orders.values():
            expected[stored["buyer"]] -= Decimal(stored["settled"])
            expected[stored["seller"]] += Decimal(stored["settled"])
        for party, amount in expected.items():
            eventually(lambda party=party, amount=amount: balance(server, party) == amount)
        assert sum(balance(server, party) for party in {*self.BUYERS, *self.SELLERS}) == 0
        for side, parties in (("buyer", self.BUYERS), ("seller", self.SELLERS)):
            lists = [server.walk("/v1/orders", limit=1000, **{side: party}) for party in parties]
            assert {one["ref"]: one for found in lists for one in found} == self.orders
            assert sum(map(len, lists)) == len(self.orders)

    def conclude(self, cluster, server):
        self.check(server)
        report = cluster.verify()
        assert (report["orders"], report["examples"]) == (len(self.orders), [])

    def _work(self, seed):
        dice = random.Random(seed)
        try:
            for number in itertools.takewhile(lambda _: not self._stopping.is_set(), range(10**5)):
                body = order(
                    ref=f"{seed}-{number}",
                    buyer=dice.choice(self.BUYERS),
                    seller=dice.choice(self.SELLERS),
                    amount=str(dice.randint(2, 99)),
                )
                stored = self._send(dice, "POST", "/v1/orders", body)
                path = f"/v1/orders/{stored['id']}"
                if dice.random() < 0.3:
                    assert self._send(dice, "GET", path) == stored
                    stored = self._send(dice, "POST", f"{path}/refunds", {"ref": "r", "amount": 1})
                self.orders[stored["ref"]] = stored
        except Exception as error:
            self._errors.append(error)

    def _send(self, dice, *request):
        may_be_stored = request[0] == "GET"

        def attempt():
            nonlocal may_be_stored
            try:
                reply = dice.choice(self.servers).request(*request)
            except (OSError, http.client.HTTPException):
                self.failures["connection"] += 1
                may_be_stored = True
                return None
            if reply.status != 503:
                assert reply.status == 201 or (reply.status == 200 and may_be_stored), reply.body
                return reply.json
            self.failures[reply.json["error"]["code"]] += 1
            may_be_stored |= reply.json["error"]["code"] == "outcome_unknown"
            time.sleep(0.02)
            return None

        started = time.monotonic()
        answer = eventually(attempt)
        self.longest_wait = max(self.longest_wait, time.monotonic() - started)
        return answer
