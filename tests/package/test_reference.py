"""The manual page and the shells' completion say what --help says."""

import contextlib
import functools
import os
import pty
import re
import select
import subprocess

import pytest
from places import SYSTEM_PATH
from support import PATIENCE, run_binary


@functools.cache
def options_by_command():
    def names(pattern, *words):
        return re.findall(pattern, run_binary(*words, "--help").stdout, re.MULTILINE)

    commands = names(r"^  ([a-z]+)  +[A-Z]")
    assert {"serve", "import", "completion"} <= set(commands)
    return {command: names(r"^  (--[\w-]+)", command) for command in commands}


def test_the_manual_has_each_commands_options(prefix):
    page = prefix / "share/man/man1/orderbase.1"
    shown = subprocess.run(
        ["man", "--warnings", "--local-file", page],
        env={"PATH": SYSTEM_PATH, "LC_ALL": "C.UTF-8"},
        capture_output=True,
        text=True,
        check=True,
    )
    assert shown.stderr == ""
    parts = re.split(r"^   ([a-z]+)$", shown.stdout.split("\nENVIRONMENT\n")[0], flags=re.MULTILINE)
    listed = {
        command: re.findall(r"^ {7}(--[\w-]+)", text, re.MULTILINE)
        for command, text in zip(parts[1::2], parts[2::2], strict=True)
    }
    assert {name: set(options) for name, options in listed.items()} == {
        name: set(options) for name, options in options_by_command().items()
    }
    assert "ORDERBASE_NO_BACKOFFICE" in shown.stdout
    assert "--map 'buyer=Bill to'" in shown.stdout


@contextlib.contextmanager
def at_a_terminal(command, setup, **options):
    """Yields a function that types a line, presses Tab and Enter, and returns what would run."""
    keyboard, terminal = pty.openpty()

    def enter(keys):
        os.write(keyboard, keys.encode())
        screen = b""
        while not (ran := re.search(rb"ran<(.*)>.*ready>", screen, re.DOTALL)):
            assert select.select([keyboard], [], [], PATIENCE)[0], screen
            screen += os.read(keyboard, 4096)
        return ran[1].decode()

    ends = {"stdin": terminal, "stdout": terminal, "stderr": terminal}
    with subprocess.Popen(["setsid", "--ctty", *command], **ends, **options) as shell:
        try:
            stand_in = """orderbase() { printf 'ran%s' "<$*>"; }; PS1=ready'>'"""
            enter(f"{setup}; {stand_in}; orderbase\n")
            yield lambda line: enter(f"orderbase {line}\t\n")
        finally:
            shell.kill()
            os.close(keyboard)
            os.close(terminal)


@contextlib.contextmanager
def in_fish(setup, **options):
    """Fish says what Tab would offer without a terminal."""

    def complete(line):
        script = f"{setup}; complete --do-complete 'orderbase {line}'"
        offers = subprocess.check_output(
            ["fish", "--no-config", "-c", script], text=True, **options
        )
        words = [offer.split("\t")[0] for offer in offers.splitlines()]
        return " ".join(line.split(" ")[:-1] + words) if len(words) == 1 else line

    yield complete


@pytest.fixture(params=["bash", "zsh", "fish"])
def complete(request, prefix, tmp_path):
    """Completes a line in a real shell, in a folder with sales.csv and store/."""
    folder = tmp_path / "work"
    (folder / "store").mkdir(parents=True)
    (folder / "sales.csv").touch()
    env = {"PATH": f"{prefix}/bin:{SYSTEM_PATH}", "HOME": str(tmp_path), "TERM": "dumb"}
    # A start-up file must not fail because of the settings.
    options = {"cwd": folder, "env": env | {"ORDERBASE_CONFIG": "missing.toml"}}
    name = request.param
    if name == "bash":
        shell = at_a_terminal([name, "--norc"], "source <(orderbase completion bash)", **options)
    elif name == "zsh":
        setup = (
            f"fpath=('{prefix}/share/zsh/site-functions'); fpath+=(/usr/share/zsh/functions/**/)"
        )
        shell = at_a_terminal([name, "-f"], f"{setup}; autoload compinit; compinit -Du", **options)
    else:
        shell = in_fish("orderbase completion fish | source", **options)
    with shell as function:
        yield lambda line: function(line).rstrip("/= ")


def unambiguous(names):
    return [name for name in names if sum(one.startswith(name[:-1]) for one in names) == 1]


def test_a_shell_completes_each_command_and_option(complete):
    lines = unambiguous(options_by_command())
    for command, options in options_by_command().items():
        lines += [f"{command} {option}" for option in unambiguous([*options, "--help"])]
    assert [complete(line[:-1]) for line in lines] == lines


def test_a_shell_completes_values(complete):
    completed = {
        "import sa": "import sales.csv",
        "import sales.csv --rejects sa": "import sales.csv --rejects sales.csv",
        "import --date-order y": "import --date-order ymd",
        "serve --data s": "serve --data store",
        "export --format j": "export --format jsonl",
        "export --format=j": "export --format=jsonl",
        "imports pa": "imports pause",
        "shards li": "shards list",
        "list --buyer sa": "list --buyer sa",
        "list --dry-ru": "list --dry-ru",
    }
    assert {line: complete(line) for line in completed} == completed


def test_an_unknown_shell_is_wrong_usage():
    done = run_binary("completion", "tcsh")
    assert (done.returncode, done.stdout) == (2, "")
    assert "bash, zsh or fish" in done.stderr
