"""Whatever happens to its workers or its store, an import ends as a clean run does."""

import random
import shutil
import signal
import time

import pytest
from imports import contents, job_when, result

FILES = 12
ORDERS_A_FILE = 500


def sales_file(number):
    """Item rows, a few of them bad. Some files scatter them, and some have no order numbers."""
    rng = random.Random(number)
    rows = []
    for order in range(ORDERS_A_FILE):
        ref = "" if number % 4 == 3 else f"{number}-{order}"
        head = f"{ref},2025-01-{1 + order % 28:02},buyer-{rng.randrange(40)},USD"
        for _ in range(rng.randint(1, 3)):
            price = "free" if rng.random() < 0.01 else f"{rng.randrange(9)}.99"
            rows.append(f"{head},sku-{rng.randrange(5)},{rng.randint(1, 2)},{price}\n")
    if number % 4 == 1:
        rng.shuffle(rows)
    return "Order ID,Date,Customer,Currency,SKU,Qty,Price\n" + "".join(rows)


class CleanRun:
    def __init__(self, done, server, rejects):
        self.rejects = rejects
        self.summary = result(done, 3)
        self.expected = self.outcome(done, server)
        assert len(self.expected["contents"][0]) == self.summary["created"] > 5000

    def outcome(self, done, server):
        summary = result(done, 3)
        # Orders that were stored just before a crash are found again.
        summary["created"] += summary.pop("exists")
        rejects = self.rejects.read_text()
        self.rejects.unlink()
        return {"summary": summary, "contents": contents(server), "rejects": rejects}

    def check(self, done, server):
        assert self.outcome(done, server) == self.expected


COMMAND = ["sales", "--rejects", "bad.csv"]


@pytest.fixture
def clean(run, store, start_server, tmp_path):
    (tmp_path / "sales").mkdir()
    for number in range(FILES):
        (tmp_path / f"sales/{number:02}.csv").write_text(sales_file(number))
    server = start_server(store=store)
    done = run("import", *COMMAND, "--server", server.url, "--json")
    return CleanRun(done, server, tmp_path / "bad.csv")


def test_killed_with_its_store_at_twenty_random_times(clean, start_import, start_server, tmp_path):
    rng = random.Random(20)
    resumed_after = set()
    # A slow machine gets further and later kills, until enough of them follow some progress.
    for kills in range(60):
        if kills >= 20 and len(resumed_after) > 3:
            break
        importer = start_import(*COMMAND, "--data", "d", "--rate", 600, "--batch", 20)
        time.sleep(rng.uniform(0, 0.7) + max(kills - 20, 0) / 10)
        killed = importer.kill()
        assert killed.returncode == -signal.SIGKILL, killed.stderr
        resumed_after.add(killed.stderr.partition("goes on after")[2])
    assert len(resumed_after) > 3

    done = start_import(*COMMAND, "--data", "d", "--rate", 0).wait()
    clean.check(done, start_server(data=tmp_path / "d"))


def test_of_three_workers_one_is_killed_and_one_stalls(clean, server, start_import):
    words = [*COMMAND, "--server", server.url, "--rate", 300, "--batch", 20]
    killed, stalled, steady = (start_import(*words) for _ in range(3))
    job = job_when(server, lambda job: len(job["workers"]) == 3 and job["rows"] > 0)
    killed.kill()
    stalled.signal(signal.SIGSTOP)

    job_when(server, lambda job: not (killed.holds_a_task_of(job) or stalled.holds_a_task_of(job)))
    server.patch(f"/v1/imports/{job['id']}", {"rate": 2000, "batch": 200}).expect()
    # Tasks whose holders have gone are taken before new ones.
    job_when(server, lambda later: later["tasks_done"] >= job["tasks_done"] + 5)
    stalled.signal(signal.SIGCONT)

    assert result(stalled.wait(), 3) == result(done := steady.wait(), 3)
    clean.check(done, server)
    assert len(server.walk("/v1/imports")) == 1


@pytest.fixture
def under_way(clean, start_server, start_import):
    """start(*flags) gives a server, and an import into it that has saved some progress."""

    def start(*flags):
        server = start_server()
        importer = start_import(*COMMAND, "--server", server.url, "--rate", 500, *flags)
        job = job_when(server, lambda job: job["rows"] > 0)
        return server, importer, f"/v1/imports/{job['id']}"

    return start


def test_a_server_that_is_killed_and_comes_back_is_waited_for(clean, under_way, start_server):
    server, importer, job = under_way()
    server.kill()
    server = start_server(data=server.data, listen=f"127.0.0.1:{server.port}")
    server.patch(job, {"rate": 0}).expect()
    clean.check(importer.wait(), server)


def test_a_server_that_stays_away_stops_it_and_rejects_nothing(clean, under_way, start_import):
    server, importer, _ = under_way("--retry-for", 1)
    server.kill()
    stopped = importer.wait()
    assert (stopped.returncode, stopped.stdout) == (1, "")
    assert "The same command goes on" in stopped.stderr

    server.start()
    clean.check(start_import(*COMMAND, "--server", server.url, "--rate", 0).wait(), server)


def test_a_store_that_is_wiped_under_it_gets_everything_again(
    clean, under_way, start_server, start_import
):
    server, importer, _ = under_way()
    server.kill()
    server = start_server(listen=f"127.0.0.1:{server.port}")
    stopped = importer.wait()
    assert stopped.returncode == 1
    assert "wiped or restored" in stopped.stderr
    clean.check(start_import(*COMMAND, "--server", server.url).wait(), server)


def test_a_store_that_is_restored_under_it_gets_what_it_lost(
    clean, under_way, start_server, tmp_path
):
    server, importer, job = under_way()
    listen = f"127.0.0.1:{server.port}"
    server.kill()
    shutil.copytree(server.data, tmp_path / "backup")
    server = start_server(data=server.data, listen=listen)
    backed_up = server.get(job).expect()["rows"]
    job_when(server, lambda job: job["rows"] > backed_up + 500)
    server.kill()

    server = start_server(data=tmp_path / "backup", listen=listen)
    server.patch(job, {"rate": 0}).expect()
    clean.check(importer.wait(), server)
