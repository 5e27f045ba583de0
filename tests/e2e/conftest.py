"""Fixtures for tests of the real binary."""

import functools
import itertools

import pytest

pytest.register_assert_rewrite(
    "cluster",
    "guarded",
    "imports",
    "kafka_broker",
    "kafka_orders",
    "mongodb_faults",
    "mysql_servers",
    "office",
    "redis_servers",
    "replica_checks",
    "replica_set",
    "shop",
    "support",
    "transcript",
)

from imports import Importer  # noqa: E402
from kafka_broker import Broker  # noqa: E402
from mongodb_servers import sharded_cluster  # noqa: E402
from mysql_servers import UNUSUAL, Database, new_name, store_flags  # noqa: E402
from shop import Shop  # noqa: E402
from support import BINARY, Server, run_binary  # noqa: E402


def pytest_sessionstart():
    if not BINARY.is_file():
        raise pytest.UsageError(f"{BINARY} is missing: build it, or set ORDERBASE_BINARY")


@pytest.fixture(
    scope="session",
    params=["embedded", "mysql", pytest.param("mongodb", marks=pytest.mark.mongodb)],
)
def store(request):
    """The name of each store in turn."""
    return request.param


@pytest.fixture(scope="session")
def databases():
    with Database() as first, Database(*UNUSUAL) as second:
        yield first, second


@pytest.fixture(scope="session")
def mongodb():
    with sharded_cluster() as cluster:
        yield cluster


@pytest.fixture(scope="session")
def broker(tmp_path_factory):
    with Broker(tmp_path_factory.mktemp("kafka")) as running:
        yield running


@pytest.fixture
def run(tmp_path):
    """run(*args, env=None, input=None) runs the binary in tmp_path and returns the
    CompletedProcess, with its output as text."""
    return lambda *args, **options: run_binary(*args, **({"cwd": tmp_path} | options))


@pytest.fixture
def start_import(tmp_path):
    """start_import(*args) returns a running Importer, which does not outlive the test."""
    importers = []

    def start(*args):
        importers.append(Importer(args, tmp_path))
        return importers[-1]

    yield start
    for importer in importers:
        if importer.process.returncode is None:
            importer.kill()


def server_starter(folder, request):
    """Yields a function that starts servers, then stops them and checks that none had crashed."""
    servers = []
    numbers = itertools.count(1)

    def start(*args, store="embedded", data=None, listen="127.0.0.1:0", env=None, command="serve"):
        number = next(numbers)
        data = data or folder / f"data-{number}"
        chosen = ["--listen", listen] if listen else []
        if store == "embedded":
            chosen += ["--data", data]
        if store == "mysql":
            chosen += [*store_flags(request.getfixturevalue("databases"), new_name()), "--shards=3"]
        if store == "mongodb":
            chosen += ["--store", request.getfixturevalue("mongodb").url(new_name()), "--shards=3"]
        server = Server(
            [*chosen, *args], folder / f"server-{number}.log", data, env, command
        ).start()
        server.awaits_relay = store in ("mysql", "mongodb")
        servers.append(server)
        return server

    yield start
    left = [server for server in servers if not server.process.stdout.closed]
    failed = [server for server in left if server.stop() != 0]
    assert not failed, failed[0].log.read_text()


@pytest.fixture
def start_server(tmp_path, request):
    """start_server(*args, store="embedded", data=None, listen="127.0.0.1:0", env=None) returns a
    running Server, on a new folder unless `data` names one. With None for `store` or `listen` it
    leaves those flags out, for settings that come from elsewhere. command="backoffice" runs that
    in place of serve."""
    yield from server_starter(tmp_path, request)


@pytest.fixture
def server(store, start_server):
    """A server with an empty store."""
    return start_server(store=store)


@pytest.fixture(scope="module")
def shared_starter(tmp_path_factory, request):
    """As start_server, for servers that a file's tests share."""
    yield from server_starter(tmp_path_factory.mktemp("shared"), request)


@pytest.fixture(scope="session")
def shared_server_on(databases, tmp_path_factory, request):
    """It asks for `databases` so that they outlive its servers."""
    for start in server_starter(tmp_path_factory.mktemp("shared"), request):
        yield functools.cache(lambda store, start=start: start(store=store))


@pytest.fixture(scope="session")
def shared_server_on_mongodb(mongodb, tmp_path_factory, request):
    for start in server_starter(tmp_path_factory.mktemp("shared"), request):
        yield start(store="mongodb")


@pytest.fixture
def shared_server(store, request):
    """One server for all the tests that keep to parties of their own."""
    if store == "mongodb":
        return request.getfixturevalue("shared_server_on_mongodb")
    return request.getfixturevalue("shared_server_on")(store)


@pytest.fixture
def shop(shared_server):
    """A new buyer and seller on the shared server."""
    return Shop(shared_server)
