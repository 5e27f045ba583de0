"""get, list, balance, verify and rebuild."""

import json

import pytest

BUYER = "张三 & co/1"


@pytest.fixture
def orders(server):
    return [
        server.post(
            "/v1/orders",
            {
                "ref": f"A-{day}",
                "buyer": BUYER,
                "seller": "shop",
                "symbol": "USD",
                "amount": f"{day}.50",
                "status": status,
                "created_at": f"2025-01-0{day}T12:00:00Z",
                "items": [{"name": "Mug\x1b[2J\x9b\u202e", "quantity": "2"}],
            },
        ).expect(201)
        for day, status in enumerate(["paid", "pending", "shipped"], start=1)
    ]


@pytest.fixture
def ask(run, server):
    """Runs a command that must succeed against the server, and returns its output."""

    def output(*words):
        done = run(*words, env={"ORDERBASE_SERVER": server.url})
        assert done.returncode == 0, done.stderr
        return done.stdout

    return output


def test_get_shows_an_order_without_its_control_characters(ask, orders):
    assert json.loads(ask("get", orders[0]["id"], "--json")) == orders[0]
    text = ask("get", orders[0]["id"])
    assert BUYER in text
    assert r"Mug\u001b[2J\u009b\u202e" in text


def test_list_filters_and_pages(ask, orders):
    query = ["list", "--buyer", BUYER, "--status", "paid", "--status", "shipped", "--limit", "1"]
    assert json.loads(ask(*query, "--page", "2", "--json"))["data"] == [orders[0]]

    heading, row, total, more = ask(*query, "--total").splitlines()
    assert (heading.split()[0], row.split()[0], total) == ("ID", orders[2]["id"], "Total: 2")
    assert json.loads(ask(*query, *more.split()[-2:], "--json"))["data"] == [orders[0]]
    assert ask("list", "--party", "shop", "--to", "2025-01-01") == "No orders.\n"


@pytest.mark.usefixtures("orders")
def test_balance_now_and_in_the_past(ask):
    heading, row = (line.split() for line in ask("balance", BUYER).splitlines())
    assert heading == ["SYMBOL", "BALANCE", "HELD", "AVAILABLE"]
    assert row == ["USD", "-5.00", "0", "-5.00"]
    past = json.loads(ask("balance", "shop", "--at", "2025-01-02", "--json"))
    assert past["data"] == [{"symbol": "USD", "balance": "1.50"}]


def test_refusals_and_a_missing_server_have_their_exit_status(run, server):
    assert run("get", "1", "--server", server.url).returncode == 1
    done = run("list", "--buyer", "ann", "--from", "yesterday", "--server", server.url)
    assert done.returncode == 2
    assert "from" in done.stderr

    server.stop()
    done = run("balance", "ann", "--server", server.url)
    assert (done.returncode, done.stdout) == (1, "")
    assert str(server.port) in done.stderr


def test_the_default_server_is_at_the_listen_setting(run, server, orders):
    done = run("get", orders[0]["id"], env={"ORDERBASE_LISTEN": f"127.0.0.1:{server.port}"})
    assert "A-1" in done.stdout


@pytest.mark.usefixtures("orders")
@pytest.mark.parametrize("store", ["embedded"], indirect=True)
def test_verify_and_rebuild_use_the_stronger_of_server_and_data(ask, run, server):
    totals = [{"symbol": "USD", "orders": 3, "amount": "7.50", "settled": "5.00"}]
    clean = {"orders": 3, "differences": 0, "repaired": 0, "examples": [], "totals": totals}
    assert json.loads(ask("rebuild", "--json")) == {"orders": 3}
    tie = {"ORDERBASE_DATA": str(server.data), "ORDERBASE_SERVER": server.url}
    assert json.loads(run("verify", "--json", env=tie).stdout) == clean

    server.stop()
    assert "3 orders" in ask("rebuild", "--party", "shop", "--data", server.data)
    assert json.loads(ask("verify", "--json", "--data", server.data)) == clean


@pytest.mark.parametrize("command", ["verify", "rebuild"])
def test_a_missing_store_is_not_created(run, tmp_path, command):
    done = run(command, "--data", "nowhere")
    assert done.returncode == 1
    assert "nowhere" in done.stderr
    assert not list(tmp_path.iterdir())
