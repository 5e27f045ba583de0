"""Which Redis servers are used at all, and how they are reached."""

import contextlib
import socket
import threading

import pytest
from guarded import certify
from mysql_servers import new_name, store_flags
from redis_servers import IN_URL, Cluster, Sentinel, Single, free_port, wait_until

# The resolver reads this as 127.0.0.1, but to Orderbase it is a name like any other host's.
OTHER_HOST = "127.1"


def add(server):
    return server.post("/v1/counters", {"increments": [{"name": "c"}]})


def total(server):
    return server.get("/v1/counters/c").json.get("total")


@pytest.fixture
def refusal(run):
    def of(url):
        done = run("serve", "--listen", "127.0.0.1:0", "--redis", url, timeout=20)
        assert done.returncode == 1
        assert "accept_loss=true" in done.stderr
        return done.stderr

    return of


@pytest.mark.parametrize("policy", ["allkeys-lru", "allkeys-lfu", "allkeys-random"])
def test_a_redis_that_can_evict_counters_is_refused(start_server, refusal, tmp_path, policy):
    # Managed servers have no CONFIG.
    with Single(tmp_path, f"maxmemory-policy {policy}", 'rename-command CONFIG ""') as redis:
        assert f"Set maxmemory-policy to noeviction (it is {policy})" in refusal(redis.url)
        add(start_server("--redis", redis.url + "?accept_loss=true")).expect()


def test_a_redis_without_an_append_only_file_is_named_in_the_log(start_server, tmp_path):
    with Single(tmp_path) as redis:
        assert "appendonly" not in start_server("--redis", redis.url).log.read_text()
        redis.primary.call("CONFIG", "SET", "appendonly", "no")
        assert "appendonly off" in start_server("--redis", redis.url).log.read_text()


def test_a_volatile_policy_can_evict_no_counter(start_server, tmp_path):
    with Single(tmp_path, "maxmemory-policy volatile-lru") as redis:
        server = start_server("--redis", redis.url)
        add(server).expect()
        redis.primary.call("CONFIG", "SET", "maxmemory", 1)
        assert total(server) == 1


def test_a_server_that_tells_nothing_is_refused(start_server, refusal, tmp_path):
    with Single(tmp_path) as redis:
        redis.primary.call("ACL", "SETUSER", "shop", "-info")
        url = f"redis://shop:{IN_URL}@{redis.primary.address}"
        assert "+info" in refusal(url)
        add(start_server("--redis", url + "?accept_loss=true")).expect()


def test_every_node_of_a_cluster_is_checked(refusal, tmp_path):
    with Cluster(tmp_path) as redis:
        first = redis.nodes[0]
        replica = redis.add_replica(first)
        for node in redis.nodes:
            node.call("CONFIG", "SET", "maxmemory-policy", "allkeys-lru")
            assert node.address in refusal(redis.url)
            node.call("CONFIG", "SET", "maxmemory-policy", "noeviction")
        assert node is replica


def test_a_replica_that_the_sentinels_may_promote_is_checked(refusal, tmp_path):
    with Sentinel(tmp_path) as redis:
        wait_until(redis.can_fail_over)
        redis.replica.call("CONFIG", "SET", "maxmemory-policy", "allkeys-lru")
        assert redis.replica.address in refusal(redis.url)


def test_settings_are_checked_after_the_start_too(start_server, tmp_path):
    with Single(tmp_path, "maxmemory-policy allkeys-lfu") as redis:
        redis.primary.kill()
        server = start_server("--redis", redis.url)
        redis.primary.start()
        wait_until(lambda: "allkeys-lfu" in add(server).refused(503, "unavailable")["message"])
        redis.primary.call("CONFIG", "SET", "maxmemory-policy", "noeviction")
        wait_until(lambda: add(server).status == 200)
        assert total(server) == 1
        redis.primary.call("CONFIG", "SET", "maxmemory-policy", "allkeys-lru")
        wait_until(lambda: b"allkeys-lru" in server.get("/v1/counters/c").body)


class TlsRedis(Single):
    """It also speaks TLS, on a port of its own."""

    def __init__(self, folder, names, asks_for_certificate="no"):
        self.certificate, self.key = certify(folder, "redis", names)
        self.tls_port = free_port()
        super().__init__(
            folder,
            f"tls-port {self.tls_port}",
            f"tls-cert-file {self.certificate}",
            f"tls-key-file {self.key}",
            f"tls-ca-cert-file {self.certificate}",
            f"tls-auth-clients {asks_for_certificate}",
        )

    def tls_url(self, host, options="", scheme="redis"):
        return f"{scheme}://:{IN_URL}@{host}:{self.tls_port}?{options}"


def logins(node):
    """How many there were before this one."""
    return (
        int(node.call("INFO", "commandstats").split(b"cmdstat_auth:calls=")[1].split(b",")[0]) - 1
    )


def test_another_host_gets_no_password_in_clear(start_server, tmp_path):
    with Single(tmp_path) as redis:
        url = redis.url.replace("127.0.0.1", OTHER_HOST)
        redis.primary.call("CONFIG", "RESETSTAT")
        error = add(start_server("--redis", url)).refused(503, "unavailable")
        assert "tls=off" in error["message"]
        assert logins(redis.primary) == 0
        add(start_server("--redis", url + "?tls=off")).expect()
        assert logins(redis.primary) > 1


