"""The rest of the product, on a sharded store."""

import signal

import pytest
from cluster import SHARDS, MongodbCluster, MysqlCluster, create
from imports import contents, eventually, job_when, result


@pytest.fixture(params=["mysql", pytest.param("mongodb", marks=pytest.mark.mongodb)])
def cluster(request, start_server, run):
    if request.param == "mysql":
        return MysqlCluster(request.getfixturevalue("databases"), start_server, run)
    return MongodbCluster(request.getfixturevalue("mongodb"), start_server, run)


def test_a_shop_moves_here_from_the_embedded_store_and_back(cluster, start_server, run):
    old = start_server()
    run("generate", "--count", 600, "--buyers", 40, "--sellers", 5, "--server", old.url)
    paid = create(old)
    old.post(f"/v1/orders/{paid['id']}/refunds", {"ref": "r", "amount": "1"}).expect(201)
    run("export", "--server", old.url, "--output", "shop.jsonl")
    assert (
        result(cluster.run("import", "shop.jsonl", "--shards", SHARDS, "--json"))["created"] == 601
    )
    exported = cluster.run("export").stdout
    assert sorted(exported.splitlines()) == sorted(
        run("export", "--server", old.url).stdout.splitlines()
    )

    new = cluster.serve()
    assert contents(new) == contents(old)
    assert int(create(new)["id"]) > int(paid["id"])
    cursor = old.get("/v1/changes").expect()["next_cursor"]
    new.get("/v1/changes", cursor=cursor).refused(410, "cursor_expired")


def test_workers_share_an_import_and_survive_a_database(cluster, start_server, start_import, run):
    for seed in range(4):
        flags = ["--seed", seed, "--buyers", 40, "--sellers", 5]
        run("generate", "--count", 1000, *flags, "--output", f"part-{seed}.csv")
    files = [f"part-{seed}.csv" for seed in range(4)]
    clean = start_server()
    expected = result(run("import", *files, "--json", "--server", clean.url))

    server = cluster.serve()
    workers = [start_import(*files, "--rate", 1500, "--writers", 3, *cluster.flags) for _ in "ab"]
    job_when(server, lambda job: all(worker.holds_a_task_of(job) for worker in workers))
    workers[0].signal(signal.SIGKILL)
    with cluster.down(1):
        pass
    tally = result(workers[1].wait())
    assert (tally["rows"], tally["totals"]) == (expected["rows"], expected["totals"])
    assert contents(server) == contents(clean)


def test_writers_are_counted_over_all_workers(cluster, start_import, run):
    files = [f"part-{seed}.csv" for seed in range(4)]
    for seed, file in enumerate(files):
        run("generate", "--count", 500, "--seed", seed, "--output", file)
    server = cluster.serve()
    workers = [start_import(*files, "--rate", 1000, "--writers", 1, *cluster.flags) for _ in "ab"]
    at_once = set()
    job_when(server, lambda job: at_once.add(len(job["workers"])) or job["state"] == "done")
    assert max(at_once) == 1
    assert [result(worker.wait())["created"] for worker in workers] == [2000, 2000]


def test_a_back_office_follows_it(cluster, start_server):
    server = cluster.serve()
    assert "orderbase backoffice" in server.get("/v1/search").refused(400, "unsupported")["message"]
    office = start_server("--server", server.url, command="backoffice")
    for party in cluster.parties(server):
        create(office, buyer=party, items=[{"name": "小米蓝牙耳机"}])
    eventually(lambda: len(office.get("/v1/search", q="耳机").expect()["data"]) == SHARDS)


def test_a_long_poll_hears_of_another_servers_write(cluster):
    reader, writer = cluster.serve(), cluster.serve()
    cursor = reader.get("/v1/changes", cursor="now").expect()["next_cursor"]
    with reader.connect() as connection:
        request = f"GET /v1/changes?wait=59&cursor={cursor} HTTP/1.0\r\n\r\n"
        connection.sendall(request.encode())
        reader.get("/v1/changes", cursor=cursor).expect()
        stored = create(writer)
        assert stored["id"].encode() in connection.makefile("rb").read()


def test_counters_need_redis(cluster, redis):
    increment = {"increments": [{"name": "views"}]}
    without = cluster.serve()
    for reply in (without.post("/v1/counters", increment), without.get("/v1/boards")):
        assert "--redis" in reply.refused(400, "unsupported")["message"]
    server = cluster.serve("--redis", redis.url)
    server.post("/v1/counters", increment).expect()
    assert server.get("/v1/counters/views").expect() == {"total": 1}
