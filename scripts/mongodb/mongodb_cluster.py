"""A real MongoDB on loopback, for ./dev cluster, the tests and the benchmark.

As a program, `mongodb_cluster.py FOLDER PORT [MONGOD_OPTION...]` runs a config server, two shards
and a mongos on that port, until it is signalled. With `--replica-set` among the options, it runs
a replica set of one member there instead.
"""

import contextlib
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Self, TypeVar

import pymongo
from pymongo.errors import PyMongoError

INSTALLED = Path(__file__).resolve().parents[2] / "build/mongodb/bin"
PATIENCE_SECONDS = 120

Answer = TypeVar("Answer")


def unused_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port: int = probe.getsockname()[1]
        return port


def patiently(attempt: Callable[[], Answer | None]) -> Answer:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        with contextlib.suppress(PyMongoError):
            if answer := attempt():
                return answer
        time.sleep(0.1)
    raise TimeoutError("MongoDB did not come up")


class Node:
    """One mongod or mongos."""

    def __init__(self, program: str, folder: Path, options: Sequence[str], port: int = 0) -> None:
        self.port = port or unused_port()
        self.address = f"127.0.0.1:{self.port}"
        self.folder = folder / f"{program}-{self.port}"
        self.folder.mkdir(parents=True)
        self.log = self.folder / "log"
        self.command = [shutil.which(program) or str(INSTALLED / program), *options]
        self.command += [f"--port={self.port}", "--bind_ip=127.0.0.1", "--nounixsocket"]
        self.command += ["--setParameter=diagnosticDataCollectionEnabled=false"]
        if program == "mongod":
            self.command += [f"--dbpath={self.folder}"]
        self.process: subprocess.Popen[bytes] | None = None
        self.client = self.connect()

    def connect(self, **options: Any) -> Any:
        options |= {"directConnection": True, "connect": False, "serverSelectionTimeoutMS": 5000}
        options |= {"uuidRepresentation": "standard"}
        return pymongo.MongoClient(self.address, **options)

    def start(self) -> None:
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(self.command, stdout=log, stderr=log)
        patiently(self._is_listening)

    def _is_listening(self) -> bool:
        if not self.is_running():
            raise RuntimeError(f"{self.command[0]} ended: {self.log.read_text()[-2000:]}")
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def is_running(self) -> bool:
        return self.process is not None and self.process.poll() is None

    def is_primary(self) -> bool:
        return self.is_running() and self.client.admin.command("hello")["isWritablePrimary"]

    def kill(self) -> None:
        self.client.close()  # first, or it would wait for the server
        if self.process:
            self.process.kill()
            self.process.wait()


class ReplicaSet:
    def __init__(
        self, name: str, folder: Path, options: Sequence[str], members: int = 1, port: int = 0
    ) -> None:
        self.name = name
        options = [f"--replSet={name}", *options]
        self.nodes = [Node("mongod", folder, options, 0 if n else port) for n in range(members)]
        self.hosts = ",".join(node.address for node in self.nodes)

    def url(self, name: str) -> str:
        return f"mongodb://{self.hosts}/{name}"

    def start(self) -> None:
        for node in self.nodes:
            node.start()
        members = [{"_id": n, "host": node.address} for n, node in enumerate(self.nodes)]
        config = {"_id": self.name, "members": members}
        self.nodes[0].client.admin.command("replSetInitiate", config)
        self.primary()

    def primary(self) -> Node:
        return patiently(lambda: next((node for node in self.nodes if node.is_primary()), None))

    def kill(self) -> None:
        for node in self.nodes:
            node.kill()


class ShardedCluster:
    """`members` has each shard's size. `options` go to each mongod, `shared` to mongos too."""

    def __init__(
        self,
        folder: Path,
        members: Sequence[int] = (1, 1),
        port: int = 0,
        options: Sequence[str] = (),
        shared: Sequence[str] = (),
    ) -> None:
        self.folder = folder
        self.options = [*options, *shared]
        self.config = ReplicaSet("config", folder, ["--configsvr", *self.options])
        self.shards: list[ReplicaSet] = []
        for count in members:
            self.new_shard(count)
        self.router_options = [f"--configdb=config/{self.config.hosts}", *shared]
        self.routers = [Node("mongos", folder, self.router_options, port)]
        self.client = self.routers[0].client

    def new_shard(self, members: int = 1) -> ReplicaSet:
        name = f"shard{len(self.shards)}"
        self.shards.append(ReplicaSet(name, self.folder, ["--shardsvr", *self.options], members))
        return self.shards[-1]

    def add(self, shard: ReplicaSet) -> None:
        self.client.admin.command("addShard", f"{shard.name}/{shard.hosts}")

    def start_processes(self) -> None:
        with ThreadPoolExecutor() as threads:
            list(threads.map(ReplicaSet.start, [self.config, *self.shards]))
        self.routers[0].start()

    def start(self) -> None:
        self.start_processes()
        for shard in self.shards:
            self.add(shard)

    def url(self, name: str) -> str:
        return f"mongodb://{','.join(router.address for router in self.routers)}/{name}"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for router in self.routers:
            router.kill()
        for replica_set in (*self.shards, self.config):
            replica_set.kill()


@contextlib.contextmanager
def deployment(
    folder: Path, port: int, options: Sequence[str]
) -> Iterator[ReplicaSet | ShardedCluster]:
    if "--replica-set" not in options:
        with ShardedCluster(folder, port=port, options=options) as cluster:
            yield cluster
        return
    for_mongod = [option for option in options if option != "--replica-set"]
    replica_set = ReplicaSet("set", folder, for_mongod, port=port)
    try:
        yield replica_set
    finally:
        replica_set.kill()


def main(folder: str, port: str, *options: str) -> None:
    for stop in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(stop, lambda *_: sys.exit(0))
    with deployment(Path(folder), int(port), options) as cluster:
        cluster.start()
        print(f"The cluster is ready at {cluster.url('')}", flush=True)
        signal.pause()


if __name__ == "__main__":
    main(*sys.argv[1:])
