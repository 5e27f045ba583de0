"""A server that is killed again and again, and a client that waits for its next life."""

import contextlib
import http.client
import json
import subprocess
import threading
import time
from urllib.parse import urlencode

from model import Difference, require_equal
from support import PATIENCE, Server, run_binary

NOTHING_WRITTEN = ("overloaded", "unavailable", "disk_full")


class Victim:
    def __init__(self, folder, memory_mib):
        self.data = folder / "data"
        flags = ["--data", self.data, "--listen", "127.0.0.1:0", "--memory", f"{memory_mib}MiB"]
        self.server = Server(flags, folder / "server.log")
        self.is_up = threading.Event()
        self.kills = 0

    def start(self):
        self.server.start()
        self.is_up.set()

    def kill(self):
        self.is_up.clear()
        self.kills += 1
        require_equal("the exit status of a killed server", self.server.kill(), -9)

    def kill_while_starting(self, seconds):
        with contextlib.suppress(subprocess.TimeoutExpired):
            ended = run_binary("serve", *self.server.args, timeout=seconds)
            raise Difference(f"the server did not start: {ended.stderr}")
        self.kills += 1

    def peak_memory_mib(self):
        """Of this life."""
        if not self.server.running:
            raise Difference("the server ended by itself")
        return self.server.peak_memory_mib()


class OutcomeUnknown(Exception):
    pass


class Client:
    """One connection, for one thread."""

    def __init__(self, victim):
        self.victim = victim
        self.connection = None

    def send(self, method, path, body=None):
        """The status and the JSON of the reply. What was certainly not done is sent again."""
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            status, reply = self._exchange(method, path, body)
            if status != 503:
                return status, reply
            if reply["error"]["code"] not in NOTHING_WRITTEN:
                raise OutcomeUnknown
            time.sleep(0.05)
        raise Difference(f"{method} {path} is still refused: {reply}")

    def get(self, path, **query):
        while True:
            with contextlib.suppress(OutcomeUnknown):
                status, reply = self.send("GET", f"{path}?{urlencode(query)}")
                if status != 200:
                    raise Difference(f"GET {path} {query} got {reply}")
                return reply

    def walk(self, path, **query):
        while True:
            page = self.get(path, limit=1000, **query)
            yield from page["data"]
            if page["next_cursor"] is None:
                return
            query["cursor"] = page["next_cursor"]

    def _exchange(self, method, path, body):
        if not self.victim.is_up.wait(PATIENCE):
            raise Difference("the server did not come back")
        if self.connection is None:
            server = self.victim.server
            self.connection = http.client.HTTPConnection(server.host, server.port, PATIENCE)
        try:
            self.connection.request(method, path, body and json.dumps(body).encode())
            reply = self.connection.getresponse()
            return reply.status, json.loads(reply.read())
        except (ConnectionError, http.client.HTTPException) as failure:
            self.connection.close()
            self.connection = None
            raise OutcomeUnknown from failure
