"""Fixtures for tests of tokens and TLS."""

import pytest
from guarded import tokens_toml


@pytest.fixture
def config(tmp_path):
    """A configuration file with a token for each role."""
    path = tmp_path / "tokens.toml"
    path.write_text(tokens_toml())
    return path


@pytest.fixture
def guarded(start_server, config):
    return start_server("--config", config)
