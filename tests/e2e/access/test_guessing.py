"""The limit on wrong tokens."""

import contextlib
import http.client
import itertools
import time

import pytest
from guarded import SECRETS, ask, bearer, tokens_toml
from support import PATIENCE, Reply

SHORT = SECRETS["admin"]
LONG = "3b9f0c7d52e8a1460fd9b27c85e3a04d"
DULL = "ab" * 32
GUESSES = (f"guess-{number}" for number in itertools.count())


@pytest.fixture
def config(tmp_path):
    path = tmp_path / "tokens.toml"
    path.write_text(tokens_toml({"admin": SHORT, "write": LONG, "read": DULL}))
    return path


def ask_anew(server, secret, *forwarded_for, source="127.0.0.1", path="/v1/whoami"):
    """On a connection of its own, with a header for each of `forwarded_for`."""
    connection = http.client.HTTPConnection(server.host, server.port, PATIENCE, (source, 0))
    with contextlib.closing(connection):
        connection.putrequest("GET", path)
        connection.putheader("Authorization", f"Bearer {secret}")
        for value in forwarded_for:
            connection.putheader("X-Forwarded-For", value)
        connection.endheaders()
        reply = connection.getresponse()
        return Reply(reply.status, reply.headers, reply.read())


def answered(guess, burst=10, interval=6.0):
    """Makes 300 guesses, and checks how many were told that they were wrong."""
    began = time.monotonic()
    statuses = [guess(number).status for number in range(300)]
    assert set(statuses) == {401, 429}
    assert burst <= statuses.count(401) <= burst + (time.monotonic() - began) / interval


def use_up(server, *forwarded_for):
    """Returns just after a refusal that follows a wrong token, so the limit holds for seconds."""
    statuses = (ask_anew(server, next(GUESSES), *forwarded_for).status for _ in range(300))
    assert (401, 429) in itertools.pairwise(statuses)


@pytest.mark.parametrize("process", ["serve", "backoffice"])
def test_past_the_limit_a_right_guess_looks_like_a_wrong_one(
    start_server, config, guarded, process
):
    server = guarded
    if process == "backoffice":
        flags = ("--server", guarded.url, "--config", config)
        server = start_server(*flags, command=process, env={"ORDERBASE_TOKEN": SHORT})
    use_up(server)
    wrong = ask_anew(server, next(GUESSES))
    wrong.refused(429, "rate_limited")
    for secret in SHORT, DULL:
        right = ask_anew(server, secret)
        assert (right.status, right.body) == (429, wrong.body)
    ask_anew(server, SHORT, path="/healthz").expect()
    time.sleep(int(wrong.headers["Retry-After"]))
    ask_anew(server, SHORT).expect()
    assert "code=rate_limited" in server.log.read_text()


def test_an_address_gets_ten_guesses_and_then_ten_a_minute(guarded):
    answered(lambda _: ask_anew(guarded, next(GUESSES)))


def test_guesses_at_a_route_that_needs_no_token_count_too(guarded):
    for _ in range(12):
        ask_anew(guarded, next(GUESSES), path="/readyz").expect()
    ask_anew(guarded, SHORT).refused(429, "rate_limited")


def test_a_right_token_between_guesses_buys_no_more(guarded):
    def guess(_):
        ask(guarded, LONG, "GET", "/v1/whoami").expect()
        ask(guarded, SHORT, "GET", "/v1/whoami")
        return ask(guarded, next(GUESSES), "GET", "/v1/whoami")

    answered(guess)
    ask(guarded, SHORT, "GET", "/v1/whoami").refused(429, "rate_limited")


def test_made_up_forwarding_gains_ten_times_as_many_at_most(guarded):
    def guess(number):
        return ask_anew(guarded, next(GUESSES), f"10.0.{number // 256}.{number % 256}")

    answered(guess, burst=100, interval=0.6)


@pytest.mark.parametrize(
    "forms",
    [
        ["10.9.0.{}, 10.0.0.1"],
        ["10.9.0.{}", "10.0.0.1"],
        ["10.0.0.1:4{}"],
        ["2001:db8::{}"],
        ["[2001:db8::{}]:443"],
    ],
)
def test_a_guesser_behind_a_proxy_limits_only_itself(guarded, forms):
    answered(lambda n: ask_anew(guarded, next(GUESSES), *(form.format(n) for form in forms)))
    # Of several, since two clients may share a hash.
    others = [ask_anew(guarded, SHORT, f"10.0.1.{number}").status for number in range(4)]
    assert others.count(200) >= 3


def test_working_clients_at_the_guessers_address_go_on(guarded):
    guarded.request("GET", "/v1/whoami", None, bearer(SHORT)).expect()
    use_up(guarded)
    guarded.request("GET", "/v1/whoami", None, bearer(SHORT)).expect()
    ask_anew(guarded, LONG).expect()
    assert 200 in {ask_anew(guarded, SHORT, source=f"127.0.0.{n}").status for n in (2, 3)}


def test_repeating_a_revoked_token_is_not_guessing(guarded):
    for _ in range(50):
        ask_anew(guarded, "revoked").refused(401, "unauthorized")
    ask_anew(guarded, SHORT).expect()


def test_a_back_office_without_tokens_passes_the_limit_on(start_server, guarded):
    office = start_server("--server", guarded.url, command="backoffice")
    statuses = []
    while 429 not in statuses and len(statuses) < 100:
        reply = ask_anew(office, next(GUESSES), path="/v1/orders/1")
        statuses.append(reply.status)
    reply.refused(429, "rate_limited")
    assert reply.headers["Retry-After"] == "6"
    ask_anew(guarded, SHORT).expect()


def test_a_command_says_what_to_check(guarded, run):
    use_up(guarded)
    done = run("balance", "ann", "--server", guarded.url, env={"ORDERBASE_TOKEN": "another"})
    assert done.returncode == 1
    assert "too many wrong tokens" in done.stderr
    assert "ORDERBASE_TOKEN" in done.stderr
