"""What the clients sent and were told, and the checks that compare it with the copies at the end.

A mark is something that a write leaves in the store and no other write does, such as an order with
a new ref. So the number of times that a copy has a mark is how often its write was done.
"""

import json
from collections import Counter, defaultdict
from typing import NamedTuple

from victim import NOTHING_WRITTEN, require_equal

ACKNOWLEDGED = ("applied", "repeated")


class Write(NamedTuple):
    """One attempt. A resend is another, with the same marks."""

    marks: tuple
    outcome: str  # applied, repeated, refused or unknown
    server: str
    began: float
    ended: float
    ids: tuple = ()  # marks that add the id with which each order was acknowledged


class Read(NamedTuple):
    mark: tuple
    is_seen: bool
    server: str
    began: float
    ended: float


class Copy(NamedTuple):
    """What one server holds."""

    server: str
    orders: dict  # by id, from the feed
    export: dict  # by id, from the back office
    accounts: list
    policy: list
    counters: dict  # by (name, member)
    boards: dict  # the same
    verify_faults: str  # what verify said, if it did not pass

    def marks(self):
        marks = Counter(mark for order in self.orders.values() for mark in marks_in(order))
        for kind, values in ("counter", self.counters), ("board", self.boards):
            marks.update({(kind, *key): value for key, value in values.items()})
        return marks


def mark_of_create(order):
    kind, name = ("ref", order["ref"]) if order.get("ref") else ("tag", order["tags"][0])
    return kind, name, order["buyer"], order["seller"]


def marks_in(order):
    """Of a stored order."""
    marks = [mark_of_create(order), (*mark_of_create(order), order["id"])]
    marks += [("refund", refund["ref"]) for refund in order["refunds"] if refund["ref"]]
    if order["type"] == "probe" and not order["detail"]:
        marks.append(("erasure", order["id"]))
    return marks


def marks_of_request(path, body):
    if path.endswith("/erase"):
        return [("erasure", path.split("/")[3])]
    if path == "/v1/counters":
        return [("counter", one["name"], one["member"]) for one in body["increments"]]
    if path.startswith("/v1/boards/"):
        return [("board", path.split("/")[3], one["member"]) for one in body["members"]]
    entries = body.get("orders", [body])
    creates = [mark_of_create(entry) for entry in entries if "buyer" in entry]
    return creates + [("refund", entry["refund"]["ref"]) for entry in entries if "refund" in entry]


def outcome_of(path, status, reply):
    if status is None or status >= 500:
        return "refused" if status and reply["error"]["code"] in NOTHING_WRITTEN else "unknown"
    if status >= 400:
        return "refused"
    results = {one.get("result") for one in reply.get("results", [reply])}
    is_repeat = results & {"exists", "repeated"} or (path, status) == ("/v1/orders", 200)
    return "repeated" if is_repeat else "applied"


def digest_of(order):
    return order["version"], hash(json.dumps(order))


class History:
    """Any thread may add to it."""

    def __init__(self):
        self.writes = []
        self.reads = []
        self.feed = {}  # by id: the digest of the highest version that the reader was given
        self.feed_errors = []
        self.latest = {}  # of each kind, the mark that was last acknowledged
        self.last_acknowledged_began = 0
        self.applied = 0

    def add_write(self, path, body, status, reply, server, began, ended):
        """`status` is None if there was no reply."""
        marks, outcome, ids = marks_of_request(path, body), outcome_of(path, status, reply), ()
        if outcome in ACKNOWLEDGED and marks and marks[0][0] in ("ref", "tag"):
            results = zip(marks, reply.get("results", [reply]), strict=True)
            ids = tuple((*mark, result.get("id")) for mark, result in results)
        self.writes.append(Write(tuple(marks), outcome, server, began, ended, ids))
        if outcome == "applied":
            self.applied += 1
            self.latest |= {mark[0]: mark for mark in marks}
            self.last_acknowledged_began = max(self.last_acknowledged_began, began)

    def add_change(self, order):
        if order["version"] >= self.feed.get(order["id"], (0,))[0]:
            self.feed[order["id"]] = digest_of(order)

    def attempts(self):
        """The writes of each mark."""
        attempts = defaultdict(list)
        for write in list(self.writes):
            for mark in write.marks:
                attempts[mark].append(write)
        return attempts


