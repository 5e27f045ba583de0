"""The tools that read the OpenAPI document, and a server that asks for a token."""

import fcntl
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, environment

REQUIREMENTS = Path(__file__).with_name("requirements.txt")
TOOLS = ROOT / "build/openapi-tools"
LONGEST_RUN = 3600  # seconds


def install_tools():
    installed = TOOLS / REQUIREMENTS.name
    if installed.is_file() and installed.read_text() == REQUIREMENTS.read_text():
        return
    subprocess.run([sys.executable, "-m", "venv", "--clear", TOOLS], check=True)
    pip = [TOOLS / "bin/pip", "install", "--quiet", "--disable-pip-version-check", "--no-deps"]
    subprocess.run([*pip, "--requirement", REQUIREMENTS], check=True)
    installed.write_text(REQUIREMENTS.read_text())


@pytest.fixture(scope="session")
def tools():
    """The folder of the tools' programs, which the first test to need them installs."""
    TOOLS.parent.mkdir(exist_ok=True)
    with TOOLS.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        install_tools()
    return TOOLS / "bin"


@pytest.fixture
def run_tool(tools, tmp_path):
    """run_tool(name, *args, env=None) runs a tool in tmp_path, and returns its output. It must
    succeed."""

    def run(name, *args, env=None):
        done = subprocess.run(
            [tools / name, *map(str, args)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            cwd=tmp_path,
            env=environment({"no_proxy": "*"} | (env or {})),
            timeout=LONGEST_RUN,
            check=False,
        )
        if done.returncode != 0:
            pytest.fail(done.stdout, pytrace=False)
        return done.stdout

    return run


@pytest.fixture
def start_guarded(start_server):
    """As start_server, for a Server that has an admin's token, and sends it."""
    env = {"ORDERBASE_TOKEN": "0f5e8d2c7a1b4963"}
    return lambda *args, **options: start_server(*args, env=env, **options)
