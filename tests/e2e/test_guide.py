"""The manual's examples run as written, and print what their comments say."""

import re
import subprocess
from pathlib import Path

import pytest
from support import PATIENCE

DOCS = Path(__file__).parents[2] / "docs"
# Makes each request wait for a sharded store's relay, as the time between typed commands does.
AWAIT_RELAY = """curl() {
  command curl -sf -X POST "${api%/v1}/internal/settle" >/dev/null
  command curl "$@"
}
"""


def blocks(text, language):
    return "".join(re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL))


def script_of(flow):
    """The guide's first lines, and one of its sections."""
    start, *sections = (DOCS / "guide.md").read_text().split("\n## ")
    (section,) = [section for section in sections if section.startswith(flow)]
    return blocks(start + section, "sh")


def assert_prints_what_it_says(script, server):
    script = AWAIT_RELAY * server.awaits_relay + script.replace("http://127.0.0.1:7400", server.url)
    promised = re.findall(r"^# (.*)$", script, re.MULTILINE)

    command = ["bash", "-euo", "pipefail", "-c", script]
    printed = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, check=False)

    assert promised
    assert (printed.stdout.splitlines(), printed.returncode) == (promised, 0), printed.stderr


@pytest.mark.parametrize("page", ["guide.md", "counters.md", "backoffice.md"])
def test_a_page_prints_what_it_says(start_server, page):
    assert_prints_what_it_says(blocks((DOCS / page).read_text(), "sh"), start_server())


@pytest.mark.parametrize("flow", ["A marketplace", "A wallet"])
def test_a_flow_runs_by_itself_on_every_store(server, flow):
    assert_prints_what_it_says(script_of(flow), server)


def test_the_flash_sale_runs_by_itself(start_server):
    assert_prints_what_it_says(script_of("A flash sale"), start_server())


def test_the_exchange_runs_under_the_lifecycle_that_it_points_to(start_server, tmp_path):
    example = blocks((DOCS / "commands.md").read_text(), "toml")
    config = tmp_path / "exchange.toml"
    config.write_text(example[example.index("[lifecycle]") :])

    assert_prints_what_it_says(script_of("An exchange"), start_server("--config", config))
