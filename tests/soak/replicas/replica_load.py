"""Light load on every server of a replica set, recorded in a History."""

import contextlib
import http.client
import itertools
import random
import threading
import time
from urllib.parse import urlencode

from history import History, Read, marks_in, outcome_of
from money_load import Accountant, Market, Trader
from victim import Client, Difference, OutcomeUnknown, round_trip

TRADERS = 2
# Most requests give up on a paused server. Some wait for it, or for a follower's refusal.
TIMEOUTS = (1.5, 1.5, 10)
READABLE = ("ref", "tag", "counter", "board")
MEMBERS_A_COUNTER = 500  # so that one page lists them
ERASURE_INTERVAL = 400  # of a writer's steps: each makes the back offices build their copies again


class RoamingClient(Client):
    """Sends each request to the next server, and records each attempt at a write."""

    def __init__(self, load, name):
        super().__init__(victim=None)
        self.load = load
        self.dice = random.Random(f"{load.seed} {name}")
        self.members = itertools.cycle(load.replicas)
        self.connections = {}  # by member: its process then, and the connection

    def ask(self, member, method, path, body=None, timeout=None):
        """The status and the reply, or None twice if there was none."""
        if self.load.is_abandoned:
            raise SystemExit  # ends this thread
        try:
            connection = self._connect(member, timeout or self.dice.choice(TIMEOUTS))
        except OSError:
            time.sleep(0.05)
            return None, None
        began = time.monotonic()
        try:
            status, reply = round_trip(connection, method, path, body)
        except (OSError, http.client.HTTPException):
            connection.close()
            status = reply = None
        if method == "POST":
            when = (repr(member), began, time.monotonic())
            self.load.history.add_write(path, body or {}, status, reply, *when)
        if status and status >= 500 and status != 503:
            raise Difference(f"{method} {path} on {member} got {status} {reply}")
        return status, reply

    def look_for(self, mark, member, timeout=None):
        """Records and returns the read, if it is answered."""
        kind, name, *rest = mark
        path, query = {
            "counter": (f"/v1/counters/{name}", {"member": rest[0]}),
            "board": (f"/v1/boards/{name}/members/{rest[0]}", {}),
        }.get(kind, ("/v1/orders", {kind: name}))
        path += "?" + urlencode(query | self.load.read_options)
        began = time.monotonic()
        status, reply = self.ask(member, "GET", path, timeout=timeout)
        if status in (None, 503):
            return None
        if status != 200 and (kind, status) != ("board", 404):
            raise Difference(f"{path} on {member} got {reply}")
        found = (one for order in reply.get("data", ()) for one in marks_in(order))
        is_seen = bool(mark in found or reply.get("total") or reply.get("fields"))
        read = Read(mark, is_seen, repr(member), began, time.monotonic())
        self.load.history.reads.append(read)
        return read

    def close(self):
        while self.connections:
            self.connections.popitem()[1][1].close()

    def _exchange(self, method, path, body):
        status, reply = self.ask(next(self.members), method, path, body)
        if status is None:
            raise OutcomeUnknown
        return status, reply

    def _connect(self, member, timeout):
        process, connection = self.connections.get(member, (None, None))
        if process is not member.process or not connection.sock:
            connection = http.client.HTTPConnection(member.host, member.port, timeout)
            connection.connect()
            self.connections[member] = (member.process, connection)
        connection.sock.settimeout(timeout)
        return connection


class ProbeWriter:
    """Sends valid writes to one server. Without an answer it resends to the others or gives up, so
    that the end shows both what resending does and what became of a refusal."""

    def __init__(self, load, member):
        self.client = RoamingClient(load, f"writer {member}")
        self.dice = self.client.dice
        self.member = member
        self.numbers = itertools.count(1)
        self.erasure_due = 20

    def step(self):
        number = next(self.numbers)
        ref, name = f"{self.member}-{number}", f"{self.member}-{number // MEMBERS_A_COUNTER}"
        tagged = [self._order(seller, tags=[ref]) for seller in range(3)]
        with_refs = [self._order(seller, ref=ref) for seller in range(3)]
        increments = [{"name": name, "member": ref}]
        members = [{"member": ref, "add": {"n": 1}}]
        path, body = self.dice.choice(
            [
                ("/v1/orders", with_refs[0]),
                ("/v1/orders", tagged[0]),
                ("/v1/orders/batch", {"orders": with_refs}),
                ("/v1/orders/batch", {"orders": tagged, "atomic": True, "ref": ref}),
                ("/v1/counters", {"increments": increments, "ref": ref}),
                (f"/v1/boards/{name}/members", {"members": members, "ref": ref}),
            ]
        )
        reply = self._write(path, body, may_resend=body is not tagged[0])
        if reply and "id" in reply and number >= self.erasure_due:
            self.erasure_due = number + ERASURE_INTERVAL
            self._write(f"/v1/orders/{reply['id']}/erase", None, may_resend=False)

    def _write(self, path, body, may_resend):
        status, reply = self.client.ask(self.member, "POST", path, body)
        is_answered = status not in (None, 503)
        is_refused = outcome_of(path, status, reply) == "refused"
        if may_resend and self.dice.random() < (0.1 if is_answered else 0.3 if is_refused else 0.8):
            status, reply = self.client.resend("POST", path, body)
        if status not in (None, 200, 201, 503):
            raise Difference(f"{path} {body} got {reply}")
        return reply

    def _order(self, seller, **fields):
        parties = {"buyer": f"guest:{self.dice.randrange(50)}", "seller": f"shop:{seller}"}
        money = {"symbol": "GBP", "amount": self.dice.randint(1, 99), "status": "paid"}
        return parties | money | {"type": "probe", "detail": {"note": "to erase"}} | fields


