"""What the log says of requests, and what it never says."""

import json
import re

from cluster import order
from guarded import SECRETS, ask, bearer, reload, tokens_toml
from mysql_servers import new_name, store_flags


def events(server, message):
    lines = [json.loads(line) for line in server.log.read_text().splitlines()]
    assert all(list(line)[:3] == ["time", "level", "message"] for line in lines)
    return [line for line in lines if line["message"] == message]


def start_guarded(start_server, tmp_path, *flags, **options):
    (tmp_path / "tokens.toml").write_text(tokens_toml())
    return start_server("--config", "tokens.toml", "--log-format", "json", *flags, **options)


def test_a_request_keeps_its_id_or_gets_one(shared_server):
    def id_for(given):
        headers = {"X-Request-Id": given} if given else {}
        return shared_server.request("GET", "/nothing", None, headers).headers["X-Request-Id"]

    assert id_for("trace-7") == "trace-7"
    made = [id_for(given) for given in (None, None, 'a" b', "x" * 200)]
    assert len(set(made)) == 4
    assert all(re.fullmatch("[0-9a-f]{16}", one) for one in made)


def test_admin_actions_are_logged_with_the_tokens_name(start_server, tmp_path):
    server = start_guarded(start_server, tmp_path)
    stored = ask(server, SECRETS["admin"], "POST", "/v1/orders", order()).expect(201)
    path = f"/v1/orders/{stored['id']}/erase"
    ask(server, SECRETS["write"], "POST", path).expect(403)
    reply = ask(server, SECRETS["admin"], "POST", path)
    who = {"token": "the-admin", "client": "127.0.0.1", "request_id": reply.headers["X-Request-Id"]}
    (begun,), (ended,) = events(server, "admin action"), events(server, "admin action ended")
    assert begun.items() >= (who | {"method": "POST", "target": path}).items()
    assert ended.items() >= (who | {"status": 200}).items()
    (denied,) = events(server, "request denied")
    assert (denied["token"], denied["code"]) == ("the-write", "forbidden")
    change = {"changes": [{"key": "verify/x", "value": "{}", "if_version": "0"}]}
    ask(server, SECRETS["admin"], "POST", "/internal/meta", change).expect()
    assert events(server, "admin action")[-1]["record"] == "verify/x"


def test_slow_requests_are_logged_without_search_words_or_a_polls_wait(start_server):
    server = start_server("--log-format", "json", "--slow-request", "0ms")
    server.get("/v1/search", q="private", seller="shop").expect()
    server.get("/v1/changes", cursor="now", wait=2).expect()
    search, poll = events(server, "slow request")
    assert search["target"] == "/v1/search?q=...&seller=shop"
    assert poll["ms"] < 2000

    patient = start_server("--log-format", "json", "--slow-request", "1h")
    patient.get("/v1/search").expect()
    assert events(patient, "slow request") == []


def test_a_flood_of_refusals_does_not_flood_the_log(start_server, tmp_path):
    server = start_guarded(start_server, tmp_path)
    for _ in range(1000):
        server.get("/v1/whoami").expect(401)
    seconds = {event["time"][:19] for event in events(server, "request denied")}
    assert 20 <= len(events(server, "request denied")) <= 20 * (len(seconds) + 1)


def test_text_from_outside_cannot_forge_a_line(start_server, tmp_path):
    server = start_server("--slow-request", "0ms", data=tmp_path / "a\nerror forged")
    server.get("/v1/accounts/a%0Aerror%20forged/balances")
    lines = server.log.read_text().splitlines()
    assert any("request_id=" in line for line in lines)
    assert all(re.match(r"\d{4}-\S+Z (info|warning) ", line) for line in lines)


def test_no_secret_reaches_a_log_an_error_or_a_metric(start_server, databases, run, tmp_path):
    flags = store_flags(databases, new_name())
    url = re.sub(r"//[^@]*@", "//nobody:hunter2@", flags[-1].removeprefix("--store="))
    password = re.search(r"//[^:]*:([^@]+)@", flags[-1])[1]
    server = start_guarded(start_server, tmp_path, *flags, "--slow-request", "0ms", store=None)
    admin = SECRETS["admin"]
    replies = [ask(server, admin, "GET", path) for path in ("/metrics", "/internal/system")]
    replies += [ask(server, admin, "POST", "/internal/shards/add", bad) for bad in (url, url[1:])]
    replies += [server.request("GET", "/v1/whoami", None, bearer("hunter2"), token=admin)]
    (tmp_path / "tokens.toml").write_text(f'store = "{url}" oops')
    reload(server)
    said = [reply.body.decode() for reply in replies] + [server.log.read_text()]
    for mistake in (
        ("serve", "--store", url),
        ("serve", "--store", url + "?unknown=1"),
        ("serve", "--store", url.replace("mysql", "postgres")),
        ("serve", "--redis", "redis://:hunter2@127.0.0.1:port"),
        ("verify", "--server", "http://me:hunter2@127.0.0.1"),
        ("verify", url),
        ("verify", "--token=hunter2"),
        ("serve", "--tls-cert=" + "-----BEGIN PRIVATE KEY-----\n" + "hunter2" * 20),
    ):
        done = run(*mistake)
        assert done.returncode != 0
        said.append(done.stdout + done.stderr)
    for text in said:
        assert not any(secret in text for secret in ("hunter2", password, *SECRETS.values())), text
