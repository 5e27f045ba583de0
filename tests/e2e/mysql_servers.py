"""Real MariaDB servers on loopback, or MySQL ones if ORDERBASE_TEST_MYSQLD names that program.

As a program, `mysql_servers.py COMMAND...` starts two and a Redis, and runs the command with their
URLs in ORDERBASE_TEST_MYSQL and ORDERBASE_TEST_REDIS. A store's name goes after each of the first.
"""

import contextlib
import functools
import getpass
import itertools
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from redis_servers import IN_URL, PASSWORD, Single, free_port, wait_until
from support import freeze

MYSQLD = os.environ.get("ORDERBASE_TEST_MYSQLD")
# As docs/mysql.md gives them.
RIGHTS = "SELECT, INSERT, UPDATE, DELETE, CREATE, DROP, ALTER"
SMALL = ["--innodb-buffer-pool-size=128M", "--innodb-file-per-table=0", "--performance-schema=0"]
SMALL += ["--skip-log-bin", "--mysqlx=0"] if MYSQLD else ["--innodb-log-file-size=32M"]
# No answer may depend on these.
UNUSUAL = [
    "--sql-mode=ANSI,NO_BACKSLASH_ESCAPES,PAD_CHAR_TO_FULL_LENGTH"
    + ("" if MYSQLD else ",ORACLE,EMPTY_STRING_IS_NULL"),
    "--character-set-server=gbk",
    "--collation-server=gbk_chinese_ci",
    "--default-time-zone=+05:30",
    "--transaction-isolation=READ-UNCOMMITTED",
    "--default-storage-engine=MyISAM",
    "--autocommit=0",
]

_names = itertools.count(1)


def new_name():
    return f"shop{next(_names)}"


@functools.cache
def empty_data():
    """A folder to copy, which is quicker than making another."""
    holder = tempfile.TemporaryDirectory()
    options = ["--no-defaults", f"--datadir={holder.name}/data", f"--user={getpass.getuser()}"]
    # A server that starts deletes the temporary tables that it finds, even another's.
    options += [f"--tmpdir={holder.name}"]
    if MYSQLD:
        command = [MYSQLD, *options, "--initialize-insecure"]
    else:
        command = ["mariadb-install-db", *options, "--skip-test-db", "--innodb-log-file-size=32M"]
        command += ["--auth-root-authentication-method=normal"]
    subprocess.run(command, check=True, capture_output=True)
    return holder


class Database:
    """One server, with a user `shop` who has only the rights that Orderbase needs."""

    def __init__(self, *options):
        self.holder = tempfile.TemporaryDirectory()
        self.folder = Path(self.holder.name)
        self.port = free_port()
        self.socket = self.folder / "socket"
        self.options = options
        shutil.copytree(Path(empty_data().name) / "data", self.folder / "data")
        self.start()
        for user in ("shop@'127.0.0.1'", "shop@localhost"):
            self.sql(f"CREATE USER {user} IDENTIFIED BY '{PASSWORD}'")
            self.sql(f"GRANT {RIGHTS} ON `shop%`.* TO {user}")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        self.holder.cleanup()

    def start(self):
        command = [MYSQLD or "/usr/sbin/mariadbd", "--no-defaults", f"--user={getpass.getuser()}"]
        command += [f"--datadir={self.folder}/data", f"--socket={self.socket}"]
        command += [f"--tmpdir={self.folder}"]
        command += [f"--port={self.port}", "--bind-address=127.0.0.1", "--skip-name-resolve"]
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen([*command, *SMALL, *self.options], stderr=log)
        wait_until(self.is_up)

    def is_up(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        return self._client("DO 0").returncode == 0

    def kill(self):
        self.process.kill()
        self.process.wait()

    @contextlib.contextmanager
    def down(self):
        self.kill()
        try:
            yield
        finally:
            self.start()

    def back_up(self, folder):
        with self.down():
            shutil.copytree(self.folder / "data", folder)

    def restore(self, folder):
        with self.down():
            shutil.rmtree(self.folder / "data")
            shutil.copytree(folder, self.folder / "data")

    @contextlib.contextmanager
    def frozen(self):
        freeze(self.process)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)

    def address(self, name):
        return f"127.0.0.1:{self.port}/{name}"

    def url(self, name):
        return f"mysql://shop:{IN_URL}@{self.address(name)}"

    def sql(self, statements):
        """The rows, as lists of text."""
        done = self._client(statements)
        assert done.returncode == 0, done.stderr
        return [line.split("\t") for line in done.stdout.splitlines()]

    def schemas(self, name):
        return [row[0] for row in self.sql(f"SHOW DATABASES LIKE '{name}\\_%'")]

    def _client(self, statements):
        return subprocess.run(
            ["mariadb", "--no-defaults", "-uroot", f"--socket={self.socket}", "-BN"],
            input=f"SET sql_mode = ''; SET autocommit = 1;\n{statements}",
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            check=False,
        )


def store_flags(databases, name):
    return [word for database in databases for word in ("--store", database.url(name))]


def run_with_servers(command):
    with (
        tempfile.TemporaryDirectory() as folder,
        Database() as first,
        Database(*UNUSUAL) as second,
        Single(folder) as redis,
    ):
        urls = {
            "ORDERBASE_TEST_MYSQL": f"{first.url('')} {second.url('')}",
            "ORDERBASE_TEST_REDIS": redis.url,
        }
        return subprocess.run(command, env=os.environ | urls, check=False).returncode


if __name__ == "__main__":
    sys.exit(run_with_servers(sys.argv[1:]))
