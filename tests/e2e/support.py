"""The real binary, as the end-to-end tests run it and talk to it."""

import http.client
import json
import os
import re
import select
import signal
import socket
import ssl
import subprocess
import threading
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, urlencode

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("ORDERBASE_BINARY", ROOT / "build/release/orderbase")).resolve()
PATIENCE = 60  # seconds after which anything counts as hung


def environment(extra=None):
    """This process's environment without its Orderbase settings, and with `extra`."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("ORDERBASE_")}
    return kept | (extra or {})


def freeze(process):
    """Returns once it has stopped: on a busy machine its threads go on for a while."""
    process.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, process.pid, os.WSTOPPED)


def run_binary(*args, env=None, **options):
    """Runs a command to its end. `options` go to subprocess.run."""
    defaults = {"capture_output": True, "encoding": "utf-8", "timeout": PATIENCE}
    if "input" not in options:
        defaults["stdin"] = subprocess.DEVNULL
    command = [BINARY, *map(str, args)]
    return subprocess.run(command, env=environment(env), check=False, **(defaults | options))


def segment(name):
    """A name as one segment of a path."""
    return quote(name, safe="")


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body.decode("utf-8"))

    def expect(self, status=200):
        """The JSON of a reply that must have this status."""
        assert self.status == status, self.body[:500]
        return self.json

    def refused(self, status, code, param=...):
        """The error of a reply that must be this refusal."""
        error = self.expect(status)["error"]
        assert error["code"] == code, error
        assert error["message"]
        assert "param" in error
        assert param is ... or error["param"] == param, error
        return error


def receive(connection):
    """The next reply on a plain socket."""
    with http.client.HTTPResponse(connection) as reply:
        reply.begin()
        return Reply(reply.status, reply.headers, reply.read())


class Server:
    """A server in a child process. Each thread that calls it has its own connection."""

    def __init__(self, args, log, data=None, env=None, command="serve"):
        self.command = command
        self.args = [str(arg) for arg in args]
        self.log = log  # the file that takes its standard error
        self.data = data
        self.env = env
        self.token = (env or {}).get("ORDERBASE_TOKEN")  # sent unless a request has its own
        self.awaits_relay = False  # so that a sharded store's every read sees every write
        self.trusted = None  # the file of its certificate, if it speaks TLS
        self.launcher = []  # a command that ends by becoming the server
        self.process = None
        self.url = self.host = self.port = None
        self._connections = {}

    def start(self):
        return self.launch().await_listening()

    def launch(self):
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                [*self.launcher, BINARY, self.command, *self.args],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=log,
                cwd=self.log.parent,
                env=environment(self.env),
            )
        return self

    def await_listening(self):
        readable, _, _ = select.select([self.process.stdout], [], [], PATIENCE)
        line = self.process.stdout.readline().decode() if readable else ""
        ready = re.fullmatch(r"Listening on (https?://\[?(.+?)\]?:(\d+))\n", line)
        if not ready:
            self.kill()
            raise AssertionError(f"the server printed {line!r} and logged: {self.log.read_text()}")
        self.url, self.host, self.port = ready[1], ready[2], int(ready[3])
        return self

    @property
    def running(self):
        return self.process is not None and self.process.poll() is None

    def stop(self, how=signal.SIGTERM):
        """Signals the server and returns its exit status."""
        self.process.send_signal(how)
        try:
            return self.process.wait(PATIENCE)
        finally:
            self.process.kill()
            self.process.stdout.close()
            while self._connections:
                self._connections.popitem()[1].close()

    def kill(self):
        return self.stop(signal.SIGKILL)

    def restart(self):
        """Starts it again on the same data, after a clean stop if it runs. The port may change."""
        if self.running:
            assert self.stop() == 0, self.log.read_text()
        return self.start()

    def connect(self):
        """A plain socket."""
        return socket.create_connection((self.host, self.port), PATIENCE)

    def new_connection(self):
        if not self.trusted:
            return http.client.HTTPConnection(self.host, self.port, timeout=PATIENCE)
        context = ssl.create_default_context(cafile=self.trusted)
        return http.client.HTTPSConnection(self.host, self.port, timeout=PATIENCE, context=context)

    def peak_memory_mib(self):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(r"VmHWM:\s+(\d+) kB", status)[1]) / 1024

    def request(self, method, path, body=None, headers=None, **query):
        """Sends text and bytes as they are, and any other body as JSON. A list in `query` repeats
        its parameter, and a trailing underscore is dropped, so that `from_` is `from`."""
        if self.awaits_relay and method == "GET":
            self._exchange("POST", "/internal/settle").expect()
        reply = self._exchange(method, path, body, headers, **query)
        if self.awaits_relay and method != "GET":
            self._exchange("POST", "/internal/settle").expect()
        return reply

    def _exchange(self, method, path, body=None, headers=None, **query):
        if query:
            path += "?" + urlencode({k.rstrip("_"): v for k, v in query.items()}, doseq=True)
        if not isinstance(body, str | bytes | None):
            body = json.dumps(body)
        if self.token:
            headers = {"Authorization": f"Bearer {self.token}"} | (headers or {})
        connection = self._connection()
        try:
            payload = body.encode() if isinstance(body, str) else body
            connection.request(method, path, payload, headers or {})
            reply = connection.getresponse()
            return Reply(reply.status, reply.headers, reply.read())
        except BaseException:
            connection.close()
            raise

    def get(self, path, **query):
        return self.request("GET", path, **query)

    def post(self, path, body=None, **query):
        return self.request("POST", path, body, **query)

    def patch(self, path, body=None, **query):
        return self.request("PATCH", path, body, **query)

    def walk(self, path, **query):
        """Everything on all the pages of a list."""
        found = []
        while True:
            page = self.get(path, **query).expect()
            found += page["data"]
            if page["next_cursor"] is None:
                return found
            query["cursor"] = page["next_cursor"]

    def _connection(self):
        key = (threading.get_ident(), self.port)
        connection = self._connections.get(key)
        if connection is None:
            connection = self._connections[key] = self.new_connection()
        elif connection.sock and _has_hung_up(connection.sock):
            connection.close()
        return connection


def _has_hung_up(idle_socket):
    poll = select.poll()
    poll.register(idle_socket, select.POLLIN)
    return bool(poll.poll(0))
