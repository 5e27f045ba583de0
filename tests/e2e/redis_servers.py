"""Real Redis servers on loopback, in each shape that Orderbase supports.

As a program, `redis_servers.py SHAPE` starts one shape for the C++ tests. It prints a URL and an
administrator's URL, and stops the servers when its output is closed.
"""

import os
import select
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import quote

from support import BINARY, PATIENCE

PROGRAMS = Path(os.environ.get("ORDERBASE_REDIS_FOLDER", BINARY.parent / "redis"))
PASSWORD = "p@ss:w/rd%"
IN_URL = quote(PASSWORD, safe="")
# As docs/redis.md gives them.
RIGHTS = "~orderbase* +@read +@write -@dangerous +eval +ping +select +asking +cluster|slots +info"
REPLICATION = (f"masterauth {PASSWORD}", "repl-diskless-sync-delay 0")
SLOTS = 16384


class RedisError(Exception):
    pass


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def encode(*words):
    parts = [word if isinstance(word, bytes) else str(word).encode() for word in words]
    return b"*%d\r\n" % len(parts) + b"".join(b"$%d\r\n%s\r\n" % (len(p), p) for p in parts)


def read_reply(stream):
    line = stream.readline()
    kind, rest = line[:1], line[1:-2]
    if kind in (b"-", b""):
        raise RedisError(rest.decode())
    if kind == b"*":
        return [read_reply(stream) for _ in range(int(rest))]
    if kind == b"$":
        return None if rest == b"-1" else stream.read(int(rest) + 2)[:-2]
    return int(rest) if kind == b":" else rest


class Node:
    """One server or sentinel, which asks for PASSWORD."""

    def __init__(self, folder, *settings, program="redis-server"):
        self.port = free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.program = PROGRAMS / program
        self.config = Path(tempfile.mkdtemp(dir=folder)) / "redis.conf"
        common = [f"port {self.port}", "bind 127.0.0.1", f"requirepass {PASSWORD}", "logfile log"]
        self.config.write_text("\n".join([*common, *settings, ""]))
        self.start()

    def start(self):
        self.process = subprocess.Popen([self.program, self.config], cwd=self.config.parent)
        wait_until(self.is_up)

    def is_up(self):
        assert self.process.poll() is None, (self.config.parent / "log").read_text()
        try:
            return self.call("PING")
        except (ConnectionError, RedisError):
            return False

    def kill(self):
        self.process.kill()
        self.process.wait()

    def open(self):
        """A stream of its own, logged in."""
        with socket.create_connection(("127.0.0.1", self.port), PATIENCE) as connection:
            stream = connection.makefile("rwb")
        stream.write(encode("AUTH", PASSWORD))
        stream.flush()
        read_reply(stream)
        return stream

    def call(self, *words):
        with self.open() as stream:
            stream.write(encode(*words))
            stream.flush()
            return read_reply(stream)


class Shape:
    def __init__(self, folder, *settings):
        self.folder = folder
        self.settings = settings  # of each server
        self.nodes = []

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for node in self.nodes:
            node.kill()

    def add(self, *settings, **options):
        self.nodes.append(Node(self.folder, *settings, **options))
        return self.nodes[-1]

    def add_server(self, *settings):
        return self.add(
            'save ""',
            *REPLICATION,
            f"user shop on >{PASSWORD} {RIGHTS}",
            *self.settings,
            *settings,
        )

    def add_primary_and_replica(self):
        primary = self.add_server()
        replica = self.add_server(f"replicaof 127.0.0.1 {primary.port}")
        wait_until(lambda: b"state=online" in primary.call("INFO", "replication"))
        return primary, replica


class Single(Shape):
    def start(self):
        self.primary = self.add_server("appendonly yes", "appendfsync no")
        self.url = self.admin_url = f"redis://:{IN_URL}@{self.primary.address}/2"


class Sentinel(Shape):
    def start(self):
        self.primary, self.replica = self.add_primary_and_replica()
        self.sentinel = self.add(
            f"sentinel monitor main 127.0.0.1 {self.primary.port} 1",
            f"sentinel auth-pass main {PASSWORD}",
            "sentinel down-after-milliseconds main 3000",
            program="redis-sentinel",
        )
        # The first sentinel of the URL is not running.
        place = f"127.0.0.1:1,{self.sentinel.address}/main?sentinel_password={IN_URL}"
        self.url = f"redis+sentinel://shop:{IN_URL}@{place}"
        self.admin_url = f"redis+sentinel://:{IN_URL}@{place}"

    def can_fail_over(self):
        replicas = self.sentinel.call("SENTINEL", "REPLICAS", "main")
        return any(one[one.index(b"master-link-status") + 1] == b"ok" for one in replicas)

    def primary_port(self):
        return int(self.sentinel.call("SENTINEL", "GET-MASTER-ADDR-BY-NAME", "main")[1])


class Cluster(Shape):
    def start(self):
        for i in range(3):
            bus = free_port()
            node = self.add_server("cluster-enabled yes", f"cluster-port {bus}")
            node.call("CLUSTER", "SET-CONFIG-EPOCH", i + 1)
            node.call("CLUSTER", "ADDSLOTSRANGE", SLOTS * i // 3, SLOTS * (i + 1) // 3 - 1)
            for earlier in self.nodes[:-1]:
                earlier.call("CLUSTER", "MEET", "127.0.0.1", node.port, bus)
        for node in self.nodes:
            wait_until(lambda node=node: b"cluster_state:ok" in node.call("CLUSTER", "INFO"))
        self.url = f"redis://shop:{IN_URL}@{self.nodes[0].address}"
        self.admin_url = f"redis://:{IN_URL}@{self.nodes[0].address}"

    def add_replica(self, primary):
        bus = free_port()
        node = self.add_server("cluster-enabled yes", f"cluster-port {bus}")
        primary.call("CLUSTER", "MEET", "127.0.0.1", node.port, bus)
        primary_id = primary.call("CLUSTER", "MYID")
        wait_until(lambda: primary_id in node.call("CLUSTER", "NODES"))
        node.call("CLUSTER", "REPLICATE", primary_id)
        # A replica is listed once it has been sent something, at the latest a ping.
        primary.call("CONFIG", "SET", "repl-ping-replica-period", 1)
        wait_until(lambda: any(len(slots) > 3 for slots in primary.call("CLUSTER", "SLOTS")))
        return node

    def move_slot(self, slot, source, target, between_keys=lambda: None):
        """As `redis-cli --cluster reshard` does."""
        source_id, target_id = (node.call("CLUSTER", "MYID") for node in (source, target))
        target.call("CLUSTER", "SETSLOT", slot, "IMPORTING", source_id)
        source.call("CLUSTER", "SETSLOT", slot, "MIGRATING", target_id)
        while keys := source.call("CLUSTER", "GETKEYSINSLOT", slot, 10):
            source.call(
                "MIGRATE", "127.0.0.1", target.port, "", 0, 10_000, "AUTH", PASSWORD, "KEYS", *keys
            )
            between_keys()
        others = [node for node in self.nodes if node not in (source, target)]
        for node in [target, source, *others]:
            node.call("CLUSTER", "SETSLOT", slot, "NODE", target_id)


SHAPES = {"single": Single, "sentinel": Sentinel, "cluster": Cluster}


def serve(name):
    with tempfile.TemporaryDirectory() as folder, SHAPES[name](folder) as shape:
        print(shape.url, shape.admin_url, sep="\n", flush=True)
        output = select.poll()
        output.register(sys.stdout, select.POLLERR)
        output.poll()


if __name__ == "__main__":
    serve(sys.argv[1])
