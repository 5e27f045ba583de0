"""`log_servers.py mysql|mongodb COMMAND...` runs the command beside real databases for shared logs.

ORDERBASE_TEST_LOGS has three words for each database: a name, the URL of a user with the rights
that the docs give, and an administrator's URL. A schema's name takes the place of NAME in both.
"""

import contextlib
import os
import secrets
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "e2e"))

import mongodb_servers  # noqa: E402
from mysql_servers import MYSQLD, UNUSUAL, Database  # noqa: E402

SEMI_SYNC = "rpl_semi_sync_source" if MYSQLD else "rpl_semi_sync_master"
MYSQL_OPTIONS = {
    "mysql_binlog": [
        *["--log-bin=log", "--sync-binlog=1", "--binlog-format=STATEMENT"],
        *["--plugin-load=semisync_source.so"] * bool(MYSQLD),
        *[f"--{SEMI_SYNC}-wait-point=AFTER_COMMIT", f"--{SEMI_SYNC}-timeout=600000"],
    ],
    "mysql_unusual": [*UNUSUAL, "--max-allowed-packet=1M", "--max-prepared-stmt-count=0"],
}


def mysql(stack):
    for name, options in MYSQL_OPTIONS.items():
        database = stack.enter_context(Database(*options))
        database.sql("REVOKE DROP, ALTER ON `shop%`.* FROM shop@'127.0.0.1'")
        yield f"{name} {database.url('NAME')} mysql://root@/NAME?socket={database.socket}"


def mongodb(stack):
    key = stack.enter_context(tempfile.NamedTemporaryFile("w"))  # noqa: SIM115
    print(secrets.token_hex(), file=key, flush=True)
    replicas = stack.enter_context(mongodb_servers.replica_set(options=[f"--keyFile={key.name}"]))
    primary, password = replicas.primary(), secrets.token_hex()
    primary.client.admin.command("createUser", "root", pwd=password, roles=["root"])
    with primary.connect(username="root", password=password) as root:
        # Each test has a database of its own.
        root.admin.command("createUser", "shop", pwd=password, roles=["readWriteAnyDatabase"])
    shop, admin = (
        f"mongodb://{user}:{password}@{replicas.hosts}/NAME?authSource=admin"
        for user in ("shop", "root")
    )
    yield f"mongodb {shop} {admin}"


def main(engine, *command):
    with contextlib.ExitStack() as stack:
        logs = " ".join({"mysql": mysql, "mongodb": mongodb}[engine](stack))
        environment = os.environ | {"ORDERBASE_TEST_LOGS": logs}
        return subprocess.run(command, env=environment, check=False).returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
