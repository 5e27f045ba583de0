"""A TCP proxy between a server and a database."""

import contextlib
import select
import socket
import threading

from redis_servers import IN_URL


class Proxy:
    """Passes connections on to the port `target`, and can lose the reply to an order's commit."""

    def __init__(self, port):
        self.target = port
        self.loses = False
        self.sent = bytearray()
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        threading.Thread(target=self.accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()

    def url(self, name):
        return f"mysql://shop:{IN_URL}@127.0.0.1:{self.port}/{name}"

    def accept(self):
        with contextlib.suppress(OSError):
            while client := self.listener.accept()[0]:
                threading.Thread(target=self.carry, args=[client], daemon=True).start()

    def carry(self, client):
        has_order = is_doomed = False
        with client, socket.socket() as server, contextlib.suppress(OSError):
            server.connect(("127.0.0.1", self.target))
            while True:
                source = select.select([client, server], [], [])[0][0]
                data = source.recv(1 << 20)
                if not data or (is_doomed and source is server):
                    return
                if source is client:
                    self.sent += data
                has_order |= self.loses and b"`orders` VALUES" in data
                is_doomed = has_order and b"COMMIT" in data
                (server if source is client else client).sendall(data)
