"""Fixtures for tests of what gets installed."""

import os
import shutil
import subprocess

import pytest

pytest.register_assert_rewrite("demo", "places")

from places import ThrowawayRoot  # noqa: E402
from support import BINARY, ROOT  # noqa: E402


@pytest.fixture(scope="session")
def package():
    found = list((ROOT / "build").glob("orderbase_*.deb"))
    assert len(found) == 1, "run ./dev package"
    return found[0]


@pytest.fixture
def system(tmp_path, package):
    """A throwaway copy of this system that never had Orderbase, with /tmp/orderbase.deb."""
    if subprocess.run(["unshare", "--mount", "true"], check=False).returncode != 0:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("only root can install a package")
    with ThrowawayRoot(tmp_path) as root:
        root.run("dpkg", "--purge", "orderbase")
        root.run("sh", "-c", "userdel orderbase; rm -rf /etc/orderbase /var/lib/orderbase")
        shutil.copy(package, root.file("/tmp/orderbase.deb"))
        yield root


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    """Where this build has been installed."""
    folder = tmp_path_factory.mktemp("installed") / "a prefix"
    subprocess.run(["cmake", "--install", BINARY.parent, "--prefix", folder], check=True)
    return folder
