"""Backups of replicas, the trimming of their log, and `restore --log`."""

import json
import random
import time
from datetime import UTC, datetime

import pytest
from imports import contents, eventually, result
from mysql_servers import new_name
from shop import Shop
from stored_files import files_holding

# Random, so that no compression can hide it from a search of the files.
SECRET = random.Random(11).randbytes(24).hex()
PERSONAL = {"phone": SECRET, "country": "NZ"}


@pytest.fixture
def back_up(run):
    def make(server, *flags):
        return result(run("backup", "backups", "--server", server.url, "--json", *flags))

    return make


@pytest.fixture
def restore(run):
    return lambda folder, *flags: run("restore", "backups", "--data", folder, *flags)


@pytest.fixture
def alone(mysql_log, new_replicas):
    """The only server of a log."""
    return new_replicas(mysql_log, count=1).start().leader()


def moment():
    """A time that is in another millisecond than all earlier and later commits."""
    time.sleep(0.002)
    now = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    time.sleep(0.002)
    return now


def import_orders(run, server, file, refs):
    rows = [f"{ref},importer,shop,GBP,5,paid" for ref in refs]
    file.write_text("\n".join(["ref,buyer,seller,symbol,amount,status", *rows, ""]))
    assert result(run("import", file, "--server", server.url, "--json"))["created"] == len(rows)


def everything(server):
    jobs = [(job["id"], job["state"]) for job in server.walk("/v1/imports")]
    others = [
        server.get(f"/v1/{path}").expect() for path in ("rules", "counters/views", "boards/b")
    ]
    return contents(server), jobs, others


def write_every_kind(run, server, tmp_path, name):
    Shop(server).load([{"status": "paid", "ref": f"{name}-{n}"} for n in range(300)])
    import_orders(run, server, tmp_path / f"{name}.csv", [name])
    server.request("PUT", f"/v1/rules/{name}", {"party": name, "min_balance": "0"}).expect()
    server.post("/v1/counters", {"increments": [{"name": "views", "by": 7}]}).expect()
    server.post("/v1/boards/b/members", {"members": [{"member": name, "set": {"n": 1}}]}).expect()


def assert_refused(done, status, words):
    assert (done.returncode, words in done.stderr) == (status, True), done.stderr


def test_with_every_disk_gone_a_backup_and_the_log_give_back_every_write(
    any_log, new_replicas, back_up, restore, run, tmp_path
):
    replicas = new_replicas(any_log).start()
    leader = replicas.leader()
    write_every_kind(run, leader, tmp_path, "early")
    assert back_up(replicas.followers()[0])["trimmed_behind"] == 1
    write_every_kind(run, leader, tmp_path, "late")
    before = everything(leader)
    cursor = leader.get("/v1/changes", cursor="now").expect()["next_cursor"]
    for member in replicas:
        member.wipe()

    report = result(restore(replicas[0].data, "--log", any_log, "--json"))
    assert report["log"]["replayed_commits"] >= 5
    assert report["log"]["position"] > report["position"]
    replicas.start().catch_up()
    assert [everything(member) for member in replicas] == [before] * 3
    added = Shop(replicas[1]).create()
    for member in replicas:
        assert member.get("/v1/changes", cursor=cursor).expect()["data"] == [added]
    assert result(run("verify", "--server", replicas[0].url, "--json"))["differences"] == 0


def test_a_backup_through_a_follower_has_what_was_acknowledged_before(
    mysql_log, new_replicas, back_up, restore, start_server, tmp_path
):
    replicas = new_replicas(mysql_log, count=2).start()
    (follower,), shop = replicas.followers(), Shop(replicas.leader())
    for _ in range(5):
        last = shop.create()
        image = follower.post("/internal/backups").expect()
        follower.request("DELETE", f"/internal/backups/{image['id']}").expect()
        assert int(image["log"]["position"]) >= shop.server.metric("orderbase_replica_position")
    back_up(follower)
    lost = shop.create()

    assert "`restore --log` would add" in restore("restored").stderr
    own = Shop(start_server(data=tmp_path / "restored"))
    assert own.get(last) == last
    own.server.get(f"/v1/orders/{lost['id']}").refused(404, "not_found")
    assert int(own.create()["id"]) > int(lost["id"])


def test_a_bad_import_is_undone_also_after_a_later_backup(
    alone, log_database, new_replicas, back_up, restore, run, tmp_path
):
    back_up(alone)
    write_every_kind(run, alone, tmp_path, "good")
    before = everything(alone)
    cursor = alone.get("/v1/changes", cursor="now").expect()["next_cursor"]
    until = moment()
    import_orders(run, alone, tmp_path / "bad.csv", range(2000))
    assert back_up(alone)["trimmed_behind"] == 1
    last = Shop(alone).create()
    assert alone.stop() == 0

    fresh = new_replicas(log_database.url(new_name()), count=2)
    report = result(restore(fresh[0].data, "--log", alone.log_url, "--until", until, "--json"))
    assert (report["backup"], report["log"]["erased_orders"]) == (1, 0)
    assert report["at"] < report["log"]["at"] <= until
    assert report["log"]["left_out_commits"] >= 2
    fresh[0].start()
    for member in fresh.start():
        assert everything(member) == before
        member.get("/v1/changes", cursor=cursor).refused(410, "cursor_expired")
    assert int(Shop(fresh[1]).create()["id"]) > int(last["id"])
    assert Shop(alone.start()).get(last) == last  # the old log is untouched


