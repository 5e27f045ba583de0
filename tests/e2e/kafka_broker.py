"""A real Kafka broker on loopback, with kcat as its outside client.

As a program, it prints the address of one, which runs until the input ends.
"""

import contextlib
import itertools
import json
import random
import socket
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

from imports import eventually
from support import PATIENCE, ROOT

PASSWORD = "kafka-hunter2"
LOGIN = "org.apache.kafka.common.security.plain.PlainLoginModule"

_numbers = itertools.count(1)


def free_ports(count):
    """The first of so many in a row, below those that the system gives to clients."""
    while True:
        first = random.randrange(21000, 32000)
        with contextlib.ExitStack() as listeners, contextlib.suppress(OSError):
            for port in range(first, first + count):
                listeners.enter_context(socket.create_server(("127.0.0.1", port)))
            return first


def encode(*fields):
    """Kafka's encoding of texts, bytes as they are, lists of fields, and 32-bit numbers."""

    def one(field):
        if isinstance(field, str):
            return struct.pack(">h", len(field)) + field.encode()
        if isinstance(field, list):
            return encode(len(field), *field)
        if isinstance(field, tuple):
            return encode(*field)
        return field if isinstance(field, bytes) else struct.pack(">i", field)

    return b"".join(map(one, fields))


def int64(number):
    return struct.pack(">q", number)


class Broker:
    """`guarded_address` asks for the user shop and PASSWORD."""

    def __init__(self, folder):
        self.folder = folder
        self.port = free_ports(3)
        self.address, controller, self.guarded_address = (
            f"127.0.0.1:{self.port + n}" for n in range(3)
        )
        self.settings = [
            f"listeners=CLIENTS://{self.address},CONTROLLER://{controller},"
            f"GUARDED://{self.guarded_address}",
            "listener.security.protocol.map=CLIENTS:PLAINTEXT,CONTROLLER:PLAINTEXT,"
            "GUARDED:SASL_PLAINTEXT",
            "listener.name.guarded.sasl.enabled.mechanisms=PLAIN",
            f"listener.name.guarded.plain.sasl.jaas.config={LOGIN} "
            f'required user_shop="{PASSWORD}";',
        ]
        self.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        log = self.folder / "broker.log"
        command = [ROOT / "scripts/kafka/broker.sh", self.folder, str(self.port), *self.settings]
        with log.open("wb") as output:
            self.process = subprocess.Popen(command, stdout=output, stderr=output)

        def is_up():
            assert self.process.poll() is None, log.read_text()[-3000:]
            return "Kafka Server started" in log.read_text()

        eventually(is_up)

    def kill(self):
        self.process.kill()
        self.process.wait()

    @contextlib.contextmanager
    def down(self):
        self.kill()
        try:
            yield
        finally:
            self.start()

    def kcat(self, *words, text=None):
        command = ["kcat", "-b", self.address, *map(str, words)]
        options = {"capture_output": True, "encoding": "utf-8", "errors": "replace"}
        done = subprocess.run(command, input=text, timeout=PATIENCE, check=False, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def ask(self, api, version, *fields):
        """One request of Kafka's protocol. Its own tools take seconds to start."""
        request = struct.pack(">hh", api, version) + encode(1, "tests", *fields)
        with socket.create_connection(("127.0.0.1", self.port), PATIENCE) as connection:
            connection.sendall(encode(len(request), request))
            with connection.makefile("rb") as reply:
                return reply.read(int.from_bytes(reply.read(4), "big"))

    def change(self, *request):
        """A request whose reply ends with its error code."""
        assert self.ask(*request)[-2:] == bytes(2)

    def new_topic(self, max_bytes=None, partitions=4, name=None):
        name = name or f"topic{next(_numbers)}"
        settings = [("max.message.bytes", str(max_bytes))] if max_bytes else []
        self.ask(19, 2, [(name, partitions, b"\0\1", [], settings)], 30_000, b"\0")
        self.await_topic(name)
        return name

    def make_again(self, topic, partitions=4):
        self.change(20, 1, [topic], 30_000)
        self.new_topic(name=topic, partitions=partitions)

    def remove_before(self, topic, partition, offset):
        """As retention does."""
        self.change(21, 0, [(topic, [(partition, int64(offset))])], 30_000)

    def commit(self, group, topic, partition, offset):
        """As a member of the group would."""
        self.group_offset(group, topic, partition)
        self.change(8, 2, group, -1, "", int64(-1), [(topic, [(partition, int64(offset), "")])])

    def group_offset(self, group, topic, partition):
        def fetch():
            self.ask(10, 0, group)  # the first such question makes the coordinator
            reply = self.ask(9, 1, group, [(topic, [partition])])
            return reply[-2:] == bytes(2) and reply

        at = len(encode(1, [(topic, [partition])]))
        return struct.unpack_from(">q", eventually(fetch), at)[0]

    def forget_group(self, group):
        """As happens to one whose offsets expire."""
        self.change(42, 0, [group])

    def await_topic(self, name):
        """Asking for it creates it."""
        eventually(lambda: "leader 1" in self.kcat("-L", "-t", name))

    def send(self, topic, messages, *flags):
        lines = [one if isinstance(one, str) else json.dumps(one) for one in messages]
        self.kcat("-P", "-t", topic, *flags, text="\n".join(lines) + "\n")

    def read(self, topic):
        """All its messages, each with `key`, `payload`, `headers` and `partition`."""
        self.await_topic(topic)
        lines = self.kcat("-C", "-t", topic, "-J", "-e", "-q", "-X", "fetch.wait.max.ms=10")
        messages = [json.loads(line) for line in lines.splitlines()]
        for message in messages:
            words = message.get("headers", [])
            message["headers"] = dict(zip(words[::2], words[1::2], strict=True))
        return messages


def state_of(server, direction):
    topics = server.get("/internal/system").expect()["kafka"]
    return next(topic for topic in topics if topic["direction"] == direction)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, Broker(Path(scratch)) as broker:
        print(broker.address, flush=True)
        sys.stdin.read()
