"""A server whose data folder is a disk of 64 MiB, which only it and /proc can see."""

import contextlib
from pathlib import Path


def on_small_disk(server):
    """From its next start on. Each start gets an empty disk."""
    server.data.mkdir(exist_ok=True)
    mount = 'mount -t tmpfs -o size=64m small "$0" && exec "$@"'
    server.launcher = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, server.data]
    return server


def ballast_of(server):
    return Path(f"/proc/{server.process.pid}/root{server.data}/ballast")


def fill_disk(server):
    with contextlib.suppress(OSError):
        ballast_of(server).write_bytes(bytes(64 << 20))
