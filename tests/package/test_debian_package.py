"""The package, as dpkg installs, upgrades and removes it."""

import contextlib
import json
import shlex
import subprocess

import pytest
from demo import check_demo
from unit import values

CONFIGURATION = "/etc/orderbase/orderbase.toml"
UNIT = "/usr/lib/systemd/system/orderbase.service"
ENABLED = "/etc/systemd/system/multi-user.target.wants/orderbase.service"
ORDER = {"ref": "A-1", "buyer": "ada", "seller": "shop", "symbol": "GBP", "amount": "12.50"}


def install(system, package="/tmp/orderbase.deb"):
    return system.run("dpkg", "--install", "--force-confold", package)


@pytest.fixture
def installed(system):
    install(system)
    return system


@contextlib.contextmanager
def service(system):
    """Does what the unit tells systemd to do."""
    [command], [user], [state] = (
        values(system.file(UNIT), key) for key in ("ExecStart", "User", "StateDirectory")
    )
    system.run("install", "-d", "-m750", "-o", user, "-g", user, f"/var/lib/{state}")
    as_user = ["setpriv", f"--reuid={user}", f"--regid={user}", "--init-groups"]
    with system.running(*as_user, *shlex.split(command)) as (output, send):
        assert output.readline() == "Listening on http://127.0.0.1:7400\n"
        yield send


def create_order(system):
    return system.run("curl", "-sSf", "127.0.0.1:7400/v1/orders", "-d", json.dumps(ORDER))


def stored_refs(system):
    page = system.run("orderbase", "list", "--seller=shop", "--json")
    return [order["ref"] for order in json.loads(page)["data"]]


def next_version(system):
    """The package with a later version and another configuration file."""
    script = f"""dpkg-deb --raw-extract /tmp/orderbase.deb /tmp/next
        sed -i 's/^Version: .*/&+1/' /tmp/next/DEBIAN/control
        echo '# A new setting' >>/tmp/next{CONFIGURATION}
        dpkg-deb -Znone --build /tmp/next"""
    system.run("sh", "-ec", script)
    return "/tmp/next.deb"


def test_it_runs_the_demo(installed):
    assert installed.run("sh", "-c", "command -v orderbase") == "/usr/bin/orderbase\n"
    check_demo(installed)


def test_it_depends_on_each_library_that_it_loads(package, installed):
    depends = subprocess.check_output(["dpkg-deb", "--field", package, "Depends"], text=True)
    headers = installed.run("objdump", "--private-headers", "/usr/bin/orderbase")
    libraries = [line.split()[1] for line in headers.splitlines() if "NEEDED" in line]
    assert libraries
    for library in libraries:
        owners = installed.run("dpkg-query", "--search", f"*-linux-gnu/{library}")
        fields = "--showformat=${Package}, ${Provides}"
        names = installed.run("dpkg-query", "--show", fields, owners.split(":")[0]).split(", ")
        assert set(names) & set(depends.replace(",", "").split()), library
    assert "no symbols" in installed.run("nm", "/usr/bin/orderbase")


def test_the_system_finds_its_parts(installed):
    assert installed.file(ENABLED).is_symlink()
    assert installed.run("systemd-analyze", "verify", UNIT) == ""
    assert installed.run("man", "--where", "orderbase") == "/usr/share/man/man1/orderbase.1.gz\n"
    loading = "source /usr/share/bash-completion/bash_completion; _completion_loader orderbase"
    assert "-F _orderbase" in installed.run("bash", "-c", f"{loading}; complete -p orderbase")
    loading = "autoload compinit; compinit -D -u"
    assert installed.run("zsh", "-fc", f"{loading}; echo $_comps[orderbase]") == "_orderbase\n"
    assert "serve\t" in installed.run("env", "HOME=/tmp", "fish", "-c", "complete -C 'orderbase s'")


def test_an_upgrade_keeps_the_orders_and_what_the_administrator_chose(installed):
    with service(installed):
        create_order(installed)
    edited = installed.file(CONFIGURATION).read_text().replace('#memory = "2GiB"', 'memory = "1G"')
    installed.file(CONFIGURATION).write_text(edited)
    installed.file(ENABLED).unlink()

    install(installed, next_version(installed))

    assert installed.file(CONFIGURATION).read_text() == edited
    assert installed.file(CONFIGURATION + ".dpkg-dist").exists()
    assert not installed.file(ENABLED).is_symlink()
    with service(installed):
        assert stored_refs(installed) == ["A-1"]


def test_only_the_service_and_root_read_the_configuration(installed):
    def check():
        assert installed.run("stat", "-c%U:%G %a", CONFIGURATION) == "root:orderbase 640\n"
        assert int(installed.run("id", "--user", "orderbase")) < 1000

    check()
    install(installed, next_version(installed))
    assert installed.file(CONFIGURATION).read_text().endswith("# A new setting\n")
    check()


def test_a_purge_keeps_the_orders_for_the_next_installation(installed):
    with service(installed):
        create_order(installed)

    assert "Keeping the stored orders" in installed.run("dpkg", "--purge", "orderbase")

    for gone in "/usr/bin/orderbase", "/etc/orderbase", "/usr/share/doc/orderbase", UNIT:
        assert not installed.file(gone).exists()
    assert not installed.file(ENABLED).is_symlink()
    install(installed)
    with service(installed):
        assert stored_refs(installed) == ["A-1"]
