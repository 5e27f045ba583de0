"""Fixtures for tests with Kafka."""

import pytest


@pytest.fixture
def bridged(broker, start_server, tmp_path):
    """bridged(*flags, **options) starts a server whose group soon gives up on a killed member."""

    def start(*flags, session_ms=2000, **options):
        (tmp_path / "kafka.toml").write_text(
            f'kafka = "{broker.address}"\n[librdkafka.consumer]\ngroup.id = "{tmp_path.name}"\n'
            f"session.timeout.ms = {session_ms}\nheartbeat.interval.ms = 200\n"
        )
        return start_server("--config", "kafka.toml", *flags, **options)

    return start
