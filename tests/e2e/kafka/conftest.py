"""Fixtures for tests with Kafka."""

import pytest


@pytest.fixture
def bridged(broker, start_server, tmp_path):
    """bridged(*flags, **options) starts a server whose group soon gives up on a killed member."""
    config = tmp_path / "kafka.toml"
    config.write_text(
        f'kafka = "{broker.address}"\n[librdkafka.consumer]\ngroup.id = "{tmp_path.name}"\n'
        "session.timeout.ms = 2000\nheartbeat.interval.ms = 200\n"
    )
    return lambda *flags, **options: start_server("--config", config, *flags, **options)
