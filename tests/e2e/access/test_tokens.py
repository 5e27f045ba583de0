"""Tokens and their roles, on every route and from every command."""

import re
import stat

import pytest
from cluster import order
from guarded import ROLES, SECRETS, ask, bearer, tokens_toml
from imports import eventually, result
from support import receive

READ, WRITE, ADMIN = (SECRETS[role] for role in ROLES)
OPEN = {"/", "/healthz", "/readyz", "/console/{file}", "/console/{folder}/{file}"}


def route_table(server):
    return ask(server, READ, "GET", "/internal/routes").expect()["data"]


def test_only_probes_and_fixed_files_are_open_and_a_reader_changes_nothing(guarded):
    routes = route_table(guarded)
    assert {route["path"] for route in routes if route["role"] == "open"} == OPEN
    assert all(route["role"] in ("write", "admin") for route in routes if route["method"] != "GET")
    drastic = re.compile("restore|erase|backup|verify|rebuild|shards/")
    roles = {route["role"] for route in routes if drastic.search(route["path"])}
    assert roles == {"admin"}


@pytest.mark.parametrize("process", ["serve", "backoffice"])
def test_every_route_takes_its_role_and_higher_ones_only(start_server, config, guarded, process):
    server = guarded
    if process == "backoffice":
        flags = ("--server", guarded.url, "--config", config)
        server = start_server(*flags, command=process, env={"ORDERBASE_TOKEN": ADMIN})
        server.token = None
    ranks = ["open", *ROLES]
    for route in route_table(server):
        path = re.sub(r"{\w+}", "1", route["path"])
        for role, secret in [("open", None), ("open", "wrong"), *SECRETS.items()]:
            # A request that gets in stops at the unknown parameter, before it does anything.
            reply = ask(server, secret, route["method"], path, colour="red")
            if ranks.index(role) >= ranks.index(route["role"]):
                reply.refused(400, "invalid_parameter", "colour")
            elif role == "open":
                reply.refused(401, "unauthorized")
                assert reply.headers["WWW-Authenticate"].startswith("Bearer")
            else:
                assert route["role"] in reply.refused(403, "forbidden")["message"]


def test_only_the_whole_secret_will_do(guarded):
    for value in (f"Bearer {ADMIN[:-1]}", f"Bearer {ADMIN}x", f"Bearer {ADMIN.upper()}", "Bearer"):
        guarded.request("GET", "/v1/whoami", None, {"Authorization": value}).expect(401)
    for value in (ADMIN, f"Basic {ADMIN}", ""):
        guarded.request("GET", "/v1/whoami", None, {"Authorization": value}).expect(401)
    guarded.request("GET", "/v1/whoami", None, {"authorization": f"bEaReR  {ADMIN}"}).expect()
    assert guarded.request("HEAD", "/v1/whoami").status == 401
    guarded.get("/nothing").refused(401, "unauthorized")
    ask(guarded, READ, "GET", "/nothing").refused(404, "not_found")


def test_whoami(start_server, config):
    assert start_server().get("/v1/whoami").expect() == {"name": None, "role": "admin"}
    server = start_server("--config", config, env={"ORDERBASE_TOKEN": "from-the-environment"})
    assert server.get("/v1/whoami").expect() == {"name": "ORDERBASE_TOKEN", "role": "admin"}
    assert ask(server, WRITE, "GET", "/v1/whoami").json == {"name": "the-write", "role": "write"}


def test_the_variable_does_not_promote_a_token_of_the_file(start_server, config):
    server = start_server("--config", config, env={"ORDERBASE_TOKEN": READ})
    assert server.get("/v1/whoami").expect() == {"name": "the-read", "role": "read"}


@pytest.mark.parametrize(
    "framing",
    [
        "Content-Length: 60000000",
        "Transfer-Encoding: chunked",
        "Content-Length: 9\r\nExpect: 100-continue",
    ],
)
def test_refusal_comes_before_the_body(guarded, framing):
    with guarded.connect() as connection:
        connection.sendall(f"POST /v1/orders HTTP/1.1\r\n{framing}\r\n\r\n".encode())
        assert connection.recv(12) == b"HTTP/1.1 401"


def test_refused_body_is_never_taken_for_a_request(guarded):
    inner = b"GET /healthz HTTP/1.1\r\n\r\n"
    with guarded.connect() as connection:
        connection.sendall(b"POST /v1/orders HTTP/1.1\r\nContent-Length: %d\r\n\r\n" % len(inner))
        receive(connection).refused(401, "unauthorized")
        connection.sendall(inner + b"GET /v1/whoami HTTP/1.1\r\n\r\n")
        receive(connection).refused(401, "unauthorized")


