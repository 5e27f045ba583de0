"""Servers that share a log, and the faults that can befall them. It does not need pytest.

with ReplicaSet(database.url("shop"), folder, proxies=True) as replicas:
    old = replicas.start().leader()
    old.log_link.drop()
    create(replicas.leader())
"""

import contextlib
import http.client
import re
import shutil
import signal
from pathlib import Path
from urllib.parse import urlsplit

from imports import eventually
from support import Server, freeze
from tcp_proxy import LOOPBACK, Proxy, reserve_port


def log_proxy(url):
    """A proxy for the log's database, and the log's URL through it."""
    if "," in urlsplit(url).netloc:
        raise ValueError("a driver finds the members of a MongoDB set itself: put a mongos first")
    proxy = Proxy(urlsplit(url).port)
    if url.startswith("mongodb:"):
        url += ("&" if "?" in url else "?") + "directConnection=true"
    return proxy, proxy.in_place_of(url)


class Member(Server):
    """One server, which keeps its folder, port and `url` through restarts. It has all of Server's
    start(), launch(), stop(), kill(), restart() and requests.

    With proxies, `log_link` is between it and the log, and `peer_link` is between the other servers
    and it. A test's own requests pass through neither.
    """

    def __init__(self, log_url, data, serve_args, proxies, env):
        super().__init__([], data.with_suffix(".log"), data, env)
        self._reservation = reserve_port()
        self.host, self.port = self._reservation.getsockname()
        scheme = "https" if "--tls-cert" in serve_args else "http"
        self.url = self.advertised = f"{scheme}://{LOOPBACK}:{self.port}"
        self.log_url = log_url
        self.log_link = self.peer_link = None
        self.is_paused = False
        self.serve_args = list(serve_args)
        if proxies and proxies != "peers":
            self.log_link, self.log_url = log_proxy(log_url)
        if proxies:
            self.peer_link = Proxy(self.port)
            self.advertised = self.peer_link.in_place_of(self.url)

    def __repr__(self):
        return self.data.name

    def launch(self):
        """Starts the process, and does not wait for it to listen. It takes `log_url` and
        `serve_args` as they are now; with None for the first, it serves without a log."""
        args = ["--data", self.data, "--listen", f"{self.host}:{self.port}", *self.serve_args]
        if self.log_url:
            args += ["--log", self.log_url]
        if self.log_url and self.advertised != self.url:
            args += ["--advertise", self.advertised]
        self.args = [str(arg) for arg in args]
        return super().launch()

    def stop(self, how=signal.SIGTERM):
        if self.is_paused and how != signal.SIGKILL:
            self.resume()
        self.is_paused = False
        return super().stop(how)

    def pause(self):
        self.is_paused = True
        freeze(self.process)

    def resume(self):
        self.process.send_signal(signal.SIGCONT)
        self.is_paused = False

    def wipe(self):
        """Kills it if it runs, and removes its folder."""
        if self.running:
            self.kill()
        shutil.rmtree(self.data)

    @property
    def links(self):
        return [link for link in (self.log_link, self.peer_link) if link]

    def heal(self):
        for link in self.links:
            link.heal()

    @property
    def is_sound(self):
        """Whether it runs, is not paused, and is cut off from nothing."""
        return self.running and not self.is_paused and all(link.is_whole for link in self.links)

    def probe(self, path, **query):
        """The JSON of a GET, or None if it is refused or nothing listens."""
        with contextlib.suppress(OSError, http.client.HTTPException):
            reply = self.get(path, **query)
            return reply.json if reply.status == 200 else None
        return None

    def is_current(self):
        """Whether it answers a read, and so has every write that was acknowledged before."""
        return self.probe("/v1/rules") is not None

    def metric(self, name):
        """The value of a sample, whose name includes any labels."""
        text = self.get("/metrics").body.decode()
        return float(re.search(rf"^{re.escape(name)} (\S+)$", text, re.MULTILINE)[1])

    def has_logged(self, text):
        """In any of its runs."""
        return text in self.log.read_text()

    def close(self):
        if self.process and not self.process.stdout.closed:
            self.kill()
        for link in self.links:
            link.close()
        self._reservation.close()


class ReplicaSet:
    """A sequence of Members on one log, which do not run until they are started. At the end of a
    `with` block it kills them, and fails if one had ended by itself.

    `env` is for every server, and its ORDERBASE_TOKEN is also sent with each request. With
    `proxies`, a MongoDB log must have one host: a set of one member, or a mongos. With
    proxies="peers" it may have several, and the members have no `log_link`.
    """

    def __init__(self, log_url, folder, *serve_args, count=3, proxies=False, env=None):
        self.log_url = log_url
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.members = []
        self._settings = (serve_args, proxies, env)
        for _ in range(count):
            self.add()

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        ended = [one for one in self if one.process and not one.process.stdout.closed]
        ended = [one for one in ended if not one.running]
        for member in self:
            member.close()
        assert failure or not ended, f"{ended[0]} ended by itself: {ended[0].log.read_text()}"

    def __getitem__(self, index):
        return self.members[index]

    def __len__(self):
        return len(self.members)

    def add(self):
        """Another member, which does not run yet."""
        data = self.folder / f"copy-{len(self)}"
        self.members.append(Member(self.log_url, data, *self._settings))
        return self.members[-1]

    def start(self):
        """Starts, all at once, those that do not run. Returns when there is a leader."""
        for member in [one.launch() for one in self if not one.running]:
            member.await_listening()
        self.leader()
        return self

    def stop(self):
        """Stops them cleanly, one after the other."""
        for member in self:
            if member.running:
                assert member.stop() == 0, member.log.read_text()

    def sound(self):
        return [member for member in self if member.is_sound]

    def leader(self):
        """Waits until the sound members all name one of themselves, and it answers reads."""
        return eventually(self.agreed_leader)

    def agreed_leader(self):
        """As leader(), but None in place of waiting."""
        sound = self.sound()
        named = {(member.probe("/v1/cluster") or {}).get("leader") for member in sound}
        return next((one for one in sound if named == {one.advertised} and one.is_current()), None)

    def followers(self):
        """The sound members beside leader()."""
        leader = self.leader()
        return [member for member in self.sound() if member is not leader]

    def catch_up(self):
        """Waits until each sound member has every write that was acknowledged before."""
        for member in self.sound():
            eventually(member.is_current)

    @property
    def server_flags(self):
        """For a command, naming all members."""
        return [word for member in self for word in ("--server", member.url)]

    def logs(self, last_bytes=3000):
        """The end of what each server has logged, to explain a failure."""
        started = [member for member in self if member.process]
        return "\n".join(f"--- {one}\n{one.log.read_text()[-last_bytes:]}" for one in started)
