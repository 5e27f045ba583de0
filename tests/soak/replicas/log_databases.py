"""The databases that hold a soak's logs. Each of `faults` is a context manager, by its name."""

import contextlib
import signal

from mongodb_servers import (
    hasten_elections,
    kill_primary,
    replica_set,
    sharded_cluster,
    step_down_primary,
)
from mysql_servers import Database
from support import freeze

SCHEMA = "shop"


class MariadbLog:
    name = "MariaDB"
    proxies = True

    def __init__(self, stack):
        database = stack.enter_context(Database())
        self.url = database.url(SCHEMA)
        self.faults = {"database killed": database.down, "database paused": database.frozen}


class MongodbLog:
    """A replica set of three. A driver finds its members itself, so no proxy can come between."""

    name = "MongoDB"
    proxies = "peers"

    def __init__(self, stack):
        self.members, self.url = self._start(stack)
        hasten_elections(self.members)
        self.faults = {
            "MongoDB election, primary killed": self._killed,
            "MongoDB election, primary steps down": self._stepped_down,
            "database paused": self._paused,
        }

    def _start(self, stack):
        members = stack.enter_context(replica_set(members=3))
        return members, members.url(SCHEMA)

    @contextlib.contextmanager
    def _killed(self):
        dead = kill_primary(self.members)
        yield
        dead.start()

    @contextlib.contextmanager
    def _stepped_down(self):
        step_down_primary(self.members)
        yield

    @contextlib.contextmanager
    def _paused(self):
        process = self.members.primary().process
        freeze(process)
        yield
        process.send_signal(signal.SIGCONT)


class MongosLog(MongodbLog):
    """The same behind a mongos, so that a server can be cut off from it."""

    name = "mongos"
    proxies = True

    def _start(self, stack):
        cluster = stack.enter_context(sharded_cluster(members=(3,)))
        return cluster.shards[0], cluster.url(SCHEMA)
