"""Checks on which of MongoDB's shards a request reaches."""

import contextlib
from collections import Counter

from cluster import balance, create
from imports import eventually


@contextlib.contextmanager
def profiled(cluster):
    """Collects (shard, command) for all that touches the rows, but for every server's polling."""
    databases = {one.name: one.primary().client[cluster.name] for one in cluster.mongodb.shards}
    for database in databases.values():
        database.system.profile.drop()
        database.command("profile", 2)
    commands = []
    yield commands
    for name, database in databases.items():
        database.command("profile", 0)
        for entry in database.system.profile.find({"ns": f"{cluster.name}.rows"}):
            text = str(entry["command"])
            if any(f"\\t{table}" in text for table in ("orders", "lists", "ledger", "refs", "sum")):
                commands.append((name, entry["command"]))


def stages_of(plan):
    return [plan["stage"], *(stages_of(plan["inputStage"]) if "inputStage" in plan else [])]


def assert_reads_reach_one_shard(cluster, server, home_of):
    for shard, path in cluster.front_office_reads(server):
        with profiled(cluster) as commands:
            assert server.get(path).expect().get("data", True)
        assert {name for name, _ in commands} == {home_of(shard)}, path
        for name, command in commands:
            query = {key: command[key] for key in ("find", "filter", "sort") if key in command}
            plan = cluster.database.command("explain", query)["queryPlanner"]["winningPlan"]
            assert plan["stage"] == "SINGLE_SHARD", path
            [part] = plan["shards"]
            stages = stages_of(part["winningPlan"])
            assert part["shardName"] == name
            assert stages[-1] in ("IXSCAN", "EXPRESS_IXSCAN", "IDHACK") and "SORT" not in stages


def commits_by_kind(cluster):
    kinds = cluster.mongodb.client.admin.command("serverStatus")["transactions"]["commitTypes"]
    return Counter({kind: counts["initiated"] for kind, counts in kinds.items()})


def assert_writes_reach_one_shard(cluster, server):
    before = commits_by_kind(cluster)
    parties = cluster.parties(server)
    for party in parties:
        create(server, ref="one-shard", buyer=party, seller="payee")
    eventually(lambda: balance(server, "payee") == 10 * len(parties))
    assert set(commits_by_kind(cluster) - before) == {"singleShard"}
