"""The systemd unit: how well it confines the server, and that it leaves the server room to work."""

import contextlib
import functools
import os
import re
import signal
import subprocess
import urllib.request

import pytest
from imports import eventually
from mysql_servers import Database
from redis_servers import Single
from support import BINARY, PATIENCE, environment, run_binary
from unit import values

MOST_EXPOSURE = 15  # systemd's scale goes to 100
ONLY_AS_ROOT = {"fchown"}  # by SQLite
PRIVATE_DEVICES = {"/dev/null", "/dev/zero", "/dev/random", "/dev/urandom"}
CHANGES_FILES = re.compile(
    r"^(mkdir|rename|unlink|rmdir|link|symlink|chmod|truncate)|O_(WRONLY|RDWR)"
)


@pytest.fixture
def unit(prefix):
    return prefix / "lib/systemd/system/orderbase.service"


def analyze(*words):
    done = subprocess.run(["systemd-analyze", *words], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


@functools.cache
def calls_in(name):
    if not name.startswith("@"):
        return {name}
    members = re.findall(r"^ +([@\w-]+)$", analyze("syscall-filter", name).stdout, re.MULTILINE)
    return set().union(*map(calls_in, members))


def allowed_calls(unit):
    allowed = set()
    for line in values(unit, "SystemCallFilter"):
        calls = set().union(*map(calls_in, line.lstrip("~").split()))
        allowed = allowed - calls if line.startswith("~") else allowed | calls
    return allowed


def check_trace(trace, unit, state):
    """`state` stands for the unit's StateDirectory and its private /tmp."""
    lines = re.findall(r"^\d+ +(\w+\(.*)", trace, re.MULTILINE)[1:]  # after the execve
    assert {line.split("(")[0] for line in lines} - allowed_calls(unit) <= ONLY_AS_ROOT
    families = set(re.findall(r" socket(?:pair)?\((AF_\w+)", trace))
    assert "AF_INET" in families
    assert families <= set(values(unit, "RestrictAddressFamilies")[0].split())
    # MemoryDenyWriteExecute and RestrictRealtime.
    forbidden = re.compile(
        r"^(mmap.*PROT_WRITE\|PROT_EXEC|mprotect.*PROT_EXEC|sched_set.*(FIFO|RR))"
    )
    assert list(filter(forbidden.search, lines)) == []
    for line in lines:
        if line.startswith("openat") or CHANGES_FILES.search(line):
            for path in set(re.findall(r'"(/[^"]*)"', line)) - PRIVATE_DEVICES:
                is_denied = CHANGES_FILES.search(line) or path.startswith("/dev/")
                assert path.startswith((str(state), "/proc/self/")) or not is_denied, line


@contextlib.contextmanager
def traced_server(unit, folder, *flags):
    """Yields its URL and its process id. Afterwards the unit must allow all that it did."""
    trace, state = folder / "trace", folder / "state"
    state.mkdir()
    command = ["strace", "--follow-forks", "--quiet=all", "--string-limit=0", "--output", trace]
    command += [BINARY, "serve", "--listen=localhost:0", *flags]
    options = {"cwd": state, "env": environment({"TMPDIR": str(state)}), "text": True}
    with subprocess.Popen(command, stdout=subprocess.PIPE, **options) as strace:
        url = strace.stdout.readline().removeprefix("Listening on ").strip()
        assert url
        with trace.open() as lines:
            pid = int(lines.readline().split()[0])
        try:
            yield url, pid
        finally:
            os.kill(pid, signal.SIGTERM)
        assert strace.wait(PATIENCE) == 0
    check_trace(trace.read_text(), unit, state)


def command_on(url, *words):
    done = run_binary(*words, "--server", url)
    assert done.returncode == 0, done.stderr
    return done.stdout


def work(url):
    command_on(url, "generate", "--count=300")
    command_on(url, "generate", "--count=5", "--rate=100", "--seed=2")
    command_on(url, "list", "--seller=seller-0", "--from=2025-01-01", "--tz=Asia/Tokyo")
    command_on(url, "verify")
    command_on(url, "rebuild")
    urllib.request.urlopen(f"{url}/metrics").close()


def test_systemd_finds_no_fault_and_little_exposure(unit):
    assert analyze("verify", "--man=no", unit).stderr == ""
    analyze("security", "--offline=true", f"--threshold={MOST_EXPOSURE}", unit)


def test_it_admits_what_an_embedded_store_does(unit, tmp_path):
    with traced_server(unit, tmp_path) as (url, pid):
        work(url)
        eventually(lambda: command_on(url, "export", "--q=kettle"))
        urllib.request.urlopen(f"{url}/v1/reports?group_by=sku,day").close()


def test_it_admits_what_a_sharded_store_does(unit, tmp_path):
    with Database() as database, Single(tmp_path) as redis:
        flags = ["--store", database.url("shop"), "--shards=2"]
        flags += ["--redis", redis.url.replace("127.0.0.1", "localhost")]
        with traced_server(unit, tmp_path, *flags) as (url, _):
            work(url)
