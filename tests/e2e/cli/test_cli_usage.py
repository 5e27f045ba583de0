"""Help, the version and wrong usage."""

import re

import pytest

COMMANDS = [
    "serve",
    "backoffice",
    "get",
    "list",
    "balance",
    "accounts",
    "statement",
    "rules",
    "books",
    "import",
    "export",
    "generate",
    "verify",
    "rebuild",
]


def test_version(run):
    done = run("--version")
    assert done.returncode == 0
    assert re.fullmatch(r"orderbase \d+\.\d+\.\d+\n", done.stdout)


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example_of_each_command(run, command):
    for done in run("--help"), run(command, "--help"):
        assert done.returncode == 0
        assert f"\n  orderbase {command}" in done.stdout


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("", "Usage"),
        ("launch", "launch"),
        ("serve --fast", "--fast"),
        ("serve --memory 64MiB", "--memory"),
        ("serve --memory lots", "--memory"),
        ("serve --memory -1G", "--memory"),
        ("serve --timezone Mars/Olympus", "--timezone"),
        ("serve --listen 127.0.0.1:99999", "--listen"),
        ("serve --data a --data b", "--data"),
        ("serve --config missing.toml", "missing.toml"),
        ("serve --backoffice-window 3months", "--backoffice-window"),
        ("serve --backoffice-deadline 0s", "--backoffice-deadline"),
        ("backoffice", "--listen"),
        ("export --format xlsx", "--format"),
        ("export --min-amount lots", "min_amount"),
        ("generate --count 1 --rate 5 --output x", "--rate"),
        ("get", "ID"),
        ("get A-17", "--ref"),
        ("list --status paid", "--buyer"),
        ("statement", "PARTY"),
        ("accounts --csv --json", "--json"),
        ("rules add r", "ACTION"),
        ("rules set", "name"),
        ("rules delete r --party ann", "--party"),
        ("rules set r --party ann --decimals 19", "--decimals"),
        ("books close", "time"),
        ("books 2025-01-01", "ACTION"),
        ("generate", "--count"),
        ("generate --count 1e3 --output x", "--count"),
        ("generate --count 1 --output x --format xml", "--format"),
        ("generate --count 1 --output x --hot-seller-share 2", "--hot-seller-share"),
        ("import x.csv --map colour=3", "colour"),
        ("import x.csv --set symbol", "--set"),
        ("import x.csv --set amount=lots", "lots"),
        ("import x.csv --set symbol=USD --map symbol=2", "symbol"),
        ("import x.csv --batch 0", "--batch"),
        ("import x.csv --delimiter ab", "--delimiter"),
        ("verify --data x --server http://127.0.0.1:7400", "--server"),
        ("get 1 --server ,", "--server"),
        ("get 1 --server 127.0.0.1:0,ftp://127.0.0.1", "ftp:"),
        ("serve --log debug", "--log must be a URL"),
        ("serve --log redis://127.0.0.1:0", "--log must be a URL"),
        (
            "serve --log mysql://localhost/a?socket=./none --store mysql://localhost/b?socket=./none",
            "--store",
        ),
        ("serve --log mysql://localhost/a?socket=./none --leave-log", "--leave-log"),
        ("serve --store mysql://localhost/a?socket=./none --leave-log", "--leave-log"),
        ("serve --log mysql://localhost/a?socket=./none --listen 0.0.0.0:0", "--advertise"),
        ("serve --log mysql://localhost/a?socket=./none --listen [::]:0", "--advertise"),
        (
            "serve --log mysql://localhost/a?socket=./none --advertise http://0.0.0.0:7400",
            "--advertise",
        ),
        ("serve --log mysql://localhost/a?socket=./none --advertise 127.0.0.1:0", "--advertise"),
        ("serve --listen 127.0.0.1:0 --advertise http://127.0.0.1:7400", "goes with --log"),
    ],
)
def test_wrong_usage_is_named_and_leaves_nothing_behind(run, tmp_path, words, named):
    done = run(*words.split())
    assert (done.returncode, done.stdout) == (2, "")
    assert named in done.stderr
    assert not list(tmp_path.iterdir())
