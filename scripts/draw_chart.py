"""Prints the README's chart, as SVG, from the first table of docs/performance.md."""

import re
from collections.abc import Iterator
from html import escape
from pathlib import Path

FIGURES = Path(__file__).parents[1] / "docs/performance.md"
WORKS = (
    "Single creates, one hot seller",
    "Creates in batches of 500",
    "Mixed reads",
    "Import from CSV, ready to query",
    "Large seller: page 25,000",
    "Disk an order",
)
COLOURS = {"Orderbase": "#0b6bcb", "PostgreSQL": "#8c959f", "MariaDB": "#8c959f"}
PANEL_WIDTH, PANEL_HEIGHT, MARGIN = 400, 104, 16
NAME_WIDTH, LONGEST_BAR, ROW_HEIGHT = 84, 220, 21


def figures_of(work: str, page: str) -> list[str]:
    row = next(line for line in page.splitlines() if line.startswith(f"| {work} |"))
    return [cell.strip() for cell in row.split("|")[2:5]]


def size_of(figure: str) -> float:
    number = float(re.sub(r"[^\d.]", "", figure))
    return number * 1000 if figure.endswith(" s") else number


def panel(work: str, figures: list[str]) -> Iterator[str]:
    hint = "" if figures[0].endswith("/s") else " (less is better)"
    yield f'<text y="14" font-weight="600">{escape(work + hint)}</text>'
    largest = max(map(size_of, figures))
    for row, (name, figure) in enumerate(zip(COLOURS, figures, strict=True)):
        top = 24 + row * ROW_HEIGHT
        width = max(1, round(LONGEST_BAR * size_of(figure) / largest))
        yield f'<text y="{top + 12}">{name}</text>'
        colour = COLOURS[name]
        yield f'<rect x="{NAME_WIDTH}" y="{top}" width="{width}" height="15" fill="{colour}"/>'
        yield f'<text x="{NAME_WIDTH + width + 6}" y="{top + 12}">{escape(figure)}</text>'


def chart(page: str) -> Iterator[str]:
    width, height = 2 * PANEL_WIDTH + MARGIN, len(WORKS) // 2 * PANEL_HEIGHT + MARGIN
    yield (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        'font-family="sans-serif" font-size="13" fill="#1f2328">'
    )
    yield '<rect width="100%" height="100%" rx="6" fill="#fff"/>'
    for index, work in enumerate(WORKS):
        left, top = MARGIN + index % 2 * PANEL_WIDTH, MARGIN + index // 2 * PANEL_HEIGHT
        yield f'<g transform="translate({left} {top})">'
        yield from panel(work, figures_of(work, page))
        yield "</g>"
    yield "</svg>"


if __name__ == "__main__":
    print("\n".join(chart(FIGURES.read_text(encoding="utf-8"))))
