"""`orderbase backup` and `orderbase restore`."""

import json
import re

import pytest
from damage import flip_a_byte, largest
from imports import contents, eventually, result
from office import search
from shop import Shop, ids


@pytest.fixture
def shop(start_server):
    shop = Shop(start_server())
    shop.load([{"status": "paid", "ref": str(ref)} for ref in range(3000)])
    return shop


@pytest.fixture
def back_up(run, shop):
    return lambda *flags: run("backup", "repository", "--server", shop.server.url, "--json", *flags)


def faults(run, flag, status):
    listed = result(run("backup", "repository", flag, "--json"), status)["data"]
    return {backup["backup"]: backup["faults"] for backup in listed}


def test_it_has_orders_counters_and_import_jobs(shop, back_up, run, start_server, tmp_path):
    server = shop.server
    (tmp_path / "orders.csv").write_text("ref,buyer,seller,symbol,amount\nA,ann,shop,GBP,5\n")
    result(run("import", "orders.csv", "--server", server.url, "--json"))
    server.post("/v1/counters", {"increments": [{"name": "views", "by": 7}]}).expect()
    server.post("/v1/boards/best/members", {"members": [{"member": "a", "set": {"n": 1}}]}).expect()

    def everything(of):
        jobs = [(job["id"], job["state"]) for job in of.walk("/v1/imports")]
        return contents(of), jobs, of.get("/v1/counters/views").json, of.get("/v1/boards/best").json

    before = everything(server)
    assert result(back_up())["backup"] == 1
    lost = shop.create()
    assert result(run("restore", "repository", "--data", "restored", "--json"))["backup"] == 1
    restored = start_server(data=tmp_path / "restored")
    assert everything(restored) == before
    assert restored.post("/v1/orders", shop.order(ref="7", status="paid")).status == 200
    assert int(restored.post("/v1/orders", shop.order()).expect(201)["id"]) > int(lost["id"])
    assert result(run("verify", "--server", restored.url, "--json"))["differences"] == 0


def test_a_later_one_copies_only_what_is_new_and_keep_removes_the_rest(
    shop, back_up, run, tmp_path
):
    assert run("generate", "--count", 50_000, "--server", shop.server.url).returncode == 0
    first = result(back_up())
    assert first["copied_bytes"] == first["bytes"]
    shop.create()
    second = result(back_up())
    assert second["copied_bytes"] < second["bytes"] / 4
    assert (
        result(run("restore", "repository", "--backup", 1, "--data", "one", "--json"))["backup"]
        == 1
    )
    assert run("export", "--data", "one").stdout.count("\n") == 53_000

    third = result(back_up("--keep", 1))
    assert third["removed_backups"] == 2
    assert faults(run, "--check", 0) == {3: []}
    assert (
        sum(file.stat().st_size for file in (tmp_path / "repository/files").iterdir())
        == third["bytes"]
    )
    assert "no backup 1" in run("restore", "repository", "--backup", 1, "--data", "gone").stderr


def test_a_stopped_store_is_backed_up_from_its_folder(shop, run):
    shop.server.stop()
    assert "Backup 1" in run("backup", "repository", "--data", shop.server.data).stdout
    assert "Restored backup 1" in run("restore", "repository", "--data", "deep/copy/").stdout
    assert run("export", "--data", "deep/copy").stdout.count("\n") == 3000


def test_feed_readers_and_the_back_office_start_again(shop, back_up, run, start_server, tmp_path):
    server = shop.server
    cursor = server.get("/v1/changes", limit=1).expect()["next_cursor"]
    result(back_up())
    lost = shop.create(ref="lost")
    office = start_server("--server", server.url, command="backoffice")
    assert ids(search(office, ref="lost")["data"]) == [lost["id"]]

    server.stop()
    run("restore", "repository", "--data", "restored")
    restored = start_server(data=tmp_path / "restored", listen=f"127.0.0.1:{server.port}")
    restored.get("/v1/changes", cursor=cursor).refused(410, "cursor_expired")
    for copy in office, restored:
        eventually(lambda copy=copy: copy.get("/v1/search", total="true").json.get("total") == 3000)
        assert search(copy, ref="lost")["data"] == []


