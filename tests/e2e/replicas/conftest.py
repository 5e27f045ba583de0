"""Fixtures for tests of servers that share a log."""

import contextlib
import itertools

import pytest
from mongodb_servers import hasten_elections, replica_set
from mysql_servers import Database, new_name
from replica_set import ReplicaSet
from shared_logs import MongodbLog, MysqlLog


@pytest.fixture(scope="session")
def log_database():
    """A MariaDB. A test that stops it starts it again."""
    with Database() as database:
        yield database


@pytest.fixture(scope="session")
def log_mongodb():
    """A MongoDB replica set of one member. A test that stops it starts it again."""
    with replica_set() as mongodb:
        yield mongodb


@pytest.fixture
def mongodb_of_three():
    """For step_down_primary() and kill_primary() of mongodb_servers."""
    with replica_set(members=3) as mongodb:
        hasten_elections(mongodb)
        yield mongodb


@pytest.fixture
def mysql_log(log_database):
    """The URL of a log that does not exist yet."""
    return log_database.url(new_name())


@pytest.fixture(params=["mysql", pytest.param("mongodb", marks=pytest.mark.mongodb)])
def log(request, tmp_path):
    """A log that does not exist yet, on each kind of database in turn."""
    if request.param == "mongodb":
        return MongodbLog(request.getfixturevalue("log_mongodb"))
    return MysqlLog(request.getfixturevalue("log_database"), tmp_path)


@pytest.fixture
def any_log(log):
    """Its URL."""
    return log.url


@pytest.fixture
def new_replicas(tmp_path):
    """new_replicas(log_url, *serve_args, count=3, proxies=False, env=None) returns a ReplicaSet
    that is not started, and does not outlive the test. A failed test shows what its servers logged.
    """
    numbers = itertools.count(1)
    with contextlib.ExitStack() as stack:

        def create(log_url, *args, **options):
            folder = tmp_path / f"replicas-{next(numbers)}"
            replicas = stack.enter_context(ReplicaSet(log_url, folder, *args, **options))
            stack.callback(lambda: print(replicas.logs()))
            return replicas

        yield create


@pytest.fixture
def replicas(mysql_log, new_replicas):
    """Three running servers on a new log in MariaDB."""
    return new_replicas(mysql_log).start()
