"""Seeded faults, which overlap. Each holds what it disturbs, so that no two disturb the same thing,
and is counted only if it really happened."""

import contextlib
import os
import random
import signal
import socket
import subprocess
import threading
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from replica_load import RoamingClient
from support import run_binary
from tcp_proxy import Proxy
from victim import Difference

LEASE = 2
LEADERS_SHARE = 0.6
WRITES_BETWEEN_ROUNDS = 30
FAULTS_BETWEEN_RESTS = 25
GIVE_UP_SECONDS = 120
# For so long after a fault of the log, a server without a copy may fail to start.
LOG_RECOVERY_SECONDS = 15


class Kind(NamedTuple):
    weight: int
    holds: tuple  # of: process, log_link, peer_link, copies, database, all
    run: Callable  # takes the member and some dice, and returns whether the fault happened


def is_listening(member):
    with socket.socket() as probe:
        return probe.connect_ex((member.host, member.port)) == 0


def sizes_in(folder):
    """The newest write-ahead log, its size, and the other files' sizes from just before."""
    newest = max(folder.glob("*.log"))
    others = {file.name: file.stat().st_size for file in folder.iterdir() if file != newest}
    return newest, newest.stat().st_size, others


class Faults:
    def __init__(self, replicas, database, load, seed, spawn, failed):
        self.replicas = replicas
        self.database = database
        self.load = load
        self.dice = random.Random(f"{seed} faults")
        self.spawn = spawn
        self.failed = failed  # an Event
        self.kinds = self._kinds()
        self.fired = Counter()
        self.on_leader = 0
        self.events = []  # as (time, text)
        self._deck = []
        self._held = set()
        self._released_at = {}
        self._lock = threading.Lock()

    def _kinds(self):
        process, destructive = ("process",), ("process", "copies")
        kinds = {
            "SIGKILL": Kind(8, process, self.kill),
            "SIGKILL of all servers": Kind(1, ("all",), self.kill_all),
            "clean stop": Kind(5, process, self.stop),
            "SIGSTOP, short": Kind(4, process, self.pause_briefly),
            "SIGSTOP, past the lease": Kind(6, process, self.pause),
            "disk wiped": Kind(4, destructive, self.wipe),
            "unsynced tail lost": Kind(4, destructive, self.lose_tail),
            "backup and trim, a server paused": Kind(2, destructive, self.trim_past_paused),
            "backup and trim, a server down": Kind(2, destructive, self.trim_past_killed),
        }
        cuts = {"peers": ("peer_link",)}
        if self.replicas[0].log_link:
            cuts |= {"log": ("log_link",), "log and peers": ("log_link", "peer_link")}
        for what, links in cuts.items():
            for how, begin in ("reset", Proxy.cut), ("silent", Proxy.drop):
                kinds[f"cut from {what}, {how}"] = Kind(2, links, partial(self.cut, links, begin))
        for name, fault in self.database.faults.items():
            kinds[name] = Kind(2, ("database",), partial(self.disturb_database, fault))
        return kinds

    def run(self, budget):
        """A round is a few faults. The next waits for some writes, not for these faults to end."""
        rested_at = 0
        while not budget.is_spent:
            for _ in range(self.dice.randint(1, 3)):
                self._begin_fault(budget)
                time.sleep(self.dice.uniform(0.1, 1))
            goal = self.load.history.applied + WRITES_BETWEEN_ROUNDS
            self._require(
                lambda goal=goal: self.load.history.applied >= goal, "writes do not resume"
            )
            if self.fired.total() >= rested_at + FAULTS_BETWEEN_RESTS:
                rested_at = self.fired.total()
                self.rest()
        self.rest()

    def rest(self):
        """Waits until the faults have ended, and each server answers reads again."""
        self._require(lambda: not self._held, "a fault does not end")
        for member in self.replicas:
            self._require(partial(self._is_current, member), f"{member} does not recover")

    def kill(self, member, dice):
        with self._down(member, signal.SIGKILL):
            time.sleep(dice.uniform(0, 3))
        return True

    def kill_all(self, _, dice):
        with contextlib.ExitStack() as stack:
            for member in dice.sample(list(self.replicas), len(self.replicas)):
                stack.enter_context(self._down(member, signal.SIGKILL))
        return True

    def stop(self, member, dice):
        if not is_listening(member):
            return False
        with self._down(member, signal.SIGTERM):
            time.sleep(dice.uniform(0, 2))
        return True

    def pause_briefly(self, member, dice):
        with self._paused(member):
            time.sleep(dice.uniform(0.05, 1.2 * LEASE))
        return True

    def pause(self, member, dice):
        with self._paused(member):
            time.sleep(dice.uniform(LEASE, 2 * LEASE))
            self._await_writes()
        return True

    def wipe(self, member, dice):
        if not (member.data.exists() and self._current_beside(member)):
            return False
        with self._down(member, signal.SIGKILL):
            member.wipe()
            time.sleep(dice.uniform(0, 1))
        return True

    def lose_tail(self, member, dice):
        """As a power cut would. Nothing tells which bytes were synced, so it cuts only what was
        added while no other file changed: the folder is then as it was at an earlier moment."""
        if not (self._is_current(member) and self._current_beside(member)):
            return False
        with contextlib.suppress(FileNotFoundError, ValueError):  # the folder is being replaced
            file, size_before, others = sizes_in(member.data / "rocksdb")
            time.sleep(dice.uniform(0.2, 1))
            if file.stat().st_size == size_before:
                return False
            with self._down(member, signal.SIGKILL):
                newest, size, others_now = sizes_in(file.parent)
                if (newest, others_now) == (file, others):
                    os.truncate(file, dice.randrange(size_before, size))
                    return True
        return False

    def trim_past_paused(self, member, _):
        with self._paused(member):
            return self._back_up_without(member)

    def trim_past_killed(self, member, _):
        with self._down(member, signal.SIGKILL):
            return self._back_up_without(member)

    def cut(self, names, begin, member, dice):
        links = [getattr(member, name) for name in names]
        self.load.hurry()
        for link in links:
            begin(link)
        time.sleep(dice.uniform(0.2, 3 * LEASE if member.log_link in links else 1.5 * LEASE))
        for link in links:
            if dice.random() < 0.3:
                link.cut()  # what a silent link holds is then lost, instead of late
            link.heal()
        return True

    def disturb_database(self, fault, _, dice):
        self.load.hurry()
        with fault():
            time.sleep(dice.uniform(0, 2 * LEASE))
        return True

    @contextlib.contextmanager
    def _down(self, member, how):
        self.load.hurry()
        status = member.stop(how)
        if status != (0 if how == signal.SIGTERM else -how):
            self._judge_exit(member, status)
        try:
            yield
        finally:
            member.launch()

    @contextlib.contextmanager
    def _paused(self, member):
        self.load.hurry()
        with contextlib.suppress(ChildProcessError):  # _watch() judges a server that has ended
            member.pause()
        paused_at = time.monotonic()
        yield
        self.load.aim_reads(member, paused_at)
        member.resume()

    def _back_up_without(self, member):
        """With one backup kept, the log is trimmed up to that backup."""
        source = self._await_writes() and self._await_writes() and self._current_beside(member)
        if not source:
            return False
        command = ["backup", self.replicas.folder / "backups", "--keep=1", "--server", source.url]
        with contextlib.suppress(subprocess.TimeoutExpired):
            done = run_binary(*command, timeout=20)
            self._note(f"a backup of {source} exits with {done.returncode}: {done.stderr!r:.300}")
            return done.returncode == 0
        return False

    def _current_beside(self, member):
        """Another server with every write. While "copies" is held, its copy stays usable, because
        no other fault damages one or trims the log."""
        return next((m for m in self.replicas if m is not member and self._is_current(m)), None)

    def _get(self, member, path):
        if not member.is_paused:
            with contextlib.closing(RoamingClient(self.load, "faults")) as client:
                status, reply = client.ask(member, "GET", path, timeout=1)
                return reply if status == 200 else None
        return None

    def _is_current(self, member):
        return self._get(member, "/v1/rules") is not None

    def _leader(self):
        for member in self.replicas.sound():
            if url := (self._get(member, "/v1/cluster") or {}).get("leader"):
                return next(one for one in self.replicas if one.advertised == url)
        return None

    def _has_written_since(self, moment):
        return self.load.history.last_acknowledged_began > moment

    def _await_writes(self):
        """It gives up, because other faults may keep the servers from writing."""
        began = time.monotonic()
        while not self._has_written_since(began) and time.monotonic() < began + 3 * LEASE:
            time.sleep(0.05)
        return self._has_written_since(began)

    def _begin_fault(self, budget):
        """Takes the first kind in a shuffled deck that is free, so that each kind has its turn."""
        if len(self._deck) < 3:
            deck = [name for name, kind in self.kinds.items() for _ in range(kind.weight)]
            self._deck += self.dice.sample(deck, len(deck))
        self._watch()
        leader, other = self._leader(), self.dice.choice(self.replicas.members)
        member = leader if self.dice.random() < LEADERS_SHARE and leader else other
        dice = random.Random(self.dice.random())
        for name in self._deck:
            holds = self._resources(self.kinds[name].holds, member)
            if not holds & self._held and budget.reserve():
                self._deck.remove(name)
                self._held |= holds
                self.spawn(self._run_fault, name, member, member is leader, dice, holds, budget)
                return

    def _resources(self, names, member):
        if names == ("all",):
            return {("process", one) for one in self.replicas}
        return {(name, None if name in ("copies", "database") else member) for name in names}

    def _run_fault(self, name, member, is_leader, dice, holds, budget):
        is_own = self.kinds[name].holds not in (("all",), ("database",))
        what = f"{name}: {member}{', the leader' * is_leader}" if is_own else name
        self._note(f"begins {what}")
        has_fired = self.kinds[name].run(member, dice)
        self._note(f"{'ends' if has_fired else 'gives up'} {what}")
        with self._lock:
            self.fired[name] += has_fired
            self.on_leader += has_fired and is_own and is_leader
            self._released_at |= dict.fromkeys(holds, time.monotonic())
        budget.settle(has_fired)
        self._held -= holds

    def _require(self, condition, failure):
        deadline = time.monotonic() + GIVE_UP_SECONDS
        while not condition():
            self._watch()
            if time.monotonic() > deadline:
                raise Difference(f"{failure} in {GIVE_UP_SECONDS} seconds")
            time.sleep(0.1)

    def _watch(self):
        if self.failed.is_set():
            raise SystemExit  # another thread has said why
        for member in self.replicas:
            if ("process", member) not in self._held and not member.running:
                self._judge_exit(member, member.kill())
                member.launch()

    def _judge_exit(self, member, status):
        """The one reason to end unasked: a start without a copy, while the log is out of reach."""
        recently = time.monotonic() - LOG_RECOVERY_SECONDS
        is_disturbed = any(
            part in self._held or self._released_at.get(part, recently) > recently
            for part in (("database", None), ("log_link", member))
        )
        if status != 1 or (member.data / "replica").exists() or not is_disturbed:
            raise Difference(f"{member} ended with {status}: {member.log.read_text()[-1000:]}")
        self._note(f"{member} could not start without the log")

    def _note(self, text):
        self.events.append((time.monotonic(), text))
