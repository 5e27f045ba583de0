"""The upgrade of a store that the first release wrote to MySQL."""

import gzip
import re

import pytest
from cluster import balance, create
from imports import result
from mysql_servers import Database
from shop import all_at_once
from support import ROOT

DUMP = ROOT / "tests/e2e/promises/1/mysql.sql.gz"


@pytest.fixture
def released():
    with Database() as database:
        database.sql(gzip.decompress(DUMP.read_bytes()).decode())
        yield database


def definitions(database, schema):
    tables = [row[0] for row in database.sql(f"SHOW TABLES FROM {schema}")]
    return database.sql(";".join(f"SHOW COLUMNS FROM {schema}.{table}" for table in tables))


def format_of(database):
    return int(database.sql("SELECT format FROM shop.orderbase_store")[0][0])


def lets_format_1_write(database, schema):
    """Each transaction of format 1 starts with this query, and fails unless field 8 is a time."""
    [head] = database.sql(f"SELECT h.*, UTC_TIMESTAMP(3) FROM {schema}.head h WHERE id = 1")
    return re.fullmatch(r"\d{4}-.{18}", head[7]) is not None


def test_only_a_server_or_an_import_upgrades_and_older_writers_then_fail(
    released, run, start_server
):
    flags = ["--store", released.url("shop")]
    schemas = released.schemas("shop")
    exported = run("export", *flags).stdout
    assert exported
    assert "orderbase serve" in run("verify", *flags).stderr
    assert format_of(released) == 1
    assert all(lets_format_1_write(released, schema) for schema in schemas)

    servers = all_at_once(2, lambda _: start_server(*flags, store=None))
    assert format_of(released) == 2
    assert not any(lets_format_1_write(released, schema) for schema in schemas)
    assert run("export", *flags).stdout == exported
    fee = [{"name": "fee", "from": "imported", "to": "platform", "symbol": "PTS", "amount": "1"}]
    create(servers[0], buyer="imported", created_at="2024-01-01T00:00:01Z", legs=fee)
    servers[1].post("/internal/settle").expect()
    assert balance(servers[1], "platform") == 1
    assert result(run("verify", "--json", *flags))["examples"] == []
    for server in servers:
        assert server.stop() == 0


def test_an_upgrade_that_failed_halfway_ends_with_the_tables_of_a_new_store(
    released, run, start_server
):
    flags = ["--store", released.url("shop")]
    schemas = released.schemas("shop")
    obstacle = f"{schemas[-1]}.ledger"
    released.sql(f"ALTER TABLE {obstacle} CHANGE is_credit side BIGINT UNSIGNED NOT NULL")
    assert "is_credit" in run("serve", "--listen", "127.0.0.1:0", *flags).stderr
    assert format_of(released) == 1
    assert not lets_format_1_write(released, schemas[0])

    released.sql(f"ALTER TABLE {obstacle} CHANGE side is_credit BIGINT UNSIGNED NOT NULL")
    assert start_server(*flags, store=None).stop() == 0
    assert result(run("verify", "--json", *flags))["examples"] == []
    assert start_server("--store", released.url("shopnew"), "--shards", 1, store=None).stop() == 0
    for schema in schemas:
        assert definitions(released, schema) == definitions(released, "shopnew_0000")
