"""The manual's examples run as written, and print what their comments say."""

import re
import subprocess
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize("page", ["guide.md", "counters.md", "backoffice.md"])
def test_a_page_prints_what_it_says(start_server, page):
    server = start_server()
    script = "".join(re.findall(r"```sh\n(.*?)```", (DOCS / page).read_text(), re.DOTALL))
    script = script.replace("http://127.0.0.1:7400", server.url)
    promised = re.findall(r"^# (.*)$", script, re.MULTILINE)

    printed = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script], capture_output=True, text=True, check=True
    )

    assert promised
    assert printed.stdout.splitlines() == promised
