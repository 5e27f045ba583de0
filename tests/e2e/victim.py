"""A server that is killed again and again, and a client that waits for its next life."""

import contextlib
import http.client
import json
import subprocess
import threading
import time
from urllib.parse import urlencode

from support import PATIENCE, run_binary

NOTHING_WRITTEN = ("overloaded", "unavailable", "disk_full")


class Difference(Exception):
    """The server's answer is not what it must be."""


def require_equal(what, found, expected):
    if found != expected:
        raise Difference(f"{what}: found {found!r:.600}, expected {expected!r:.600}")


class Victim:
    def __init__(self, server):
        self.server = server
        self.is_up = threading.Event()
        self.kills = 0
        if server.running:
            self.is_up.set()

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


def round_trip(connection, method, path, body):
    connection.request(method, path, body and json.dumps(body).encode())
    reply = connection.getresponse()
    is_json = reply.headers["Content-Type"] == "application/json"
    return reply.status, json.loads(reply.read()) if is_json else reply.read()


class Client:
    """One connection, for one thread."""

    def __init__(self, victim):
        self.victim = victim
        self.connection = None
        self.unanswered = 0

    def send(self, method, path, body=None):
        """The status, and the JSON or else the bytes. What was certainly not done is sent again."""
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            status, reply = self._exchange(method, path, body)
            if status != 503:
                return status, reply
            if reply["error"]["code"] not in NOTHING_WRITTEN:
                raise OutcomeUnknown
            time.sleep(0.05)
        raise Difference(f"{method} {path} is still refused: {reply}")

    def resend(self, *request):
        """Sends it until it is answered, so it must be safe to repeat."""
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            try:
                return self.send(*request)
            except OutcomeUnknown:
                self.unanswered += 1
        raise Difference(f"{request} is never answered")

    def require(self, *request):
        """As resend(), for a request that must get 200."""
        status, reply = self.resend(*request)
        if status != 200:
            raise Difference(f"{request} got {reply}")
        return reply

    def get(self, path, **query):
        return self.require("GET", f"{path}?{urlencode(query)}")

    def walk(self, path, **query):
        while True:
            page = self.get(path, limit=1000, **query)
            yield from page["data"]
            if page["next_cursor"] is None:
                return
            query["cursor"] = page["next_cursor"]

    def close(self):
        if self.connection:
            self.connection.close()
        self.connection = None

    def _exchange(self, method, path, body):
        if not self.victim.is_up.wait(PATIENCE):
            raise Difference("the server did not come back")
        if self.connection is None:
            server = self.victim.server
            self.connection = http.client.HTTPConnection(server.host, server.port, PATIENCE)
        try:
            return round_trip(self.connection, method, path, body)
        except (ConnectionError, http.client.HTTPException) as failure:
            self.close()
            raise OutcomeUnknown from failure
