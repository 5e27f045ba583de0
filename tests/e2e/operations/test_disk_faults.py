"""A real server on a disk that is full, refuses writes or has damaged a file."""

import random
import resource

import pytest
from damage import flip_a_byte, largest
from imports import eventually, result
from shop import Shop
from small_disk import ballast_of, fill_disk, on_small_disk
from stored_files import files_holding

INCREMENT = {"increments": [{"name": "views"}]}


@pytest.fixture
def cramped(start_server):
    """A server on a disk of 64 MiB."""
    server = start_server()
    server.stop()
    return on_small_disk(server).start()


def test_a_disk_that_the_server_fills_needs_only_a_little_room_again(cramped):
    shop, dice, written = Shop(cramped), random.Random(1), 0
    ballast_of(cramped).write_bytes(bytes(8 << 20))
    while True:
        reply = shop.batch(
            [shop.order(detail={"a": dice.randbytes(2000).hex()}) for _ in range(50)]
        )
        if reply.status != 200:
            break
        written += 50
    reply.refused(503, "disk_full")
    assert shop.page(total="true").expect()["total"] == written
    ballast_of(cramped).unlink()
    eventually(lambda: shop.post().status == 201)


def test_a_full_disk_refuses_writes_until_there_is_room(cramped, run):
    server, shop = cramped, Shop(cramped)
    shop.load([{"status": "paid"}] * 2000)

    fill_disk(server)
    for refused in shop.post(), server.post("/v1/counters", INCREMENT), server.get("/readyz"):
        assert str(server.data) in refused.refused(503, "disk_full")["message"]
        assert refused.headers["Retry-After"]
    assert shop.balances() == {"GBP": "-20000"}
    assert "\norderbase_ready 0\n" in server.get("/metrics").body.decode()

    ballast_of(server).unlink()
    eventually(lambda: shop.post(status="paid").status == 201)
    assert shop.balances() == {"GBP": "-20010"}
    assert result(run("verify", "--server", server.url, "--json"))["differences"] == 0


def has_cleaned_its_counters(server):
    return files_holding("small/counters", server.data / "rocksdb", "*.sst")


def test_writes_that_the_system_refuses_are_never_acknowledged(start_server, run):
    server = start_server("--no-backoffice")
    eventually(lambda: has_cleaned_its_counters(server))  # or that could be the write that fails
    shop = Shop(server)
    kept = shop.load([{"status": "paid"}] * 2000)
    server.post("/v1/counters", INCREMENT).expect()
    unlimited = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (0, unlimited[1]))

    shop.post(ref="in doubt").refused(503, "outcome_unknown")
    for refused in shop.post(), server.post("/v1/counters", INCREMENT), server.get("/readyz"):
        refused.refused(503, "unavailable")
        assert refused.headers["Retry-After"]
    assert shop.balances() == {"GBP": "-20000"}
    assert server.get("/v1/counters/views").expect()["total"] == 1

    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, unlimited)
    eventually(lambda: server.get("/readyz").status == 200)
    assert shop.post(ref="in doubt").status in (200, 201)
    server.post("/v1/counters", INCREMENT).expect()
    server.kill()
    server.restart()
    assert len(shop.orders(limit=1000)) == len(kept) + 1
    assert server.get("/v1/counters/views").expect()["total"] == 2
    assert result(run("verify", "--server", server.url, "--json"))["differences"] == 0


def test_a_damaged_file_is_named_and_never_gives_a_wrong_answer(start_server, run):
    server = start_server("--no-backoffice")
    shop = Shop(server)
    shop.load([{"detail": {"number": f"{number**7:x}"}} for number in range(3000)])
    orders = shop.orders(limit=1000)
    server.stop()
    damaged = largest(server.data / "rocksdb", "*.sst")
    flip_a_byte(damaged)
    server.restart()

    replies = [server.get(f"/v1/orders/{order['id']}") for order in orders]
    assert {reply.status for reply in replies} == {200, 503}
    for order, reply in zip(orders, replies, strict=True):
        if reply.status == 200:
            assert reply.json == order
        else:
            assert damaged.name in reply.refused(503, "unavailable")["message"]
    for command in "verify", "export":
        done = run(command, "--server", server.url)
        assert done.returncode == 1
        assert damaged.name in done.stderr


def test_damage_that_a_compaction_meets_stops_writes_and_says_so(start_server):
    shop = Shop(start_server("--no-backoffice"))
    first = shop.load([{"detail": {"number": f"{number**7:x}"}} for number in range(3000)])[0]
    shop.server.stop()
    damaged = largest(shop.server.data / "rocksdb", "*.sst")
    flip_a_byte(damaged)
    shop.server.restart().post(f"/v1/orders/{first}/erase").expect()
    eventually(lambda: shop.server.get("/readyz").status == 503)
    assert damaged.name in shop.post().refused(503, "unavailable")["message"]
    shop.get({"id": first})
