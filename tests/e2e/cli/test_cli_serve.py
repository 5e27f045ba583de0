"""Starting and stopping the server, and where its settings come from."""

import json
import signal

import pytest
from imports import eventually

ORDER = {"buyer": "ann", "seller": "shop", "symbol": "USD", "amount": "5"}
LIFECYCLE = """
[lifecycle]
initial = "open"
settled = ["filled"]

[lifecycle.next]
open = ["filled", "cancelled"]
filled = []
cancelled = []
"""


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_stops_it_cleanly_after_one_line_of_output(start_server, how):
    server = start_server()
    order = server.post("/v1/orders", ORDER).expect(201)
    server.process.send_signal(how)
    assert server.process.stdout.read() == b""
    assert server.stop() == 0
    assert server.start().get(f"/v1/orders/{order['id']}").expect() == order


def test_a_folder_or_a_port_in_use_is_refused(start_server, run):
    server = start_server()
    for words in ["serve", "--listen", "127.0.0.1:0"], ["verify"]:
        done = run(*words, "--data", server.data)
        assert done.returncode == 1
        assert str(server.data) in done.stderr
    done = run("serve", "--listen", f"127.0.0.1:{server.port}")
    assert (done.returncode, done.stdout) == (1, "")
    assert str(server.port) in done.stderr
    server.post("/v1/orders", ORDER).expect(201)


@pytest.mark.parametrize(("memory", "mebibytes"), [("128MiB", 9), ("0.25g", 27)])
def test_memory_bounds_a_request(start_server, memory, mebibytes):
    server = start_server("--memory", memory)
    limit = mebibytes << 20
    server.post("/v1/orders/batch", json.dumps({"orders": [ORDER]}).ljust(limit)).expect()
    too_long = {"Content-Length": str(limit + 1)}
    server.request("POST", "/v1/orders/batch", headers=too_long).refused(413, "too_large")


@pytest.mark.parametrize("strongest", ["file", "environment", "flag"])
def test_a_flag_beats_the_environment_which_beats_the_file(start_server, tmp_path, strongest):
    config = tmp_path / "etc" / "shop.toml"
    config.parent.mkdir()
    config.write_text('data = "file"\nlisten = "127.0.0.1:0"\n')
    env = {"ORDERBASE_CONFIG": str(config)}
    if strongest != "file":
        env["ORDERBASE_DATA"] = "etc/environment"
    flags = ["--data", "etc/flag"] if strongest == "flag" else []
    start_server(*flags, store=None, listen=None, env=env)
    assert {path.name for path in config.parent.iterdir()} == {"shop.toml", strongest}


def test_the_file_defines_the_lifecycle(start_server, tmp_path):
    (tmp_path / "exchange.toml").write_text(LIFECYCLE)
    server = start_server("--config", "exchange.toml")
    order = server.post("/v1/orders", ORDER).expect(201)
    assert (order["status"], order["settled"]) == ("open", "0")
    path = f"/v1/orders/{order['id']}"
    assert server.patch(path, {"status": "filled"}).expect()["settled"] == "5"
    server.patch(path, {"status": "cancelled"}).refused(409, "invalid_transition")


def expiring_as(status):
    return LIFECYCLE.replace("[lifecycle]", f'[lifecycle]\nexpired = "{status}"')


def test_the_file_names_the_status_of_expired_orders(start_server, tmp_path):
    due = ORDER | {"created_at": "2020-01-01T00:00:00Z", "expires_at": "2020-01-02T00:00:00Z"}
    (tmp_path / "none.toml").write_text(LIFECYCLE.replace("cancelled", "lapsed"))
    server = start_server("--config", "none.toml")
    server.post("/v1/orders", due).refused(400, "invalid_parameter", "expires_at")

    (tmp_path / "named.toml").write_text(expiring_as("lapsed").replace("cancelled", "lapsed"))
    server = start_server("--config", "named.toml")
    path = f"/v1/orders/{server.post('/v1/orders', due).expect(201)['id']}"
    eventually(lambda: server.get(path).expect()["status"] == "lapsed")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('\nmemroy = "1GiB"', "bad.toml:2: memroy is not a known key"),
        ("memory = 512", "bad.toml:1: memory must be a string"),
        ('memory = "1MiB"', "bad.toml:1: memory must be a size"),
        ("\n\ndata = ", "bad.toml:3:"),
        ("lifecycle = 1", "bad.toml:1: lifecycle must be a table"),
        (LIFECYCLE.replace("initial", "first"), "bad.toml:3: lifecycle.first is not a known key"),
        (LIFECYCLE.replace('initial = "open"', ""), "lifecycle.initial is missing"),
        (LIFECYCLE.replace('["filled"]', '["paid"]'), 'bad.toml:4: lifecycle.settled has "paid"'),
        (LIFECYCLE.replace("filled = []", "filled = [1]"), "bad.toml:8: lifecycle.next.filled"),
        (expiring_as("lapsed"), 'bad.toml:3: lifecycle.expired has "lapsed"'),
        (expiring_as("filled"), "lifecycle.expired must be a status that neither settles"),
        (LIFECYCLE.replace("cancelled = []", ""), 'lifecycle.next.open has "cancelled"'),
    ],
)
def test_a_mistake_in_the_file_is_named_with_its_line(run, tmp_path, text, message):
    (tmp_path / "bad.toml").write_text(text)
    done = run("serve", "--config", "bad.toml", "--listen", "127.0.0.1:0")
    assert done.returncode == 2
    assert message in done.stderr


def test_a_bad_variable_is_named(run):
    done = run("serve", "--listen", "127.0.0.1:0", env={"ORDERBASE_MEMORY": "plenty"})
    assert done.returncode == 2
    assert "ORDERBASE_MEMORY" in done.stderr