def test_going_back_in_time_does_not_undo_an_erasure(
    any_log, new_replicas, back_up, restore, run, start_server, tmp_path
):
    shop = Shop(new_replicas(any_log, count=1).start().leader())
    orders = [shop.create(detail=PERSONAL)]
    shop.load([{}] * 200)
    back_up(shop.server)
    orders.append(shop.create(detail=PERSONAL))
    until = moment()
    shop.patch(orders[1], status="paid").expect()
    for order in orders:
        shop.server.post(f"/v1/orders/{order['id']}/erase", {"keep": ["country"]}).expect()
    eventually(lambda: shop.server.has_logged("erased details have left the store's files"))

    done = restore("restored", "--log", any_log, "--until", until)
    assert "Left out 3 later commits, and applied the erasures among them to 2 " in done.stdout
    assert SECRET not in run("export", "--data", "restored").stdout
    past = Shop(start_server(data=tmp_path / "restored"))
    for order in map(past.get, orders):
        assert (order["status"], order["detail"]) == ("pending", {"country": "NZ"})
    assert SECRET not in json.dumps(past.server.get("/v1/changes", limit=1000).expect())
    assert files_holding(SECRET[8:-8], tmp_path / "backups")
    eventually(lambda: not files_holding(SECRET[8:-8], tmp_path / "restored"))


def test_the_log_is_trimmed_behind_the_backup_before_the_latest(
    alone, log_database, back_up, restore, run
):
    def first_row():
        schema = alone.log_url.rpartition("/")[2]
        return int(log_database.sql(f"SELECT MIN(position) FROM {schema}.log_entries")[0][0])

    def write_and_back_up(*flags):
        for _ in range(3):
            Shop(alone).create()
        return back_up(alone, *flags)

    backups = [write_and_back_up() for _ in range(3)]
    assert [backup["trimmed_behind"] for backup in backups] == [1, 1, 2]
    eventually(lambda: first_row() == backups[1]["position"])
    log = ("--log", alone.log_url)
    assert_refused(restore("one", *log, "--until", backups[0]["at"]), 1, "trimmed past it")
    assert "and 3 commits from the log" in restore("two", *log, "--backup", 2).stdout
    latest = write_and_back_up("--keep", 1)
    assert latest["trimmed_behind"] == 4
    eventually(lambda: first_row() == latest["position"])
    assert "trimmed behind backup 4" in run("backup", "backups", "--server", alone.url).stdout


def test_a_backup_that_cannot_trim_the_log_is_still_made(alone, log_database, run):
    schema = alone.log_url.rpartition("/")[2]
    Shop(alone).create()
    log_database.sql(
        f"CREATE TRIGGER {schema}.kept BEFORE UPDATE ON {schema}.log_identity "
        "FOR EACH ROW SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'no trimming'"
    )
    done = run("backup", "backups", "--server", alone.url, "--json")
    assert "trimmed_behind" not in result(done)
    assert "the log was not trimmed" in done.stderr

    assert alone.stop() == 0
    done = run("backup", "backups", "--data", alone.data, "--json")
    assert (result(done)["backup"], "trimmed_behind" in result(done)) == (2, False)
    assert "only a running server" in done.stderr


def test_a_request_to_trim_must_name_an_entry_of_the_log(alone):
    Shop(alone).create()
    place = alone.post("/internal/backups").expect()["log"]
    path = "/internal/backups/trim"
    alone.post(path, place | {"tag": "-1"}).refused(400, "invalid_parameter", "tag")
    alone.post(path, {"log": "1", "tag": "1"}).refused(400, "invalid_parameter", "position")
    alone.post(path, place | {"tag": "1"}).expect()
    alone.post(path, place | {"position": "99999"}).expect()
    eventually(lambda: alone.metric("orderbase_log_entries") == int(place["position"]))
    alone.post(path, place).expect()
    eventually(lambda: alone.metric("orderbase_log_entries") == 1)


def test_a_restore_that_the_log_cannot_serve_is_refused(
    mysql_log, log_database, new_replicas, back_up, restore, tmp_path
):
    (server,) = new_replicas(mysql_log, count=1)
    server.log_url = None
    early = moment()
    Shop(server.start()).create()
    assert "trimmed_behind" not in back_up(server)
    before_the_log = moment()
    server.log_url = mysql_log
    Shop(server.restart()).create()
    assert back_up(server)["trimmed_behind"] == 2
    other = new_replicas(log_database.url(new_name()), count=1).start().log_url

    log = ("--log", mysql_log)
    for flags, status, words in [
        (("--until", early), 2, "--until needs --log"),
        ((*log, "--until", "yesterday"), 2, "RFC 3339"),
        ((*log, "--until", "2999-01-01T00:00:00Z"), 2, "is in the future"),
        ((*log, "--until", early), 2, "too early for every backup"),
        ((*log, "--until", before_the_log, "--backup", 2), 2, "too early for backup 2"),
        ((*log, "--until", before_the_log), 1, "while its store was on no log"),
        ((*log, "--backup", 1), 1, "while its store was on no log"),
        (("--log", other), 1, "of another store"),
        (("--log", log_database.url(new_name())), 1, "there is no log at"),
    ]:
        assert_refused(restore("restored", *flags), status, words)
        assert not (tmp_path / "restored").exists()
    assert_refused(restore(server.data, *log), 1, "is not empty")
