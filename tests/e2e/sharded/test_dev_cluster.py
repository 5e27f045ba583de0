"""`./dev cluster`, as a newcomer runs it."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import urllib.request
from pathlib import Path

import pytest
from imports import eventually

DEV = Path(__file__).parents[3] / "dev"
PORTS = 9


def is_taken(port):
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind(("127.0.0.1", port))
        except OSError:
            return True
    return False


def taken_from(first):
    return [port - first for port in range(first, first + PORTS) if is_taken(port)]


def get(port, path):
    with urllib.request.urlopen(f"http://127.0.0.1:{port}{path}") as reply:
        return json.load(reply)


@contextlib.contextmanager
def dev_cluster(kind):
    """Yields its first port and what it printed, and checks that it leaves nothing behind."""
    first = next(port for port in range(17400, 20000, PORTS) if not taken_from(port))
    env = os.environ | {"ORDERBASE_PORT": str(first)}
    command = [DEV, "cluster", kind]
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as dev:
        try:
            lines = [next(dev.stdout)]
            while not lines[-1].startswith("Logs are in"):
                lines.append(next(dev.stdout))
            yield first, lines
        finally:
            dev.send_signal(signal.SIGTERM)
    assert dev.returncode == 0
    assert taken_from(first) == []
    assert not Path(lines[-1].split()[3].rstrip(".")).exists()


@pytest.mark.parametrize(
    ("kind", "ports"),
    [
        ("--mysql", [6, 7]),
        pytest.param("--mongodb", [5], marks=[pytest.mark.mongodb, pytest.mark.long]),
    ],
)
def test_it_starts_serves_and_stops(kind, ports):
    with dev_cluster(kind) as (first, _):
        assert taken_from(first) == [0, 1, 2, *ports, 8]
        eventually(lambda: get(first + 1, "/v1/orders?seller=seller-0")["data"])
        eventually(lambda: get(first + 2, "/v1/search?total=true")["total"] == 20000)


def test_its_replicas_outlive_the_kill_that_it_suggests():
    with dev_cluster("--replicas") as (first, lines):
        assert taken_from(first) == [0, 1, 2, 6]
        (kill,) = [line for line in lines if line.startswith("  kill ")]
        subprocess.run(["bash", "-c", kill], check=True)
        survivors = [f"http://127.0.0.1:{port}" for port in (first + 1, first + 2)]
        eventually(lambda: get(first + 1, "/v1/cluster")["leader"] in survivors)
        assert get(first + 2, "/v1/orders?seller=seller-0")["data"]
        eventually(lambda: get(first + 2, "/v1/search?total=true")["total"] == 20000)
        assert taken_from(first) == [1, 2, 6]
