"""A few seconds of the soak, and proof that it can fail."""

import os
import re
import subprocess
import sys

from support import ROOT


def soak(tmp_path, *flags):
    command = [sys.executable, ROOT / "tests/soak/soak.py", "--seed=1", "--life=0.7", *flags]
    env = os.environ | {"TMPDIR": str(tmp_path)}
    return subprocess.run(command, env=env, capture_output=True, text=True, check=False)


def test_no_acknowledged_write_is_lost(tmp_path):
    done = soak(tmp_path, "--minutes=0.1")
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.search(r"writes acknowledged: +[1-9].*\nwrites lost: +0\n", done.stdout)
    assert re.search(r"orders of the racing traders: +[1-9]", done.stdout)


def test_it_notices_a_store_that_has_gone_back(tmp_path):
    done = soak(tmp_path, "--minutes=0.1", "--sabotage")
    assert done.returncode == 1
    assert "Traceback" not in done.stderr