class ProbeReader:
    """Asks one server for a write that any of them has just acknowledged."""

    def __init__(self, load, member):
        self.client = RoamingClient(load, f"reader {member}")
        self.history = load.history
        self.member = member

    def step(self):
        if mark := self.history.latest.get(self.client.dice.choice(READABLE)):
            self.client.look_for(mark, self.member)


class FeedReader:
    """Takes one cursor from server to server."""

    def __init__(self, load):
        self.client = RoamingClient(load, "feed")
        self.history = load.history
        self.query = {}
        self.marks = set()

    def step(self):
        """Whether it has caught up. A page that says so counts as a read of the latest order."""
        member = next(self.client.members)
        mark, began = self.history.latest.get("ref"), time.monotonic()
        query = self.query | {"limit": self.client.dice.choice((3, 1000))}
        status, page = self.client.ask(member, "GET", f"/v1/changes?{urlencode(query)}")
        if status != 200:
            if status not in (None, 503):
                self.history.feed_errors.append((repr(member), began, query, page))
                self.query = {}
            return False
        for order in page["data"]:
            self.history.add_change(order)
            self.marks.update(marks_in(order))
        self.query = {"cursor": page["next_cursor"]}
        if mark and page["caught_up"]:
            read = Read(mark, mark in self.marks, f"{member}'s feed", began, time.monotonic())
            self.history.reads.append(read)
        return page["caught_up"]


class Load:
    """`spawn` runs a function on a new thread, which it returns."""

    def __init__(self, replicas, seed, spawn, allows_stale=False):
        self.replicas = replicas
        self.seed = seed
        self.spawn = spawn
        self.read_options = {"stale": "true"} if allows_stale else {}
        self.history = History()
        self.market = Market()
        self.feed_reader = FeedReader(self)
        self.is_stopping = self.is_abandoned = False
        self.aimed_reads = []
        self._hurry = threading.Condition()
        self._hurry_until = 0
        self._threads = []

    def start(self):
        self.market.put_rules(RoamingClient(self, "rules"))
        traders = [Trader(f"t{n}", self.seed, None, self.market) for n in range(TRADERS)]
        accountant = Accountant(None, self.market)
        for number, worker in enumerate([*traders, accountant]):
            worker.client = RoamingClient(self, number)
        pauses = {accountant: 2, self.feed_reader: 0.3} | dict.fromkeys(traders, 0.15)
        for member in self.replicas:
            pauses |= {ProbeWriter(self, member): 0.15, ProbeReader(self, member): 0.4}
        self._threads = [self.spawn(self._repeat, *one) for one in pauses.items()]

    def stop(self):
        self.is_stopping = True
        for thread in self._threads:
            thread.join()

    def hurry(self):
        """Starts a short burst, and returns in the middle of it, so that a fault meets requests."""
        with self._hurry:
            self._hurry_until = time.monotonic() + 0.04
            self._hurry.notify_all()
        time.sleep(0.02)

    def aim_reads(self, member, paused_at):
        """Sends reads of the latest writes to a paused server, which finds them as it resumes."""

        def read(mark):
            with contextlib.closing(RoamingClient(self, mark)) as client:
                if client.look_for(mark, member, max(TIMEOUTS)) and has_missed_writes:
                    self.aimed_reads.append(mark)

        has_missed_writes = self.history.last_acknowledged_began > paused_at
        for mark in filter(None, map(self.history.latest.get, READABLE)):
            self.spawn(read, mark)
        time.sleep(0.05)

    def _repeat(self, worker, pause):
        while not self.is_stopping:
            worker.step()
            if isinstance(worker, Accountant):
                time.sleep(pause)
            elif time.monotonic() > self._hurry_until:
                with self._hurry:
                    self._hurry.wait(pause)
