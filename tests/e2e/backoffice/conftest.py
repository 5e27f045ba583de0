import pytest


@pytest.fixture(scope="session")
def store():
    """Only this one has a back office inside its server."""
    return "embedded"
