"""Puts mixed load on the embedded store, kills it every few seconds, and compares it with a model.
Racing traders run beside that load, and their money is audited. Exits with 1 on any difference."""

import argparse
import random
import shutil
import sys
import tempfile
import threading
import time
import traceback
from collections import Counter
from pathlib import Path

sys.path += [str(Path(__file__).resolve().parents[1] / folder) for folder in ("e2e", "e2e/money")]

from audit import Audit  # noqa: E402
from money_load import Accountant, Market, Trader  # noqa: E402
from readers import Follower, Searcher  # noqa: E402
from support import Server  # noqa: E402
from victim import Client, Difference, Victim  # noqa: E402
from writer import Writer  # noqa: E402

WRITERS = 6
TRADERS = 4
TRADERS_SHARE = 0.05  # their requests, for each of the writers' writes
LINES_OF_PROGRESS = 20


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--minutes", type=float, default=20)
    add("--seed", type=int, default=random.randrange(10**6), help="of the load and the kills")
    add("--memory", type=int, default=128, metavar="MIB", help="the server's (default 128)")
    add("--rate", type=int, default=1000, help="the most writes a second (default 1000)")
    add("--life", type=float, default=3, metavar="SECONDS", help="between kills (default 3)")
    add("--sabotage", action="store_true", help="put an older data folder back, which must fail")
    return parser.parse_args()


class Soak:
    def __init__(self, options, folder):
        self.options = options
        self.dice = random.Random(options.seed)
        data = folder / "data"
        flags = ["--data", data, "--listen", "127.0.0.1:0", "--memory", f"{options.memory}MiB"]
        self.victim = Victim(Server(flags, folder / "server.log", data))
        self.writers = [Writer(f"w{n}", options.seed, self.victim) for n in range(WRITERS)]
        self.follower = Follower(self.victim)
        self.searcher = Searcher(self.victim, self.writers, options.seed)
        self.market = Market()
        self.traders = [
            Trader(f"t{n}", options.seed, self.victim, self.market) for n in range(TRADERS)
        ]
        self.accountant = Accountant(self.victim, self.market)
        self.differences = []
        self.stopping = threading.Event()
        self.started = time.monotonic()
        self.next_kill = 0
        self.peaks = []  # of memory, for each life

    def run(self):
        self.victim.start()
        self.market.put_rules(Client(self.victim))
        workers = (*self.writers, *self.traders, self.follower, self.searcher, self.accountant)
        threads = [
            threading.Thread(target=self._repeat, args=[worker], daemon=True) for worker in workers
        ]
        for thread in threads:
            thread.start()
        self._kill_now_and_then()
        self.stopping.set()
        for thread in threads:
            thread.join()
        # What is compared has then been through one more recovery.
        self._restart()
        audit = Audit(self.victim, self.writers, self.follower, self.market)
        self.differences += audit.differences()
        self.peaks.append(self.victim.peak_memory_mib())
        if max(self.peaks) > self.options.memory:
            self.differences.append(f"the server took more than {self.options.memory} MiB")
        self._report(audit)

    @property
    def elapsed(self):
        return time.monotonic() - self.started

    @property
    def stats(self):
        return sum((writer.stats.copy() for writer in self.writers), Counter())

    def _repeat(self, worker):
        try:
            while not self.stopping.is_set():
                worker.step()
                while self._is_ahead(worker) and not self.stopping.wait(0.005):
                    pass
        except Exception as error:
            is_difference = isinstance(error, Difference)
            self.differences.append(str(error) if is_difference else traceback.format_exc())
            self.stopping.set()

    def _is_ahead(self, worker):
        """The model is in memory, so the writes are bounded. They come in bursts before the kills,
        so that a kill meets some under way. The accountant works only then."""
        is_burst = self.next_kill - self.elapsed < 0.1
        allowance = (self.elapsed + (2 if is_burst else 0)) * self.options.rate
        if worker in self.writers:
            return worker.stats["acknowledged"] >= allowance / WRITERS
        if worker in self.traders:
            return self.market.outcomes().total() >= allowance * TRADERS_SHARE
        return worker is self.accountant and not is_burst

    def _kill_now_and_then(self):
        seconds = self.options.minutes * 60
        print("  seconds  acknowledged  kills  peak MiB", flush=True)
        for line in range(1, LINES_OF_PROGRESS + 1):
            lives = len(self.peaks)
            while self.elapsed < seconds * line / LINES_OF_PROGRESS:
                # A few lives are long, to give the memory time to grow.
                life = self.dice.uniform(0.1, 1.5) * (10 if self.dice.random() < 0.03 else 1)
                self.next_kill = min(self.elapsed + life * self.options.life, seconds)
                if self.stopping.wait(self.next_kill - self.elapsed):
                    return
                self._restart()
            if peak := max(self.peaks[lives:], default=0):
                written, kills = self.stats["acknowledged"], self.victim.kills
                print(f"{self.elapsed:9.0f} {written:13,} {kills:6} {peak:9.0f}", flush=True)

    def _restart(self):
        self.peaks.append(self.victim.peak_memory_mib())
        self.victim.kill()
        if self.options.sabotage:
            self._roll_back()
        if self.dice.random() < 0.2:
            self.victim.kill_while_starting(self.dice.uniform(0.01, 0.2))
        self.victim.start()

    def _roll_back(self):
        """Keeps the folder as the first kill left it, and puts it back after each later one."""
        data = self.victim.server.data
        older = data.with_name("older")
        if not older.exists():
            shutil.copytree(data, older)
        shutil.rmtree(data)
        shutil.copytree(older, data)

    def _report(self, audit):
        stats = self.stats
        for name, value in {
            "writes acknowledged": stats["acknowledged"],
            "writes lost": audit.lost,
            "orders": len(audit.orders),
            "requests rightly refused": stats["refused"],
            "requests unanswered, and sent again": stats["unanswered"],
            "  of orders, and found written": stats["unanswered but written"],
            "searches that had caught up": self.searcher.judged,
            "orders of the racing traders": len(audit.money.orders),
            "months closed": len(self.market.closed_months),
            "kills": self.victim.kills,
            "peak MiB": round(max(self.peaks)),
            "differences": len(self.differences),
        }.items():
            print(f"{name + ':':38}{value:11,}")


def main():
    options = parse_options()
    folder = Path(tempfile.mkdtemp(prefix="orderbase-soak-"))
    print(f"Seed {options.seed}, in {folder}", flush=True)
    soak = Soak(options, folder)
    try:
        soak.run()
    except Difference as difference:
        soak.differences.append(str(difference))
    finally:
        if soak.victim.server.running:
            soak.victim.server.kill()
    if soak.differences:
        sys.exit("\n".join([*soak.differences, f"The data and the server's log are in {folder}"]))
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