def test_another_hosts_certificate_is_checked_before_the_login(start_server, tmp_path):
    with TlsRedis(tmp_path, f"DNS:{OTHER_HOST}") as redis:
        redis.primary.call("CONFIG", "RESETSTAT")
        trusting = f"tls_ca={redis.certificate}"
        for url, cause in [
            (redis.tls_url(OTHER_HOST), "self-signed"),
            (redis.tls_url("localhost", scheme="rediss"), "self-signed"),
            (redis.tls_url("localhost", trusting), "hostname mismatch"),
        ]:
            message = add(start_server("--redis", url)).refused(503, "unavailable")["message"]
            assert cause in message
            assert "tls_ca" in message
        assert logins(redis.primary) == 0

        system = {"SSL_CERT_FILE": str(redis.certificate)}
        add(start_server("--redis", redis.tls_url(OTHER_HOST), env=system)).expect()
        add(start_server("--redis", redis.tls_url(OTHER_HOST, trusting))).expect()
        add(start_server("--redis", redis.tls_url("localhost", "tls=required"))).expect()


def test_large_requests_and_a_restart_over_tls_with_a_client_certificate(start_server, tmp_path):
    with TlsRedis(tmp_path, "IP:127.0.0.1", asks_for_certificate="yes") as redis:
        trusting = f"tls_ca={redis.certificate}"
        add(start_server("--redis", redis.tls_url("127.0.0.1", trusting))).expect(503)
        own = f"{trusting}&tls_cert={redis.certificate}&tls_key={redis.key}"
        server = start_server("--redis", redis.tls_url("127.0.0.1", own))
        texts = {f"m{i:03}": f"{i:03}" * 300 for i in range(1000)}
        members = [{"member": member, "set": {"t": text}} for member, text in texts.items()]
        server.post("/v1/boards/b/members", {"members": members}).expect()
        redis.primary.kill()
        redis.primary.start()
        wait_until(lambda: server.get("/v1/boards/b").status == 200)
        page = server.get("/v1/boards/b", limit=1000).expect()["data"]
        assert {one["member"]: one["fields"]["t"] for one in page} == texts


class HostName:
    """An address whose new connections go to `node`, while open ones stay where they are."""

    def __init__(self, node):
        self.node = node
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"redis://:{IN_URL}@127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                far = socket.create_connection(("127.0.0.1", self.node.port))
                for ends in (near, far), (far, near):
                    threading.Thread(target=self._copy, args=ends, daemon=True).start()

    @staticmethod
    def _copy(source, target):
        with source, contextlib.suppress(OSError):
            while data := source.recv(65536):
                target.sendall(data)
            target.shutdown(socket.SHUT_RDWR)


class Pair(Single):
    """A primary and its replica behind one address."""

    def start(self):
        self.primary, self.replica = self.add_primary_and_replica()
        self.name = HostName(self.primary)
        self.url = self.name.url

    def __exit__(self, *_):
        self.name.close()
        super().__exit__()

    def fail_over(self):
        """The old primary stays up, as a replica that no longer hears of any write."""
        self.primary.call("SET", "last", 1)
        wait_until(lambda: self.replica.call("GET", "last"))
        self.replica.call("REPLICAOF", "NO", "ONE")
        self.primary.call("REPLICAOF", "127.0.0.1", 1)
        self.name.node = self.replica


def test_writes_and_reads_follow_a_failover_behind_one_name(start_server, tmp_path):
    with Pair(tmp_path) as redis:
        writer, reader = (start_server("--redis", redis.url) for _ in range(2))
        add(writer).expect()
        assert total(reader) == 1
        redis.fail_over()
        add(writer).expect()
        assert total(writer) == 2
        wait_until(lambda: total(reader) == 2)


def test_a_replica_is_not_read(start_server, tmp_path):
    with Pair(tmp_path) as redis:
        add(start_server("--redis", redis.url)).expect()
        redis.name.node = redis.replica
        reply = start_server("--redis", redis.url).get("/v1/counters/c")
        assert "is a replica" in reply.refused(503, "unavailable")["message"]


def test_the_cache_follows_a_failover_behind_one_name(start_server, databases, tmp_path):
    with Pair(tmp_path) as redis:
        flags = (*store_flags(databases, new_name()), "--shards=2", "--redis", redis.url)
        writer, reader = (start_server(*flags, store=None) for _ in range(2))
        order = {"buyer": "ann", "seller": "shop", "symbol": "GBP", "amount": "1"}
        path = "/v1/orders/" + writer.post("/v1/orders", order).expect(201)["id"]

        def is_cached(node, version):
            assert reader.get(path).expect()["version"] == version
            keys = node.call("KEYS", "*:cache1:*")
            return any(value[:1] != b"?" for key in keys for value in node.call("HVALS", key))

        writer.post("/internal/settle").expect()
        wait_until(lambda: is_cached(redis.primary, 1))
        redis.fail_over()
        writer.patch(path, {"status": "paid"}).expect()
        wait_until(lambda: is_cached(redis.replica, 2))
        assert "out of use" not in writer.log.read_text() + reader.log.read_text()
