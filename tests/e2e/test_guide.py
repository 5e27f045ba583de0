"""The manual's examples run as written, and print what their comments say."""

import re
import subprocess
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"


def blocks(text, language):
    return "".join(re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL))


def assert_prints_what_it_says(script, server):
    script = script.replace("http://127.0.0.1:7400", server.url)
    promised = re.findall(r"^# (.*)$", script, re.MULTILINE)

    printed = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script], capture_output=True, text=True, check=True
    )

    assert promised
    assert printed.stdout.splitlines() == promised


@pytest.mark.parametrize("page", ["guide.md", "counters.md", "backoffice.md"])
def test_a_page_prints_what_it_says(start_server, page):
    assert_prints_what_it_says(blocks((DOCS / page).read_text(), "sh"), start_server())


def test_the_exchange_runs_under_the_lifecycle_that_it_points_to(start_server, tmp_path):
    example = blocks((DOCS / "commands.md").read_text(), "toml")
    config = tmp_path / "exchange.toml"
    config.write_text(example[example.index("[lifecycle]") :])
    start, *sections = (DOCS / "guide.md").read_text().split("\n## ")
    (exchange,) = [section for section in sections if section.startswith("An exchange")]

    assert_prints_what_it_says(blocks(start + exchange, "sh"), start_server("--config", config))
