"""What a request costs the databases."""

import contextlib
import re

from cluster import create, total
from imports import eventually, result


@contextlib.contextmanager
def statements(cluster):
    """Collects the text of what the databases are sent."""
    log = []
    for database in cluster.databases:
        database.sql("TRUNCATE mysql.general_log; SET GLOBAL log_output = 'TABLE', general_log = 1")
    yield log
    for database in cluster.databases:
        database.sql("SET GLOBAL general_log = 0")
        rows = database.sql("SELECT CAST(argument AS BINARY) FROM mysql.general_log")
        log += map(" ".join, rows)


@contextlib.contextmanager
def shards_read(cluster):
    """Collects the shards that statements name, but for the polling that every server does."""
    shards = set()
    with statements(cluster) as log:
        yield shards
    named = rf"{cluster.name}_(\d+)`\.`(?!head|relay)"
    shards.update(map(int, re.findall(named, " ".join(log))))


def rows_read(cluster):
    counters = [one.sql("SHOW GLOBAL STATUS LIKE 'Handler_read%'") for one in cluster.databases]
    return sum(int(value) for rows in counters for _, value in rows)


def test_a_front_office_read_touches_one_shard(cluster):
    server = cluster.serve()

    def touched_by(path):
        with shards_read(cluster) as shards:
            assert server.get(path).expect().get("data", True)
        return shards

    for shard, path in cluster.front_office_reads(server):
        # The server's own relay may repeat what /internal/settle has delivered, which adds shards
        # to one try. A read that needs a second shard needs it in every try.
        assert any(touched_by(path) == {shard} for _ in range(20)), path


def test_a_plain_order_reads_the_policy_once_and_no_table_of_money(cluster):
    server = cluster.serve()
    with statements(cluster) as log:
        server.request("PUT", "/v1/rules/r", {"prefix": "wallet", "min_balance": "0"}).expect()
        create(server)
    assert "IN (('policy'))" in " ".join(log)
    with statements(cluster) as log:
        create(server)
        server.post("/internal/settle").expect()
        server.get("/v1/accounts/shop/balances").expect()
    text = " ".join(log)
    assert "`ledger`" in text
    assert re.findall(r"'policy'|`(?:holds|hold_summaries|due|tags|stubs|batch_refs)`", text) == []


def test_a_large_seller_is_read_from_summaries(cluster, run):
    orders = 40_000
    run("generate", "--count", orders, "--hot-seller-share", 1, "--output", "orders.jsonl")
    assert result(cluster.run("import", "orders.jsonl", "--shards", 4, "--json"))["rows"] == orders
    server = cluster.serve()
    assert total(server, seller="seller-0") == orders
    for path in [
        "/v1/orders?seller=seller-0&status=paid&total=true",
        "/v1/orders?seller=seller-0&page=1000",
        "/v1/orders?seller=seller-0&symbol=XTS",
        "/v1/orders/counts?seller=seller-0&by=status&to=2025-01-01T06:00:00Z",
        "/v1/accounts/seller-0/balances?at=2025-01-01T06:00:00Z",
        "/v1/accounts/seller-0/entries?to=2025-01-01T06:00:00Z",
    ]:
        before = rows_read(cluster)
        server.get(path).expect()
        assert rows_read(cluster) - before < orders / 8, path


def test_the_cache_answers_and_is_never_stale(cluster, redis):
    one, other = cluster.serve("--redis", redis.url), cluster.serve("--redis", redis.url)
    stored = create(one)
    one.post("/internal/settle").expect()
    paths = [f"/v1/orders/{stored['id']}", "/v1/orders?buyer=ann", "/v1/orders?seller=shop"]

    def versions(server):
        replies = [server.get(path).expect() for path in paths]
        return [reply.get("data", [reply])[0]["version"] for reply in replies]

    def answers_from_the_cache():
        versions(one)
        with shards_read(cluster) as shards:
            versions(other)
        return not shards

    def change_to(version):
        one.patch(paths[0], {"detail": {"version": version}}).expect()
        assert versions(one)[:2] == [version, version]
        eventually(lambda: versions(other) == [version] * 3)

    eventually(answers_from_the_cache)
    change_to(2)
    redis.primary.call("FLUSHALL")
    change_to(3)
    eventually(answers_from_the_cache)
    redis.primary.kill()
    change_to(4)
    redis.primary.start()  # with the entries of version 3
    for _ in range(50):
        assert versions(one) == [4, 4, 4]
    # The other server is stale until `one` sends its queued invalidations. Expiry must not help.
    keep = "redis.call('select', 2) for _, key in ipairs(redis.call('keys', '*')) do "
    keep += "redis.call('persist', key) end"
    redis.primary.call("EVAL", keep, 0)
    eventually(lambda: versions(one) == versions(other) == [4, 4, 4])
    eventually(answers_from_the_cache)


def test_an_import_cannot_write_past_the_cache(cluster, redis, tmp_path):
    cluster.serve("--redis", redis.url)
    file = tmp_path / "a.csv"
    file.write_text("ref,buyer,seller,symbol,amount\n1,ann,shop,EUR,5\n")
    refused = cluster.run("import", file)
    assert refused.returncode == 2 and "--redis must name" in refused.stderr
    assert result(cluster.run("import", file, "--json", "--redis", redis.url))["created"] == 1