def test_folders_that_hold_something_else_are_left_alone(shop, back_up, run, tmp_path):
    result(back_up())
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/notes").write_text("keep")
    for arguments, message in [
        (("restore", "repository", "--data", "mine"), "mine is not empty"),
        (("restore", "mine", "--data", "new"), "no backups in mine"),
        (("backup", "mine", "--server", shop.server.url), "a folder of their own"),
    ]:
        done = run(*arguments)
        assert done.returncode == 1
        assert message in done.stderr
    assert [file.name for file in (tmp_path / "mine").iterdir()] == ["notes"]
    assert run("restore", "repository").returncode == 2


def test_a_damaged_backup_is_found_refused_and_mended_by_the_next(back_up, run, tmp_path):
    result(back_up())
    damaged = largest(tmp_path / "repository/files", "*")
    flip_a_byte(damaged)
    assert faults(run, "--list", 0) == {1: []}
    assert damaged.name in faults(run, "--check", 3)[1][0]
    refused = run("restore", "repository", "--data", "restored")
    assert refused.returncode == 1
    assert damaged.name in refused.stderr
    assert list((tmp_path / "restored").iterdir()) == []

    assert "copied again" in back_up().stderr
    assert faults(run, "--check", 0) == {1: [], 2: []}
    damaged.unlink()
    assert "is missing" in faults(run, "--list", 3)[2][0]


def test_a_damaged_store_makes_no_backup(shop, back_up, run):
    shop.server.restart()
    damaged = largest(shop.server.data / "rocksdb", "*.sst")
    flip_a_byte(damaged)
    done = back_up()
    assert done.returncode == 1
    assert damaged.name in done.stderr
    assert faults(run, "--list", 0) == {}


def test_a_changed_or_newer_manifest_is_refused(back_up, run, tmp_path):
    result(back_up())
    file = tmp_path / "repository/backup-1.json"
    manifest = json.loads(file.read_text())
    file.write_text(json.dumps(manifest | {"format": 3}))
    for done in back_up(), run("restore", "repository", "--data", "new"):
        assert "format 3, which is newer" in done.stderr
    manifest["backup"]["files"].pop()
    file.write_text(json.dumps(manifest))
    assert "backup-1.json is damaged" in run("restore", "repository", "--data", "new").stderr


def test_a_restore_that_was_cut_short_is_not_taken_for_an_empty_store(run, tmp_path):
    (tmp_path / "half/restoring/rocksdb").mkdir(parents=True)
    assert "has not finished" in run("serve", "--data", "half", "--listen", "127.0.0.1:0").stderr


def test_a_sharded_store_points_to_its_databases_tools(start_server, run):
    done = run("backup", "repository", "--server", start_server(store="mysql").url)
    assert done.returncode == 1
    assert "own tools" in done.stderr


def test_another_stores_backups_are_not_pruned(back_up, run, start_server):
    result(back_up())
    done = run("backup", "repository", "--keep", 1, "--server", start_server().url)
    assert "another store" in done.stderr
    assert faults(run, "--check", 0) == {1: []}


def test_only_the_named_folders_are_private(shop, run, tmp_path):
    (tmp_path / "usual").mkdir()
    assert run("backup", "a/b/repository", "--server", shop.server.url).returncode == 0
    assert run("restore", "a/b/repository", "--data", "c/d/copy/").returncode == 0
    for parent in "a", "a/b", "c", "c/d":
        assert (tmp_path / parent).stat().st_mode == (tmp_path / "usual").stat().st_mode
    for named in "a/b/repository", "c/d/copy":
        assert (tmp_path / named).stat().st_mode & 0o777 == 0o700


def test_a_path_that_cannot_be_used_is_named_with_the_reason(shop, back_up, run, tmp_path):
    result(back_up())
    (tmp_path / "notes").write_text("keep")
    (tmp_path / "loop").symlink_to("loop")
    for arguments, path, reason in [
        (("restore", "repository", "--data", "notes"), "notes", "Not a directory"),
        (("restore", "repository", "--data", "notes/copy"), "notes/copy", "Not a directory"),
        (("restore", "loop", "--data", "copy"), "loop", "Too many levels of symbolic links"),
        (("backup", "notes", "--server", shop.server.url), "notes", "Not a directory"),
        (("backup", "loop", "--list"), "loop", "Too many levels of symbolic links"),
        (("verify", "--data", "loop"), "loop", "Too many levels of symbolic links"),
    ]:
        done = run(*arguments)
        assert done.returncode == 1
        assert re.search(f"cannot use [^ ]*{path}[^ ]*: {reason}$", done.stderr), done.stderr
