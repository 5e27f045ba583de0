"""One cluster of the soak: three servers on a log, their load, their faults and the audit."""

import contextlib
import threading
import time
import traceback
from collections import Counter
from datetime import UTC, datetime

from history import ACKNOWLEDGED, HistoryAudit
from replica_audit import final_checks
from replica_faults import Faults
from replica_load import Load
from replica_set import ReplicaSet
from victim import Difference

# As the servers log them.
TAKES_THE_LEAD = "this server leads"
COPIES_A_PEER = "Copying the store from another server"
IS_TRIMMED_PAST = "so a peer's takes its place"


class ClusterRun:
    def __init__(self, database, folder, seed, budget, allows_stale):
        self.folder = folder
        self.budget = budget
        self.differences = []
        self.failed = threading.Event()
        self.replicas = ReplicaSet(
            database.url, folder, "--memory", "256MiB", proxies=database.proxies
        )
        self.load = Load(self.replicas, seed, self.spawn, allows_stale)
        self.faults = Faults(self.replicas, database, self.load, seed, self.spawn, self.failed)
        self._threads = []

    def run(self):
        with self._noting_failures():
            self.replicas.start()
            self.load.start()
            self.faults.run(self.budget)
            self.load.stop()
        checks = None
        if not self.failed.is_set():
            with self._noting_failures():
                checks = final_checks(self.replicas, self.load)
                self.faults.rest()
        for check in checks or HistoryAudit(self.load.history, []).checks():
            with self._noting_failures():
                check()
        self._save_history()

    def close(self):
        """A fault that is under way would start its server again, so it waits for those."""
        self.failed.set()
        self.load.is_abandoned = True
        for thread in self._threads:
            thread.join()
        for member in self.replicas:
            member.close()

    def spawn(self, function, *args):
        def run():
            with self._noting_failures():
                function(*args)

        thread = threading.Thread(target=run)
        thread.start()
        self._threads.append(thread)
        return thread

    def figures(self):
        history = self.load.history
        outcomes = Counter(write.outcome for write in list(history.writes))
        logs = "".join(member.log.read_text() for member in self.replicas if member.process)
        return {
            "faults": self.faults.fired.total(),
            "faults on the leader": self.faults.on_leader,
            "leader changes": max(0, logs.count(TAKES_THE_LEAD) - 1),
            "copies that the log was trimmed past": logs.count(IS_TRIMMED_PAST),
            "checkpoints asked of a peer": logs.count(COPIES_A_PEER),
            "writes acknowledged": sum(outcomes[outcome] for outcome in ACKNOWLEDGED),
            "writes acknowledged as repeats": outcomes["repeated"],
            "writes refused": outcomes["refused"],
            "writes of unknown outcome": outcomes["unknown"],
            "reads checked": len(history.reads),
            "reads at a server as it resumed": len(self.load.aimed_reads),
            "orders from the feed": len(history.feed),
            "months closed": len(self.load.market.closed_months),
            "differences": len(self.differences),
        }

    @contextlib.contextmanager
    def _noting_failures(self):
        try:
            yield
        except SystemExit:
            pass
        except Exception as error:
            text = str(error) if isinstance(error, Difference) else traceback.format_exc()
            self.differences.append(f"{self.folder.name}: {text}")
            self.failed.set()
            self.load.is_abandoned = True
            self.budget.cancel()

    def _save_history(self):
        """With times as in the servers' logs."""
        history, offset = self.load.history, time.time() - time.monotonic()
        requests = [(one.began, repr(one)) for one in history.writes + history.reads]
        for name, events in ("faults.txt", self.faults.events), ("requests.txt", requests):
            with (self.folder / name).open("w") as file:
                for at, text in sorted(events):
                    print(f"{datetime.fromtimestamp(at + offset, UTC):%T.%f} {text}", file=file)
