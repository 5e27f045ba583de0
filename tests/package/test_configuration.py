"""The commented configuration, against the binary's table of settings."""

import re
import tomllib

import pytest
from support import ROOT, Server, run_binary

TEXT = (ROOT / "packaging/orderbase.toml").read_text()
SETTING = re.compile(r"^#(?=[a-z\[])", re.MULTILINE)
PARAGRAPHS = [text for text in TEXT.split("\n\n") if SETTING.search(text)]


def uncommented(text):
    return SETTING.sub("", text)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "orderbase.toml"


def test_it_has_every_key_and_no_other(file):
    file.write_text("colour = 1")
    refusal = run_binary("serve", "--config", file).stderr
    known = re.search(r"The keys here are (.*)", refusal)[1].split(", ")
    assert sorted(tomllib.loads(uncommented(TEXT))) == sorted(known)


def test_its_defaults_are_those_of_the_help():
    shown = run_binary("serve", "--help").stdout
    defaults = dict(re.findall(r"^  --([\w-]+) .*\(default (\S+)\)$", shown, re.MULTILINE))
    stated = tomllib.loads(uncommented(TEXT))
    assert "memory" in defaults
    assert {key: str(stated[key]) for key in defaults} == defaults


def test_it_loads_with_every_line_uncommented(file):
    # The example's secret is empty, so that it cannot be used as it stands.
    file.write_text(uncommented(TEXT).replace('secret = ""', 'secret = "chosen"'))
    done = run_binary("generate", "--count=1", "--output=-", "--config", file)
    assert done.returncode == 0, done.stderr


def test_a_server_starts_with_every_default_uncommented(file, tmp_path):
    file.write_text("\n".join(uncommented(text) for text in PARAGRAPHS if "example" not in text))
    flags = ["--config", file, "--data", tmp_path / "data", "--listen=127.0.0.1:0"]
    assert Server(flags, tmp_path / "log").start().stop() == 0
