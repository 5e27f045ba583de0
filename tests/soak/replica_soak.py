"""Runs clusters of three replicas under load and overlapping faults, then checks what the clients
were told against each copy. Exits with 1 on any difference, or if too little happened to tell."""

import argparse
import contextlib
import itertools
import random
import shutil
import signal
import sys
import tempfile
import threading
import time
from collections import Counter
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
sys.path += [str(TESTS / folder) for folder in ("e2e", "e2e/money", "soak/replicas")]

from log_databases import MariadbLog, MongodbLog, MongosLog  # noqa: E402
from replica_run import ClusterRun  # noqa: E402

DATABASES = {
    None: (MariadbLog, MongodbLog, MariadbLog, MariadbLog),
    "mariadb": (MariadbLog,) * 4,
    "mongodb": (MongodbLog, MongosLog),
}
# A run with less than this for each fault proves too little.
LEAST_A_FAULT = {"writes acknowledged": 5, "reads checked": 3, "leader changes": 0.05}
# A run of so many faults must also have had each kind, and all that the figures count.
THOROUGH_FAULTS = 500
PROGRESS_SECONDS = 30


def parse_options():
    parser = argparse.ArgumentParser(
        description=__doc__, usage="./dev soak --replicas [mariadb|mongodb] [FAULTS] [OPTIONS]"
    )
    add = parser.add_argument
    add("words", nargs="*", help="the database (default both), and the faults in all (1000)")
    add("--clusters", type=int, help="side by side (default 4, or 2 with mongodb alone)")
    add("--seed", type=int, default=random.randrange(10**6), help="of the load and the faults")
    add("--keep", action="store_true", help="keep the copies and logs even if it passes")
    add("--sabotage", action="store_true", help="read with stale=true, which must fail")
    options = parser.parse_intermixed_args()
    words = options.words
    options.database = words.pop(0) if words and words[0] in DATABASES else None
    faults = words.pop(0) if words else "1000"
    if words or not faults.isdecimal() or int(faults) < 1:
        parser.error("it takes mariadb or mongodb, and then a number of faults")
    options.faults = int(faults)
    if options.clusters is None:
        options.clusters = len(DATABASES[options.database])
    if options.clusters < 1:
        parser.error("--clusters must be at least 1")
    return options


class Budget:
    """The faults that are yet to happen, on whichever cluster gets to them."""

    def __init__(self, faults):
        self._left = faults
        self._under_way = 0
        self._lock = threading.Lock()

    @property
    def is_spent(self):
        return self._left <= 0

    def reserve(self):
        with self._lock:
            is_granted = self._under_way < self._left
            self._under_way += is_granted
            return is_granted

    def settle(self, has_fired):
        with self._lock:
            self._under_way -= 1
            self._left -= has_fired

    def cancel(self):
        with self._lock:
            self._left = 0


def total_of(counts):
    total = Counter()
    for one in counts:
        total.update(one)
    return total


def run_clusters(options, folder):
    budget, runs = Budget(options.faults), []
    kinds = itertools.islice(itertools.cycle(DATABASES[options.database]), options.clusters)
    with contextlib.ExitStack() as stack:
        for number, kind in enumerate(kinds, 1):
            own, seed = folder / f"{number}-{kind.name}", f"{options.seed} {number}"
            runs.append(ClusterRun(kind(stack), own, seed, budget, options.sabotage))
            stack.callback(runs[-1].close)
        show_progress(runs, [run.spawn(run.run) for run in runs])
    return runs


def show_progress(runs, threads):
    columns = ("faults", "leader changes", "writes acknowledged")
    print("seconds", *columns, sep="  ", flush=True)
    began = time.monotonic()
    for thread in threads:
        while thread.join(PROGRESS_SECONDS) or thread.is_alive():
            total = total_of(run.figures() for run in runs)
            cells = (f"{total[name]:{len(name)},}" for name in columns)
            print(f"{time.monotonic() - began:7.0f}", *cells, sep="  ", flush=True)


def report(runs, tables):
    """Prints a column for each cluster, and returns their total."""
    total = total_of(tables)
    print(f"\n{'':38}{'all':>9}", *(f"{run.folder.name:>10}" for run in runs))
    for name in total:
        cells = (f"{table[name]:10,}" if name in table else f"{'-':>10}" for table in tables)
        print(f"{name:38}{total[name]:9,}", *cells)
    return total


def shortfalls(faults, fired, figures):
    least = {name: int(share * faults) for name, share in LEAST_A_FAULT.items()}
    if faults >= THOROUGH_FAULTS:
        least = dict.fromkeys([*fired, *figures], 1) | least | {"differences": 0}
    counts = {**fired, **figures}
    return [
        f"too little happened: {counts[name]} of '{name}', where {number} are needed"
        for name, number in least.items()
        if counts[name] < number
    ]


def main():
    options = parse_options()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("stopped"))
    folder = Path(tempfile.mkdtemp(prefix="orderbase-soak-"))
    print(f"Seed {options.seed}, in {folder}", flush=True)
    runs = run_clusters(options, folder)
    fired = report(runs, [{k: run.faults.fired[k] for k in run.faults.kinds} for run in runs])
    figures = report(runs, [run.figures() for run in runs])
    failures = [difference for run in runs for difference in run.differences]
    if failures := failures or shortfalls(options.faults, fired, figures):
        sys.exit("\n".join([*failures, f"The copies, logs and histories are in {folder}"]))
    if not options.keep:
        shutil.rmtree(folder)


if __name__ == "__main__":
    main()
