"""`cmake --install`, as docs/install.md gives it."""

import os
import shutil
import stat
import subprocess

import pytest
from demo import check_demo
from places import SYSTEM_PATH, Folder
from support import BINARY, ROOT
from unit import values

INSTALLED = [
    "bin/orderbase",
    "lib/systemd/system/orderbase.service",
    "lib/sysusers.d/orderbase.conf",
    "share/bash-completion/completions/orderbase.bash",
    "share/doc/orderbase/docs/install.md",
    "share/doc/orderbase/examples/orderbase.toml",
    "share/fish/vendor_completions.d/orderbase.fish",
    "share/man/man1/orderbase.1",
    "share/zsh/site-functions/_orderbase",
]


def install_under(folder, prefix):
    command = ["cmake", "--install", BINARY.parent, "--prefix", prefix]
    subprocess.run(command, env=os.environ | {"DESTDIR": str(folder)}, check=True)


def test_a_clone_installs_what_runs_the_demo(tmp_path):
    """It builds the last commit, and quickly if the compiler's cache has seen that."""
    clone, prefix = tmp_path / "clone", tmp_path / "prefix"
    subprocess.run(["git", "clone", "--quiet", "--depth=1", ROOT.as_uri(), clone], check=True)
    for arguments in (
        ["--preset", "release", "-DORDERBASE_TESTS=OFF"],
        ["--build", "--preset", "release", "--parallel", os.environ.get("JOBS", "2")],
        ["--install", "build/release", "--prefix", prefix],
    ):
        subprocess.run(["cmake", *arguments], cwd=clone, check=True)
    shutil.rmtree(clone)

    check_demo(Folder(tmp_path, f"{prefix}/bin:{SYSTEM_PATH}"))


@pytest.mark.parametrize(
    ("prefix", "etc"),
    [("/usr", "/etc"), ("/usr/local", "/usr/local/etc"), ("/opt/shop/", "/etc/opt/shop")],
)
def test_files_go_where_the_prefix_says(tmp_path, prefix, etc):
    install_under(tmp_path, prefix)

    top = tmp_path / prefix[1:]
    assert [name for name in INSTALLED if not (top / name).is_file()] == []
    configuration = f"{etc}/orderbase/orderbase.toml"
    assert stat.S_IMODE((tmp_path / configuration[1:]).stat().st_mode) == 0o640
    assert values(top / "lib/systemd/system/orderbase.service", "ExecStart") == [
        f'"{prefix.rstrip("/")}/bin/orderbase" serve --config "{configuration}"'
    ]


def test_installing_again_keeps_the_configuration(tmp_path):
    install_under(tmp_path, "/usr")
    configuration = tmp_path / "etc/orderbase/orderbase.toml"
    configuration.write_text('memory = "1GiB"\n')

    install_under(tmp_path, "/usr")

    assert configuration.read_text() == 'memory = "1GiB"\n'