class HistoryAudit:
    def __init__(self, history, copies):
        self.history = history
        self.attempts = history.attempts()
        self.copies = copies
        self.stored = copies[0].marks() if copies else None

    def checks(self):
        """Without copies, as after a failure, only the replies are compared with each other."""
        of_replies = (self.check_reads, self.check_repeats, self.check_cursors)
        of_copies = (
            self.check_nothing_lost,
            self.check_nothing_doubled,
            self.check_batches_whole,
            self.check_refusals,
            self.check_feed,
            self.check_copies_equal,
            self.check_verify,
        )
        return of_replies + (of_copies if self.copies else ())

    def check_reads(self):
        stale = [
            (read, write)
            for read in self.history.reads
            for write in self.attempts[read.mark]
            if not read.is_seen and write.outcome in ACKNOWLEDGED and write.ended < read.began
        ]
        require_none("stale reads", stale)

    def check_repeats(self):
        """A write is new only once, and a repeat only after an attempt that may have been done."""
        wrong = []
        for writes in self.attempts.values():
            outcomes = [write.outcome for write in writes if write.outcome != "refused"]
            if outcomes.count("applied") > 1 or outcomes[:1] == ["repeated"]:
                wrong.append(writes)
        require_none("writes that were new twice, or a repeat of a refused one", wrong)

    def check_cursors(self):
        require_none("feed cursors that were refused", self.history.feed_errors)

    def check_nothing_lost(self):
        lost = [
            write
            for write in self.history.writes
            if write.outcome in ACKNOWLEDGED
            and not all(self.stored[mark] for mark in write.marks + write.ids)
        ]
        require_none("acknowledged writes that were lost", lost)

    def check_nothing_doubled(self):
        doubled = [(mark, self.attempts[mark]) for mark, n in self.stored.items() if n > 1]
        require_none("writes that were done twice", doubled)

    def check_batches_whole(self):
        writes = self.history.writes
        split = [one for one in writes if len({mark in self.stored for mark in one.marks}) > 1]
        require_none("batches that were stored in part", split)

    def check_refusals(self):
        written = [
            writes
            for mark, writes in self.attempts.items()
            if self.stored[mark] and {write.outcome for write in writes} == {"refused"}
        ]
        require_none("refused writes that were stored", written)

    def check_feed(self):
        stored = {id_: digest_of(order) for id_, order in self.copies[0].orders.items()}
        wrong = differing(self.history.feed, stored)
        require_none("orders that the feed's reader missed or got wrong", wrong)

    def check_copies_equal(self):
        first, *others = self.copies
        wrong = [
            (first.server, other.server, part, difference)
            for other in others
            for part in ("orders", "export", "accounts", "policy", "counters", "boards")
            for difference in differing(getattr(first, part), getattr(other, part))
        ]
        versions = [
            {id_: order["version"] for id_, order in orders.items()}
            for orders in (first.orders, first.export)
        ]
        wrong += [("feed", "export", difference) for difference in differing(*versions)]
        require_none("differences between the copies", wrong)

    def check_verify(self):
        faults = [(copy.server, copy.verify_faults) for copy in self.copies if copy.verify_faults]
        require_none("copies that fail verify", faults)


def differing(one, other):
    """The keys or indexes at which two dicts or lists differ, each with both values."""
    if isinstance(one, list):
        one, other = dict(enumerate(one)), dict(enumerate(other))
    rows = ((key, one.get(key), other.get(key)) for key in one | other)
    return [row for row in rows if row[1] != row[2]]


def require_none(what, found):
    require_equal(f"{what} ({len(found)})", found, [])
