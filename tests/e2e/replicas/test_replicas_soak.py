"""A short soak of replicas, and proof that each of its checks can fail. The checks of the money
have theirs in test_money_races.py."""

import copy
import os
import re
import subprocess
import sys

import pytest
from support import ROOT
from victim import Difference

sys.path += [str(ROOT / "tests/soak"), str(ROOT / "tests/soak/replicas")]

from history import Copy, History, HistoryAudit, Read  # noqa: E402
from replica_soak import shortfalls  # noqa: E402


def soak(tmp_path, *words):
    command = [sys.executable, ROOT / "tests/soak/replica_soak.py", "--seed=1", *words]
    env = os.environ | {"TMPDIR": str(tmp_path)}
    return subprocess.run(command, env=env, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    ("database", "faults", "clusters"),
    [
        ("mariadb", 16, 2),
        pytest.param("mariadb", 150, 3, marks=pytest.mark.long),
        pytest.param("mongodb", 60, 2, marks=[pytest.mark.mongodb, pytest.mark.long]),
    ],
)
def test_the_history_is_right_through_faults(tmp_path, database, faults, clusters):
    done = soak(tmp_path, database, str(faults), f"--clusters={clusters}")
    print(done.stdout)
    assert done.returncode == 0, done.stderr
    assert re.search(rf"^faults +{faults} ", done.stdout, re.MULTILINE)


@pytest.mark.long
def test_it_notices_servers_that_answer_without_the_leader(tmp_path):
    done = soak(tmp_path, "mariadb", "10", "--clusters=1", "--sabotage")
    assert done.returncode == 1
    assert "stale reads" in done.stderr
    assert "Traceback" not in done.stderr


def test_a_run_in_which_little_happened_fails():
    enough = {"writes acknowledged": 5000, "reads checked": 3000, "leader changes": 50}
    enough |= {"differences": 0}
    assert shortfalls(1000, {"SIGKILL": 1000}, enough) == []
    assert len(shortfalls(1000, {"SIGKILL": 1000, "disk wiped": 0}, enough)) == 1
    assert len(shortfalls(1000, {"SIGKILL": 1000}, enough | {"writes acknowledged": 4999})) == 1


def order(seller="shop", **fields):
    return {"buyer": "ann", "seller": seller, "type": "probe", "detail": {"a": 1}} | fields


def error(status, code):
    return status, {"error": {"code": code}}


def batch_reply(result):
    return 200, {"results": [{"result": result, "id": id_} for id_ in "23"]}


ORDER = ("/v1/orders", order(ref="r"))
BATCH = ("/v1/orders/batch", {"orders": [order(s, tags=["b"]) for s in "xy"], "ref": "b"})
COUNT = ("/v1/counters", {"increments": [{"name": "c", "member": "m"}], "ref": "m"})
SCORE = ("/v1/boards/b/members", {"members": [{"member": "m", "add": {"n": 1}}], "ref": "m"})
NO_REPLY = (None, None)


