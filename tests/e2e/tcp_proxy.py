"""A TCP proxy on loopback, which can be cut."""

import contextlib
import select
import socket
import struct
import threading
from urllib.parse import urlsplit

LOOPBACK = "127.0.0.1"


def reserve_port(port=0):
    """A socket that is bound and does not listen. While it is open, connections to its port are
    refused and the system gives the port to nobody, but a server that names the port gets it."""
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind((LOOPBACK, port))
    return holder


class Proxy:
    """Passes connections on to the port `target`. If nothing listens there, it accepts and then
    closes, so a client cannot tell that its request went nowhere."""

    def __init__(self, target, records=False):
        self.target = target
        # A connection that has sent these pieces, in this order, is closed in place of the reply.
        self.loses_reply_to = ()
        self.lost_replies = 0
        self.sent = bytearray() if records else None
        self._reservation = reserve_port()
        self.port = self._reservation.getsockname()[1]
        self._lock = threading.Lock()
        self._listener = None
        self._clients = set()
        self._flows = threading.Event()
        self.heal()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self.cut()
        self._reservation.close()

    def in_place_of(self, url):
        """The URL, with this proxy as its host."""
        parts = urlsplit(url)
        login, at, _ = parts.netloc.rpartition("@")
        return parts._replace(netloc=f"{login}{at}{LOOPBACK}:{self.port}").geturl()

    @property
    def is_whole(self):
        return self._listener is not None and self._flows.is_set()

    def cut(self):
        """Resets the connections, with what they hold, and refuses new ones."""
        with self._lock:
            if listener := self._listener:
                self._listener = None
                listener.shutdown(socket.SHUT_RDWR)
                listener.close()
            while self._clients:
                client = self._clients.pop()
                with contextlib.suppress(OSError):
                    client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                    client.shutdown(socket.SHUT_RD)  # wakes its thread, which closes it
        self._flows.set()

    def drop(self):
        """Passes nothing on, and says nothing. As with lost packets, what was sent meanwhile
        arrives late after heal(), unless cut() comes first."""
        self._flows.clear()

    def heal(self):
        with self._lock:
            if self._listener is None:
                self._listener = reserve_port(self.port)
                self._listener.listen()
                threading.Thread(target=self._accept, args=[self._listener], daemon=True).start()
        self._flows.set()

    def _accept(self, listener):
        with contextlib.suppress(OSError):
            while client := listener.accept()[0]:
                with self._lock:
                    if listener is not self._listener:
                        return client.close()
                    self._clients.add(client)
                threading.Thread(target=self._serve, args=[client], daemon=True).start()

    def _serve(self, client):
        with client, socket.socket() as server:
            with contextlib.suppress(OSError):
                self._flows.wait()
                server.connect((LOOPBACK, self.target))
                self._carry(client, server)
            with self._lock:
                self._clients.discard(client)

    def _carry(self, client, server):
        ends = {end.fileno(): end for end in (client, server)}
        poll = select.poll()
        for end in ends.values():
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            poll.register(end, select.POLLIN)
        pieces_seen, is_doomed = 0, False
        while True:
            source = ends[poll.poll()[0][0]]
            self._flows.wait()
            data = source.recv(1 << 18)
            if not data or client not in self._clients:
                return
            if source is server and is_doomed:
                self.lost_replies += 1
                return
            if source is client:
                if self.sent is not None:
                    self.sent += data
                pieces = self.loses_reply_to
                while pieces_seen < len(pieces) and pieces[pieces_seen] in data:
                    pieces_seen += 1
                is_doomed = 0 < len(pieces) == pieces_seen
            (server if source is client else client).sendall(data)
