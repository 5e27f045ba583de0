"""TLS, and reading tokens and certificates again on SIGHUP."""

import socketserver
import ssl
import subprocess
import threading

import pytest
from cluster import order
from guarded import SECRETS, ask, certify, reload, tokens_toml
from imports import eventually, result
from shop import Shop, all_at_once
from support import receive


@pytest.fixture
def secure(start_server, tmp_path):
    certificate, key = certify(tmp_path, "server")
    server = start_server("--tls-cert", certificate, "--tls-key", key)
    server.trusted = certificate
    return server


def test_small_and_large_bodies_go_both_ways(secure):
    assert secure.url.startswith("https://")
    shop = Shop(secure)

    def exchange(number):
        detail = {"text": "é" * (4**number)}
        return shop.get(shop.create(detail=detail))["detail"] == detail

    assert all(all_at_once(10, exchange))
    shop.load([{"detail": {"text": "x" * 900_000}}] * 9)
    assert len(shop.orders(limit=1000)) == 19


def test_pipelined_requests_in_one_record_are_all_answered(secure):
    context = ssl.create_default_context(cafile=secure.trusted)
    with context.wrap_socket(secure.connect(), server_hostname="localhost") as connection:
        request = b"GET /healthz HTTP/1.1\r\n\r\n"
        connection.sendall(request * 500 + request[:-2] + b"Connection: close\r\n\r\n")
        assert connection.makefile("rb").read().count(b"200 OK") == 501


def test_plain_http_is_told_to_use_https(secure):
    with secure.connect() as connection:
        connection.sendall(b"GET /healthz HTTP/1.1\r\n\r\n")
        assert "https://" in receive(connection).refused(400, "unsupported")["message"]
    secure.get("/healthz").expect()


@pytest.mark.parametrize(("version", "works"), [("-tls1_1", False), ("-tls1_2", True)])
def test_old_versions_are_refused(secure, version, works):
    command = ["openssl", "s_client", version, "-cipher", "ALL:@SECLEVEL=0"]
    command += ["-connect", f"{secure.host}:{secure.port}"]
    done = subprocess.run(command, input=b"", capture_output=True, check=False)
    assert (done.returncode == 0) == works, done.stderr


def test_commands_check_the_certificate(secure, start_server, run, tmp_path):
    flags = ("--server", secure.url, "--tls-ca", secure.trusted)
    assert run("generate", "--count", 20_000, *flags).returncode == 0
    assert run("export", *flags).stdout.count("\n") == 20_000
    assert result(run("backup", "repository", "--json", *flags))["backup"] == 1
    office = start_server(*flags, command="backoffice")
    eventually(lambda: office.get("/v1/search").expect()["data"])
    assert "not trusted" in run("verify", "--server", secure.url).stderr

    certificate, key = certify(tmp_path, "elsewhere", "DNS:shop.example")
    misnamed = start_server("--tls-cert", certificate, "--tls-key", key)
    for url in misnamed.url, misnamed.url.replace("127.0.0.1", "localhost"):
        assert "mismatch" in run("verify", "--server", url, "--tls-ca", certificate).stderr


def test_commands_write_no_keys_to_a_log(secure, run, tmp_path):
    flags = ("--server", secure.url, "--tls-ca", secure.trusted)
    assert run("verify", *flags, env={"SSLKEYLOGFILE": "keys"}).returncode == 0
    assert not any(file.read_text() for file in tmp_path.glob("keys"))


@pytest.mark.parametrize(
    ("reply", "is_whole"),
    [
        (b"Content-Length: 2\r\n\r\n{}", True),
        (b"Content-Type: application/json\r\nCont", False),
        (b'\r\n{"id"', False),
    ],
)
def test_a_reply_that_a_proxy_cuts_off_is_a_failure(run, tmp_path, reply, is_whole):
    certificate, key = certify(tmp_path, "proxy")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)

    class Proxy(socketserver.BaseRequestHandler):
        def handle(self):
            with context.wrap_socket(self.request, server_side=True) as connection:
                connection.recv(65536)
                connection.sendall(b"HTTP/1.1 200 OK\r\nConnection: close\r\n" + reply)

    with socketserver.TCPServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        url = f"https://127.0.0.1:{proxy.server_address[1]}"
        done = run("get", 1, "--json", "--server", url, "--tls-ca", certificate)
        proxy.shutdown()
    assert (done.returncode, "no reply" in done.stderr) == (0 if is_whole else 1, not is_whole)


def test_a_bad_certificate_is_named_before_a_store_is_made(run, tmp_path):
    certificate, key = certify(tmp_path, "one")
    _, other_key = certify(tmp_path, "other")
    for flags, named in [
        (("--tls-cert", "missing.crt", "--tls-key", key), "missing.crt cannot be used: No such"),
        (("--tls-cert", certificate, "--tls-key", other_key), "other.key"),
        (("--tls-cert", certificate), "key"),
        (("--tls-key", key), "needs --tls-cert"),
    ]:
        done = run("serve", "--listen", "127.0.0.1:0", *flags)
        assert done.returncode == 2
        assert named in done.stderr
    assert not (tmp_path / "orderbase-data").exists()


def test_sighup_renews_the_certificate_and_keeps_connections(secure, tmp_path):
    secure.get("/healthz").expect()
    certify(tmp_path, "server")
    with pytest.raises(ssl.SSLCertVerificationError):
        secure.new_connection().connect()
    assert "Read the tokens" in reload(secure)
    secure.new_connection().connect()
    secure.get("/healthz").expect()

    (tmp_path / "server.key").write_text("half written")
    assert "Changed nothing" in reload(secure)
    secure.new_connection().connect()


def test_sighup_replaces_the_tokens_or_changes_nothing(guarded, config):
    config.write_text(tokens_toml({"write": "the-new-one"}))
    ask(guarded, SECRETS["write"], "POST", "/v1/orders", order()).expect(201)
    reload(guarded)
    ask(guarded, SECRETS["write"], "POST", "/v1/orders", order()).refused(401, "unauthorized")
    for mistake in "", "[[tokens]]\nname = 1":
        config.write_text(mistake)
        assert "Changed nothing" in reload(guarded)
        assert b"\norderbase_reload_failed 1" in ask(guarded, "the-new-one", "GET", "/metrics").body
        guarded.get("/v1/whoami").refused(401, "unauthorized")
        ask(guarded, "the-new-one", "POST", "/v1/orders", order()).expect(201)


def test_sighup_gives_a_lone_back_office_its_new_token(guarded, config, start_server, tmp_path):
    token = tmp_path / "token"
    token.write_text(SECRETS["read"])
    office = start_server("--server", guarded.url, "--token-file", token, command="backoffice")
    config.write_text(tokens_toml({"admin": "the-new-one"}))
    token.write_text("the-new-one")
    reload(guarded)
    reload(office)
    ask(guarded, "the-new-one", "POST", "/v1/orders", order()).expect(201)
    eventually(lambda: ask(office, "the-new-one", "GET", "/v1/search").expect()["data"])