class TestTheCheckerNotices:
    """Each test doctors a history, or the copies, of an order, a batch, a count and a score."""

    @pytest.fixture(autouse=True)
    def sound_run(self):
        self.replies = {
            ORDER[0]: [(201, {"id": "1"})],
            BATCH[0]: [NO_REPLY, batch_reply("exists")],
            COUNT[0]: [error(503, "unavailable"), (200, {"result": "applied"})],
            SCORE[0]: [error(503, "outcome_unknown"), (200, {"result": "repeated"})],
        }
        self.orders = {
            id_: body | {"id": id_, "version": 1, "refunds": []}
            for id_, body in zip("123", [ORDER[1], *BATCH[1]["orders"]], strict=True)
        }
        self.counters, self.boards = {("c", "m"): 1}, {("b", "m"): 1}
        self.history = History()

    def failed_checks(self, feed=None, export=None, **last_copy):
        """The nth attempt at each write lasts from time n to n + 1."""
        self.history.writes.clear()
        for path, body in ORDER, BATCH, COUNT, SCORE:
            for at, reply in enumerate(self.replies[path]):
                self.history.add_write(path, body, *reply, "copy-0", at, at + 1)
        self.history.feed.clear()
        for change in feed or self.orders.values():
            self.history.add_change(change)
        held = (self.orders, export or self.orders, [], [], self.counters, self.boards, "")
        copies = [Copy(f"copy-{n}", *copy.deepcopy(held)) for n in range(3)]
        copies[-1] = copies[-1]._replace(**last_copy)
        failed = set()
        for check in HistoryAudit(self.history, copies).checks():
            try:
                check()
            except Difference:
                failed.add(check.__name__.removeprefix("check_"))
        return failed

    def test_nothing_in_a_sound_run(self):
        assert self.failed_checks() == set()

    @pytest.mark.parametrize(
        ("part", "key"), [("orders", "1"), ("counters", ("c", "m")), ("boards", ("b", "m"))]
    )
    def test_a_lost_write(self, part, key):
        del getattr(self, part)[key]
        assert self.failed_checks() == {"nothing_lost"}

    def test_an_order_whose_id_has_changed(self):
        self.replies[ORDER[0]] = [(201, {"id": "9"})]
        assert self.failed_checks() == {"nothing_lost"}

    @pytest.mark.parametrize("ids", ["1", "23"])
    def test_orders_that_were_stored_twice(self, ids):
        self.orders |= {f"{id_}0": self.orders[id_] | {"id": f"{id_}0"} for id_ in ids}
        assert self.failed_checks() == {"nothing_doubled"}

    def test_an_increment_that_counted_twice(self):
        self.counters["c", "m"] = 2
        assert self.failed_checks() == {"nothing_doubled"}

    def test_a_batch_of_unknown_outcome_that_is_stored_in_part(self):
        self.replies[BATCH[0]] = [NO_REPLY]
        assert self.failed_checks() == set()
        del self.orders["2"]
        assert self.failed_checks() == {"batches_whole"}
        del self.orders["3"]
        assert self.failed_checks() == set()

    @pytest.mark.parametrize("refusal", [(503, "unavailable"), (409, "insufficient_funds")])
    def test_a_refused_write_that_is_stored(self, refusal):
        self.replies[ORDER[0]] = [error(*refusal)]
        assert self.failed_checks() == {"refusals"}
        self.replies[ORDER[0]] = [error(*refusal), (200, {"id": "1"})]
        assert self.failed_checks() == {"repeats"}
        self.replies[ORDER[0]] = [NO_REPLY, error(*refusal)]
        assert self.failed_checks() == set()

    def test_a_write_that_was_new_twice(self):
        self.replies[BATCH[0]] = [batch_reply("created")] * 2
        assert self.failed_checks() == {"repeats"}

    def test_a_stale_read(self):
        read = Read(("counter", "c", "m"), False, "copy-1", began=1.9, ended=3)
        self.history.reads = [read, read._replace(is_seen=True, began=2.1)]
        assert self.failed_checks() == set()
        self.history.reads.append(read._replace(began=2.1))
        assert self.failed_checks() == {"reads"}

    def test_a_feed_that_missed_an_order_or_a_version(self):
        before = list(self.orders.values())
        assert self.failed_checks(feed=before[1:]) == {"feed"}
        self.orders["1"] = self.orders["1"] | {"version": 2}
        assert self.failed_checks(feed=before) == {"feed"}
        assert self.failed_checks(feed=[self.orders["1"], *before]) == set()

    def test_an_expired_cursor(self):
        self.history.feed_errors.append(error(410, "cursor_expired"))
        assert self.failed_checks() == {"cursors"}

    @pytest.mark.parametrize(
        "part",
        [{"orders": {}}, {"accounts": [1]}, {"policy": [1]}, {"counters": {}}, {"boards": {}}],
    )
    def test_a_copy_that_differs(self, part):
        assert self.failed_checks(**part) == {"copies_equal"}

    def test_an_export_that_lacks_orders(self):
        assert self.failed_checks(export={"1": self.orders["1"]}) == {"copies_equal"}

    def test_a_copy_that_fails_verify(self):
        assert self.failed_checks(verify_faults="1 difference") == {"verify"}