def test_with_tokens_it_listens_anywhere_and_under_any_name(start_server, config):
    server = start_server("--config", config, listen="0.0.0.0:0")
    server.host = "127.0.0.1"
    headers = bearer(READ) | {"Host": "shop.example", "Origin": "https://shop.example"}
    server.request("GET", "/v1/whoami", None, headers).expect()


def test_commands_send_a_token(guarded, run, tmp_path):
    def command(secret, *args):
        return run(*args, "--server", guarded.url, env={"ORDERBASE_TOKEN": secret})

    (tmp_path / "orders.csv").write_text("ref,buyer,seller,symbol,amount\nA,ann,shop,GBP,5\n")
    assert "role write" in command(READ, "import", "orders.csv").stderr
    assert result(command(WRITE, "import", "orders.csv", "--json"))["created"] == 1
    assert '"ann"' in command(READ, "export").stdout
    assert "ORDERBASE_TOKEN" in command("", "balance", "ann").stderr
    assert "role admin" in command(WRITE, "verify").stderr
    (tmp_path / "token").write_text(ADMIN + "\n")
    assert command(WRITE, "verify", "--token-file", "token").returncode == 0
    assert command(WRITE, "verify", "--token-file", "missing").returncode == 2


def test_a_writer_changes_no_records_but_those_of_imports(guarded):
    def change(secret, key):
        body = {"changes": [{"key": key, "value": "{}", "if_version": "0"}]}
        return ask(guarded, secret, "POST", "/internal/meta", body)

    change(WRITE, "import/x").expect()
    change(WRITE, "verify/x").refused(403, "forbidden")
    change(ADMIN, "verify/x").expect()


def test_lone_back_office_lends_its_token_to_nobody(start_server, guarded, tmp_path):
    ask(guarded, WRITE, "POST", "/v1/orders", order()).expect(201)
    (tmp_path / "token").write_text(ADMIN)
    (tmp_path / "own.toml").write_text(tokens_toml({"admin": "known-to-the-office-only"}))
    flags = ("--server", guarded.url, "--token-file", "token")
    bare = start_server(*flags, command="backoffice")
    for path in "/v1/search", "/v1/export", "/v1/changes":
        bare.get(path).refused(401, "unauthorized")
    eventually(lambda: ask(bare, ADMIN, "GET", "/v1/search").expect()["data"])

    office = start_server(*flags, "--config", "own.toml", command="backoffice")
    ask(office, "known-to-the-office-only", "GET", "/v1/search").expect()
    passed_on = ask(office, "known-to-the-office-only", "POST", "/v1/orders", order())
    passed_on.refused(401, "unauthorized")
    assert "WWW-Authenticate" in passed_on.headers


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[[tokens]]\nname = "a"\nsecret = "hunter2"', ":1: tokens.role is missing"),
        ('[[tokens]]\nname = "a"\nsecret = "s"\nrole = "hunter2"', ":4: tokens.role must be"),
        ('[[tokens]]\nname = "a"\nsecret = "hunter2 x"\nrole = "read"', ":3: tokens.secret must"),
        ('[[tokens]]\nname = "a"\nsecret = ""\nrole = "read"', ":3: tokens.secret must"),
        ("[[tokens]]\nsecret = truhunter2", ":2: this line is not valid TOML"),
        ('tokens = "hunter2"', ":1: tokens must be written as [[tokens]]"),
        (tokens_toml({"read": "hunter2", "admin": "hunter2"}), ":7: tokens.secret is that of an"),
    ],
)
def test_a_bad_token_is_named_by_its_line_and_not_shown(run, tmp_path, text, message):
    (tmp_path / "bad.toml").write_text(text)
    done = run("serve", "--config", "bad.toml")
    assert done.returncode == 2
    assert message in done.stderr
    assert "hunter2" not in done.stderr


def test_what_needs_no_token_gives_nothing_away(start_server, guarded, config):
    assert stat.S_IMODE(guarded.data.stat().st_mode) == 0o700
    guarded.get("/console/openapi.json").refused(404, "not_found")
    office = start_server("--server", guarded.url, "--config", config, command="backoffice")
    assert stat.S_IMODE((office.data / "backoffice").stat().st_mode) == 0o700
    guarded.stop()
    assert str(guarded.port) not in office.get("/readyz").refused(503, "unavailable")["message"]
