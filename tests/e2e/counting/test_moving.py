"""What the commands that copy a store say about its counters and boards."""

import pytest
from redis_servers import Single

ORDER = {"buyer": "ann", "seller": "shop", "symbol": "GBP", "amount": "1"}
WRITES = {
    "/v1/counters": {"increments": [{"name": "c"}]},
    "/v1/boards/b/members": {"members": [{"member": "m"}]},
}


def said(done):
    assert done.returncode == 0, done.stderr
    return done.stderr


@pytest.mark.parametrize("path", WRITES)
def test_export_and_import_say_what_stays_in_the_folder(start_server, run, tmp_path, path):
    server = start_server()
    server.post("/v1/orders", ORDER).expect(201)
    assert "counters" not in said(run("export", "--server", server.url))
    server.stop()
    assert "counters" not in said(run("export", "--data", server.data))

    server.start().post(path, WRITES[path]).expect()
    assert "counters" not in said(run("backup", "backups", "--server", server.url))
    from_server = run("export", "--server", server.url)
    server.stop()
    for done in from_server, run("export", "--data", server.data):
        assert "counters and boards are not in the export" in said(done)
        assert "orderbase backup" in done.stderr
        assert len(done.stdout.splitlines()) == 1
    (tmp_path / "shop.jsonl").write_text(from_server.stdout)
    assert "no counters or boards" in said(run("import", "shop.jsonl", "--data", "new"))


def test_export_and_backup_say_what_stays_in_redis(start_server, run, tmp_path):
    with Single(tmp_path) as redis:
        server = start_server("--redis", redis.url)
        assert "counters" not in said(run("export", "--server", server.url))
        server.post("/v1/counters", WRITES["/v1/counters"]).expect()
        assert "the same --redis" in said(run("export", "--server", server.url))
        assert "not in the backup" in said(run("backup", "backups", "--server", server.url))


def test_a_server_on_redis_tells_of_counters_in_its_folder(start_server, tmp_path):
    server = start_server()
    server.post("/v1/counters", WRITES["/v1/counters"]).expect()
    server.stop()
    with Single(tmp_path) as redis:
        assert "not served" not in start_server("--redis", redis.url).log.read_text()
        moved = start_server("--redis", redis.url, data=server.data)
        assert "not served" in moved.log.read_text()
        moved.stop()
    assert server.start().get("/v1/counters/c").expect() == {"total": 1}


def test_a_total_dated_1970_counts_in_no_series(start_server, tmp_path):
    with Single(tmp_path) as redis:
        server = start_server("--redis", redis.url)
        carried = {"name": "c", "member": "m", "by": 7, "at": "1970-01-01T00:00:00Z"}
        server.post("/v1/counters", {"increments": [carried]}).expect()
        assert server.get("/v1/counters/c", member="m").expect() == {"total": 7}
        assert server.get("/v1/counters/c/top").expect()["data"][0]["value"] == 7
        days = server.get("/v1/counters/c/series", step="1d").expect()["data"]
        assert {day["value"] for day in days} == {0}
