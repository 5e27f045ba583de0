"""Imports that run in the background, and what they leave in a store."""

import json
import subprocess
import time

from support import BINARY, PATIENCE, environment


def result(done, status=0):
    """The JSON that a finished command printed."""
    assert done.returncode == status, done.stderr
    return json.loads(done.stdout)


def eventually(probe):
    """The first true value of probe()."""
    deadline = time.monotonic() + PATIENCE
    while not (value := probe()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)
    return value


def job_when(server, condition=lambda job: True):
    """The newest job, once it meets the condition."""

    def probe():
        return next(filter(condition, server.get("/v1/imports").expect()["data"][:1]), None)

    return eventually(probe)


def contents(server):
    """Every order without its id, and every account's balances."""
    by_id, query = {}, {}
    while (page := server.get("/v1/changes", limit=1000, **query).expect())["data"]:
        by_id |= {order["id"]: order for order in page["data"]}
        query = {"cursor": page["next_cursor"]}
    orders = by_id.values()
    parties = {order[side] for order in orders for side in ("buyer", "seller")}
    return (
        sorted(json.dumps(order | {"id": None}) for order in orders),
        {party: server.get(f"/v1/accounts/{party}/balances").expect() for party in parties},
    )


class Importer:
    """`orderbase import --json` in a child process."""

    def __init__(self, args, folder):
        self.process = subprocess.Popen(
            [BINARY, "import", "--json", *map(str, args)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            cwd=folder,
            env=environment(),
        )

    def holds_a_task_of(self, job):
        return any(name.endswith(f":{self.process.pid}") for name in job["workers"])

    def signal(self, number):
        self.process.send_signal(number)

    def wait(self):
        output = self.process.communicate(timeout=PATIENCE)
        return subprocess.CompletedProcess(self.process.args, self.process.returncode, *output)

    def kill(self):
        self.process.kill()
        return self.wait()
