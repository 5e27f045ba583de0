"""All that a store keeps is on every copy, and outlives the server that took it."""

import base64
import random
from datetime import UTC, datetime, timedelta

from cluster import balance, create, order, total
from imports import eventually, job_when, result
from replica_checks import assert_copies_are_whole, path_of, refs_at
from shop import ids
from stored_files import files_holding

BASKET = {"atomic": True, "ref": "basket", "orders": [order(ref="b1"), order(ref="b2")]}
SOLD = {"ref": "s", "increments": [{"name": "sold", "member": "mug", "by": 3}]}
POSTED = {"ref": "p", "members": [{"member": "p1", "add": {"replies": 2}}]}
NOTE = {"key": "note/1", "value": "kept", "if_version": "0"}
READS = (
    "/v1/orders?buyer=ann&total=true",
    "/v1/accounts",
    "/v1/accounts/shop/entries",
    "/v1/rules",
    "/v1/books",
    "/v1/counters/sold",
    "/v1/counters/sold/top",
    "/v1/boards/posts?by=replies",
)


def write_one_of_each(server):
    stored = create(server, ref="first", type="a new word", tags=["gift"])
    server.post(f"{path_of(stored)}/refunds", {"ref": "r", "amount": "4"}).expect(201)
    server.post("/v1/orders/batch", BASKET).expect()
    server.request("PUT", "/v1/rules/floor", {"prefix": "wallet:", "min_balance": "0"}).expect()
    server.request("PUT", "/v1/books", {"closed_before": "2024-01-01"}).expect()
    server.post("/v1/counters", SOLD).expect()
    server.post("/v1/boards/posts/members", POSTED).expect()
    server.post("/internal/meta", {"changes": [NOTE]}).expect()


def everything_at(server):
    meta = server.get("/internal/meta", prefix="note/").expect()
    return [meta["entries"], meta["incarnation"], *(server.get(path).expect() for path in READS)]


def assert_each_still_binds(server):
    assert server.post("/v1/orders", order(ref="b1")).status == 200
    server.post("/v1/orders", order(ref="first")).refused(409, "ref_conflict")
    other_basket = BASKET | {"orders": [order(ref="b3")]}
    server.post("/v1/orders/batch", other_basket).refused(409, "ref_conflict")
    server.post("/v1/orders", order(buyer="wallet:bob")).refused(409, "insufficient_funds")
    server.post("/v1/orders", order(created_at="2023-05-01T00:00:00Z")).refused(
        409, "period_closed"
    )
    assert server.post("/v1/counters", SOLD).expect()["result"] == "repeated"
    assert server.post("/v1/boards/posts/members", POSTED).expect()["result"] == "repeated"
    server.post("/internal/meta", {"changes": [NOTE]}).refused(409, "version_conflict")


def test_everything_outlives_its_leader(any_log, new_replicas):
    replicas = new_replicas(any_log).start()
    old, (follower, _) = replicas.leader(), replicas.followers()
    write_one_of_each(follower)
    before = everything_at(old)
    assert [everything_at(member) for member in replicas] == [before] * 3
    page = old.get("/v1/orders", buyer="ann", order="asc", limit=1).expect()
    feed = old.get("/v1/changes", cursor="now").expect()["next_cursor"]

    old.wipe()
    for member in replicas.leader(), *replicas.followers():
        assert everything_at(member) == before
        assert_each_still_binds(member)

    later = create(replicas.leader(), ref="later", type="a newer word")
    follower.post("/v1/counters", SOLD | {"ref": "t"}).expect()
    for member in replicas.start():
        assert refs_at(member, cursor=page["next_cursor"]) == ["b1", "b2", "later"]
        assert member.get("/v1/changes", cursor=feed).expect()["data"] == [later]
        assert len(set(ids(member.walk("/v1/orders", seller="shop")))) == 4
        assert member.get("/v1/counters/sold").expect()["total"] == 6
        assert balance(member, "shop") == 36
    assert_copies_are_whole(replicas)


def test_an_import_and_expiry_go_on(replicas, start_import, tmp_path):
    rows = 3000
    lines = [f"{n if n % 2 else ''},buyer-{n % 40},mill,USD,2,paid\n" for n in range(rows)]
    (tmp_path / "sales.csv").write_text("ref,buyer,seller,symbol,amount,status\n" + "".join(lines))
    old, followers = replicas.leader(), replicas.followers()
    servers = [word for member in (old, *followers) for word in ("--server", member.url)]
    importer = start_import("sales.csv", *servers, "--rate", 50, "--batch", 20)
    job = job_when(old, lambda job: job["rows"] > 0)
    soon = (datetime.now(UTC) + timedelta(seconds=1.5)).isoformat()
    unpaid = create(old, status="pending", hold=True, expires_at=soon)

    old.kill()
    replicas.leader().patch(f"/v1/imports/{job['id']}", {"rate": 0}).expect()
    summary = result(importer.wait())
    assert summary["created"] + summary["exists"] == summary["rows"] == rows
    for member in followers:
        assert (total(member, seller="mill"), balance(member, "mill")) == (rows, 2 * rows)
        assert [(one["id"], one["rows"]) for one in member.walk("/v1/imports")] == [
            (job["id"], rows)
        ]
        eventually(lambda m=member: m.get(path_of(unpaid)).expect()["status"] == "cancelled")
        assert member.get(path_of(unpaid)).expect()["version"] == 2
    assert_copies_are_whole(replicas)


def test_a_batch_may_be_larger_than_a_packet_or_a_document(any_log, new_replicas):
    """Both are 16 MiB, and these 24 MB are too random to be compressed to that."""
    replicas = new_replicas(any_log, "--no-backoffice", count=2).start()
    leader, (follower,) = replicas.leader(), replicas.followers()
    dice = random.Random(1)
    details = [{"text": base64.b85encode(dice.randbytes(700_000)).decode()} for _ in range(28)]
    batch = {"atomic": True, "orders": [order(detail=detail) for detail in details]}
    results = follower.post("/v1/orders/batch", batch).expect()["results"]

    assert leader.stop() == 0
    replicas.leader()
    assert [follower.get(path_of(one)).expect()["detail"] for one in results] == details
    assert balance(follower, "shop") == 280


def test_erased_details_leave_the_log_and_every_copy(log, new_replicas):
    secret, kept = (random.Random(seed).randbytes(16).hex() for seed in (1, 2))
    replicas = new_replicas(log.url).start()
    follower, absent = replicas.followers()
    stored = create(follower, status="pending", detail={"phone": secret})
    other = create(follower, detail={"phone": kept})
    follower.post("/v1/orders/batch", {"orders": [order()] * 500}).expect()
    follower.patch(path_of(stored), {"status": "paid"}).expect()
    assert log.holds(secret)
    for member in replicas:
        eventually(lambda m=member: files_holding(secret[4:-4], m.data / "rocksdb"))
    assert absent.stop() == 0

    erased = follower.post(f"{path_of(stored)}/erase").expect()
    eventually(lambda: not log.holds(secret))
    assert log.holds(kept)
    absent.start()
    eventually(lambda: not files_holding(secret[4:-4], replicas.folder))

    # With no server to copy from, a new one has only the rewritten entries.
    replicas.stop()
    newcomer = replicas.add().start()
    assert replicas.leader() is newcomer
    assert [newcomer.get(path_of(one)).expect() for one in (stored, other)] == [erased, other]
    assert not files_holding(secret[4:-4], newcomer.data)
    assert_copies_are_whole(replicas)
