"""The README, its Chinese twin and its chart say what docs/performance.md does."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
ENGLISH, CHINESE = ((ROOT / name).read_text() for name in ("README.md", "README.zh-CN.md"))


def commands_in(page):
    blocks = re.findall(r"```sh\n(.*?)```", page, re.DOTALL)
    return [re.sub(r" +#.*", "", block) for block in blocks]


def links_in(page):
    return [link for link in re.findall(r"]\((.*?)\)", page) if not link.startswith("README")]


def figures_in(page):
    return re.findall(r"^\|[^|]+\| (\d[^|]*) \| (\d[^|]*×) \|$", page, re.MULTILINE)


@pytest.mark.parametrize("parts_in", [commands_in, links_in, figures_in])
def test_the_twins_agree(parts_in):
    assert parts_in(ENGLISH) == parts_in(CHINESE) != []


def test_the_figures_are_the_measured_ones():
    rows = (ROOT / "docs/performance.md").read_text().splitlines()
    for figure, lead in figures_in(ENGLISH):
        assert any(f"| {figure} |" in row and f"| {lead} |" in row for row in rows), figure


def test_the_chart_is_drawn_from_them():
    drawn = subprocess.check_output([sys.executable, ROOT / "scripts/draw_chart.py"], text=True)
    assert drawn == (ROOT / "docs/images/comparison.svg").read_text()
