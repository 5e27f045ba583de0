"""Real MongoDB servers on loopback.

As a program, `mongodb_servers.py COMMAND...` starts a sharded cluster and a Redis, and runs the
command with their URLs in ORDERBASE_TEST_MONGODB and ORDERBASE_TEST_REDIS. A store's name goes
after the first.
"""

import contextlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2] / "scripts/mongodb"))

from mongodb_cluster import Node, ReplicaSet, ShardedCluster  # noqa: E402
from redis_servers import Single  # noqa: E402

# With less, the largest transactions are refused now and then.
SMALL = ["--wiredTigerCacheSizeGB=1", "--setParameter=orphanCleanupDelaySecs=1"]
FAIL_POINTS = ["--setParameter=enableTestCommands=1"]


@contextlib.contextmanager
def sharded_cluster(members=(1, 1), options=()):
    with (
        tempfile.TemporaryDirectory() as folder,
        ShardedCluster(Path(folder), members, 0, [*SMALL, *options], FAIL_POINTS) as cluster,
    ):
        cluster.start()
        yield cluster


@contextlib.contextmanager
def replica_set(members=1, options=()):
    with tempfile.TemporaryDirectory() as folder:
        replicas = ReplicaSet("set", Path(folder), [*SMALL, *FAIL_POINTS, *options], members)
        try:
            replicas.start()
            yield replicas
        finally:
            replicas.kill()


@contextlib.contextmanager
def standalone():
    with tempfile.TemporaryDirectory() as folder:
        node = Node("mongod", Path(folder), SMALL)
        try:
            node.start()
            yield node
        finally:
            node.kill()


def run_with_servers(command):
    with (
        tempfile.TemporaryDirectory() as folder,
        sharded_cluster() as cluster,
        Single(folder) as redis,
    ):
        urls = {"ORDERBASE_TEST_MONGODB": cluster.url(""), "ORDERBASE_TEST_REDIS": redis.url}
        return subprocess.run(command, env=os.environ | urls, check=False).returncode


if __name__ == "__main__":
    sys.exit(run_with_servers(sys.argv[1:]))
