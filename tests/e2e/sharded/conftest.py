"""Fixtures for tests of a store on several databases."""

import pytest
from cluster import MysqlCluster
from mysql_servers import Database
from redis_servers import Single


@pytest.fixture
def cluster(databases, start_server, run):
    """A new store's name on the two shared databases. A test that stops one starts it again."""
    return MysqlCluster(databases, start_server, run)


@pytest.fixture(scope="session")
def third_database():
    with Database() as database:
        yield database


@pytest.fixture
def redis(tmp_path):
    with Single(tmp_path) as shape:
        yield shape
