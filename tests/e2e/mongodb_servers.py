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

from mongodb_cluster import Node, ReplicaSet, ShardedCluster, patiently  # noqa: E402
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


def hasten_elections(replicas):
    """A dead primary is then replaced after about 2 seconds, not 10."""
    admin = replicas.primary().client.admin

    def reconfigure():
        config = admin.command("replSetGetConfig")["config"]
        config["version"] += 1
        config["settings"] |= {"electionTimeoutMillis": 2000, "heartbeatIntervalMillis": 500}
        return admin.command("replSetReconfig", config)

    patiently(reconfigure)


def step_down_primary(replicas):
    """Returns once another member is the primary."""
    old = replicas.primary()
    command = {"replSetStepDown": 6, "secondaryCatchUpPeriodSecs": 5}
    patiently(lambda: not old.is_primary() or old.client.admin.command(command))
    replicas.primary()


def kill_primary(replicas):
    """Returns the dead member, to be started again, once another is the primary."""
    old = replicas.primary()
    old.kill()
    replicas.primary()
    return old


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
