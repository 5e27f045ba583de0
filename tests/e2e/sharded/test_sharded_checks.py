"""Verify and repair, from the command line and on a schedule."""

import json
import signal
import subprocess

from cluster import Load, balance, create
from imports import eventually
from support import BINARY, environment


def test_planted_damage_is_repaired_under_live_writes(cluster):
    server = cluster.serve()
    parties = cluster.parties(server)
    for amount in "123":
        create(server, buyer=parties[0], seller=parties[1], amount=amount)
    eventually(lambda: balance(server, parties[1]) == 6)
    mine = f"party = '{parties[1]}'"
    cluster.sql(
        1,
        f"DELETE FROM ledger WHERE {mine} AND amount = '1';"
        f"UPDATE ledger SET amount = '20' WHERE {mine} AND amount = '2';"
        f"INSERT INTO ledger VALUES ('{parties[1]}', '2020-01-01', 5, 1, 1, 0, '', 'x', 'GBP', 7)",
    )
    with Load([server]) as load:
        found = cluster.verify(status=3)["examples"]
        ledger = [one for one in found if one["what"] == "ledger entry"]
        assert [one["party"] for one in ledger] == [parties[1]] * 3
        assert cluster.verify("--repair", status=3)["repaired"] >= 3
        assert cluster.run("rebuild").returncode == 0
        assert cluster.verify()["examples"] == []
    assert balance(server, parties[1]) == 6
    load.check(server)


def test_a_throttled_verify_goes_on_where_it_was_stopped(cluster, run):
    server = cluster.serve()
    run("generate", "--count", 2000, "--server", server.url)

    def progress():
        rows = cluster.sql(0, "SELECT value FROM meta WHERE name = 'verify/run/full'")
        return json.loads(rows[0][0])["report"]["orders"] if rows else 0

    command = [BINARY, "verify", "--rate", "100", *cluster.flags]
    with subprocess.Popen(command, env=environment(), stderr=subprocess.DEVNULL) as slow:
        eventually(progress)
        assert "running already" in cluster.run("verify").stderr
        slow.send_signal(signal.SIGINT)
    assert slow.returncode == 1
    assert 0 < progress() < 2000

    # The damage is in the part already checked, so only a verify from the start finds it.
    cluster.sql(0, "DELETE FROM refs LIMIT 1")
    assert cluster.verify()["orders"] == 2000
    assert cluster.verify(status=3)["differences"] == 1


def test_scheduled_checks_show_in_the_system_state(cluster):
    flags = ["--verify-every", "1d", "--verify-changes-every", "1s", "--verify-continuously"]
    server = cluster.serve(*flags)

    def state(kind, field):
        return (server.get("/internal/system").expect()[kind] or {}).get(field)

    eventually(lambda: state("last_verify", "at") and state("continuous_verify", "at"))
    # Simulate a relay that writes wrong rows.
    parties = cluster.parties(server)
    cluster.sql(
        1, "CREATE TRIGGER skim BEFORE INSERT ON ledger FOR EACH ROW SET NEW.amount = '9.99'"
    )
    create(server, buyer=parties[0], seller=parties[1])
    eventually(lambda: state("continuous_verify", "differences"))
    eventually(lambda: state("last_incremental_verify", "differences"))
    assert "the continuous verify found" in server.log.read_text()
