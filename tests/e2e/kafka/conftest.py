"""Fixtures for tests with Kafka."""

import pytest


@pytest.fixture
def bridged(broker, start_server):
    """bridged(*flags, **options) starts a server that knows the broker."""
    return lambda *flags, **options: start_server("--kafka", broker.address, *flags, **options)
