"""Fixtures for tests of a store on MongoDB."""

import pytest
from cluster import MongodbCluster
from mongodb_servers import Node


@pytest.fixture
def cluster(mongodb, start_server, run):
    """A new store's name on the shared cluster. A test that stops a part starts it again."""
    return MongodbCluster(mongodb, start_server, run)


@pytest.fixture
def second_router(mongodb, tmp_path):
    router = Node("mongos", tmp_path, mongodb.router_options)
    router.start()
    yield router
    router.kill()
