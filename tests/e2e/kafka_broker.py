"""A real Kafka broker on loopback, with kcat as its outside client.

As a program, it prints the address of one, which runs until the input ends.
"""

import contextlib
import itertools
import json
import random
import socket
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
            "group.min.session.timeout.ms=1000",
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

    def administer(self, *words):
        """Runs Kafka's own kafka-topics."""
        command = ["java", "-XX:TieredStopAtLevel=1", "-cp", ROOT / "build/kafka/*"]
        command += ["org.apache.kafka.tools.TopicCommand", "--bootstrap-server", self.address]
        subprocess.run([*command, *words], check=True, capture_output=True)

    def new_topic(self, max_bytes=None):
        name = f"topic{next(_numbers)}"
        if max_bytes:
            self.administer("--create", "--topic", name, f"--config=max.message.bytes={max_bytes}")
        self.await_topic(name)
        return name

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
