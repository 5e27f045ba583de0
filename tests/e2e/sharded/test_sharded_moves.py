"""Moving shards between databases."""

import signal

import pytest
from cluster import SHARDS, Load, create, total
from imports import eventually, result
from support import freeze


def layout(done):
    return {one["address"]: one["shards"] for one in result(done)["data"]}


def test_growing_and_shrinking_under_load(cluster, third_database, run):
    servers = [cluster.serve(), cluster.serve()]
    create(servers[0], buyer="large", seller="large", detail={"text": "'" * 500_000})
    first, second = (one.address(cluster.name) for one in cluster.databases)
    third = third_database.address(cluster.name)

    def shards(*args):
        return layout(run("shards", *args, "--json", "--server", servers[0].url))

    with Load(servers) as load:
        grown = shards("rebalance", "--to", third_database.url(cluster.name))
        assert sorted(map(len, grown.values())) == [1, 1, 2]
        assert len(grown[third]) == 1
        load.go_on()
        assert 0 in shards("move", 0, "--to", third)[third]
        load.go_on()
        emptied = shards("rebalance", "--without", first)
        assert [len(emptied[one]) for one in (first, second, third)] == [0, 2, 2]
        load.go_on()
    assert not load.failures
    load.check(servers[1])
    assert cluster.databases[0].schemas(cluster.name) == []
    assert f"Give a --store for {third}" in cluster.run("verify").stderr
    cluster.databases = [third_database, cluster.databases[1]]
    assert cluster.verify()["orders"] == len(load.orders) + 1


def test_a_server_with_a_stale_map_writes_to_the_new_place(cluster):
    stale = cluster.serve()
    party = cluster.parties(stale)[1]
    before = total(stale, buyer=party)
    target = cluster.home(0).address(cluster.name)
    freeze(stale.process)
    try:
        assert 1 in layout(cluster.run("shards", "move", 1, "--to", target, "--json"))[target]
    finally:
        stale.process.send_signal(signal.SIGCONT)
    stored = create(stale, buyer=party)
    assert total(stale, buyer=party) == before + 1
    assert cluster.sql(1, f"SELECT buyer FROM orders WHERE id = {stored['id']}") == [[party]]


def test_a_move_that_is_killed_goes_on(cluster, run):
    mover, other = cluster.serve(), cluster.serve()
    run("generate", "--count", 20_000, "--server", mover.url)
    target = cluster.home(0)
    address, arriving = target.address(cluster.name), f"{cluster.schema(1)}_arriving"
    whole = f"SELECT 1 FROM information_schema.tables WHERE table_schema = '{arriving}'"
    with mover.connect() as connection:
        connection.sendall(f"POST /internal/shards/move?shard=1&to={address} HTTP/1.1\r\n".encode())
        connection.sendall(b"Host: localhost\r\nContent-Length: 0\r\n\r\n")
        eventually(lambda: target.sql(f"{whole} AND table_name = 'head'"))
        eventually(lambda: target.sql(f"SELECT id FROM {arriving}.orders LIMIT 1"))
        mover.kill()
    assert arriving in target.schemas(cluster.name)
    with Load([other]) as load:
        assert 1 in layout(cluster.run("shards", "move", 1, "--to", address, "--json"))[address]
    assert cluster.verify()["orders"] == 20_000 + len(load.orders)


@pytest.mark.parametrize("stage", ["leaving", "left"])
def test_servers_recover_a_move_that_died_at_its_switch(cluster, stage):
    server = cluster.serve()
    party = cluster.parties(server)[1]
    before = total(server, buyer=party)
    source, live = cluster.home(1), cluster.schema(1)
    tables = [row[0] for row in cluster.sql(1, "SHOW TABLES")]
    assert server.stop() == 0
    # One database serves as both the source and the target.
    source.sql(f"CREATE DATABASE {live}_{stage}; CREATE DATABASE {live}_arriving")
    for table in tables:
        source.sql(
            f"CREATE TABLE {live}_arriving.{table} LIKE {live}.{table};"
            f"INSERT INTO {live}_arriving.{table} SELECT * FROM {live}.{table};"
            f"RENAME TABLE {live}.{table} TO {live}_{stage}.{table}"
        )
    source.sql(f"DELETE FROM {live}_{'left' if stage == 'left' else 'arriving'}.lists")
    assert total(server.restart(), buyer=party) == before


def test_mistakes_are_named(cluster, run, start_server):
    server = cluster.serve()

    def complaint(*args, status=2, url=server.url):
        done = run("shards", *args, "--server", url)
        assert done.returncode == status, done.stderr
        return done.stderr

    addresses = [one.address(cluster.name) for one in cluster.databases]
    assert "from 0 to 3" in complaint("move", SHARDS, "--to", addresses[0])
    assert "shards list" in complaint("move", 0, "--to", "elsewhere")
    assert "one --to" in complaint("move", 0)
    assert "leave a database" in complaint("rebalance", *(f"--without={a}" for a in addresses))
    assert "has no shards" in complaint("list", status=1, url=start_server().url)
    assert addresses[1] in run("shards", "--server", server.url).stdout
