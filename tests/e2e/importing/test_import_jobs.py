"""Watching and controlling imports, by command and over HTTP."""

import signal

import pytest
from imports import job_when, result

ORDERS = 3000


@pytest.fixture
def sales(tmp_path):
    rows = "".join(f"{number},USD,2\n" for number in range(ORDERS))
    (tmp_path / "sales.csv").write_text("ref,symbol,amount\n" + rows)
    return "sales.csv"


@pytest.fixture
def slow(server, sales, start_import):
    """An import that is under way and far from its end, with its job's path."""
    importer = start_import(sales, "--server", server.url, "--rate", 20)
    return importer, "/v1/imports/" + job_when(server, lambda job: job["rows"] > 0)["id"]


def stored(server):
    return server.get("/v1/orders", seller="shop", total="true").expect()["total"]


def test_a_job_is_paused_retuned_and_resumed_while_it_runs(server, slow):
    importer, path = slow
    job = server.get(path).expect()
    assert (job["state"], job["files"], job["total_rows"]) == ("running", ["sales.csv"], ORDERS)
    assert importer.holds_a_task_of(job)

    assert server.post(path + "/pause").expect()["state"] == "paused"
    pace = {"batch": 7, "writers": 1, "rate": 0}
    changed = server.patch(path, pace).expect()
    assert changed == changed | pace
    # Without the pause it would be done long before it renews its lease.
    later = job_when(server, lambda job: job["updated_at"] > changed["updated_at"])
    later = job_when(server, lambda job: job["updated_at"] > later["updated_at"])
    assert later["state"] == "paused"
    assert stored(server) < ORDERS

    server.post(path + "/resume").expect()
    assert result(importer.wait())["created"] == ORDERS
    job = server.get(path).expect()
    assert (job["state"], job["workers"], job["totals"]) == ("done", [], {"USD": "6000"})
    server.post(path + "/pause").refused(409, "invalid_transition")


def test_a_cancelled_job_keeps_its_orders_and_the_command_starts_another(run, server, sales, slow):
    importer, path = slow
    server.post(path + "/cancel").expect()
    created = result(importer.wait(), 1)["created"]
    assert 0 < created == stored(server) < ORDERS
    server.post(path + "/resume").refused(409, "invalid_transition")

    summary = result(run("import", sales, "--server", server.url, "--json"))
    assert (summary["exists"], summary["created"]) == (created, ORDERS - created)
    assert [job["state"] for job in server.walk("/v1/imports", limit=1)] == ["done", "cancelled"]


def test_ctrl_c_saves_all_progress_and_the_command_goes_on(run, server, sales, slow):
    importer, path = slow
    importer.signal(signal.SIGINT)
    assert importer.wait().returncode == 1
    job = server.get(path).expect()
    assert (job["state"], job["error"], job["rows"]) == ("stopped", "interrupted", stored(server))

    done = run("import", sales, "--server", server.url, "--json", "--rate", 0)
    assert f"goes on after {job['rows']} rows" in done.stderr
    assert result(done)["created"] == ORDERS


def test_the_imports_command_does_what_the_routes_do(run, server, slow):
    importer, path = slow
    job = path.rpartition("/")[2]

    def imports(*words):
        return run("imports", *words, "--server", server.url)

    assert job in imports().stdout
    assert [one["id"] for one in result(imports("list", "--json"))["data"]] == [job]
    assert result(imports("pause", job, "--json"))["state"] == "paused"
    assert result(imports("set", job, "--batch", 3, "--json"))["batch"] == 3
    assert "batch 3, writers 16, rate 20" in imports("show", job).stdout
    assert result(imports("resume", job, "--json"))["state"] == "running"
    assert result(imports("cancel", job, "--json"))["state"] == "cancelled"
    assert "cancelled" in importer.wait().stderr

    assert imports("show", "none").returncode == 1
    for wrong in (["stop", job], ["pause"], ["set", job], ["set", job, "--writers", 0]):
        assert imports(*wrong).returncode == 2, wrong


def test_bad_requests_are_refused_by_name(server, slow):
    _, path = slow
    for field, value in [("batch", 0), ("batch", 10_001), ("rate", -1), ("rate", 1.5), ("x", 1)]:
        server.patch(path, {"writers": 2, field: value}).refused(400, "invalid_parameter", field)
    assert server.get(path).expect()["writers"] == 16
    server.get(path[:-1]).refused(404, "not_found")
    server.get("/v1/imports", cursor="zz").refused(400, "invalid_parameter", "cursor")
