"""Rewrites the generated tables of the manual from what a binary says about itself.

    python3 scripts/write_reference.py BINARY PAGE...

A table stands between the lines `<!-- generated: NAME -->` and `<!-- end -->`. NAME is `routes`,
`commands`, `settings`, or a command, for that command's own options.
"""

import http.client
import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

BLOCK = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
ROFF_ESCAPES = {r"\fB": "", r"\fI": "", r"\fR": "", r"\-": "-", r"\(aq": "'", r"\(ti": "~"}


def table(headings: list[str], rows: Iterable[list[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    cells = [" | ".join(cell.replace("|", r"\|") for cell in line) for line in lines]
    return "".join(f"| {line} |\n" for line in cells)


def openapi_document(binary: Path) -> Any:
    with tempfile.TemporaryDirectory() as data:
        flags = ["--data", data, "--listen=127.0.0.1:0", "--memory=128MiB", "--no-backoffice"]
        env: dict[str, str] = {}  # keeps the caller's settings and token out
        with subprocess.Popen([binary, "serve", *flags], stdout=subprocess.PIPE, env=env) as server:
            try:
                assert server.stdout
                port = int(server.stdout.readline().rpartition(b":")[2])
                connection = http.client.HTTPConnection("127.0.0.1", port)
                connection.request("GET", "/openapi.json")
                return json.load(connection.getresponse())
            finally:
                server.kill()


def route_table(document: Any) -> str:
    tags = [tag["name"] for tag in document["tags"]]
    rows = []
    for path, item in document["paths"].items():
        for method in item.keys() - {"parameters"}:
            operation = item[method]
            summary = operation["summary"].replace("this document", "the OpenAPI document")
            row = [f"`{method.upper()} {path}`", operation.get("x-role", "none"), summary]
            rows.append((tags.index(operation["tags"][0]), path, row))
    return table(["Route", "Role", "Purpose"], [row for _, _, row in sorted(rows)])


def command_tables(binary: Path) -> dict[str, str]:
    """Reads the manual page, because the layout of --help changes with the version of CLI11."""
    manual = subprocess.check_output([binary, "manual"], text=True)
    for escape, text in ROFF_ESCAPES.items():
        manual = manual.replace(escape, text)
    variables = {flag: name for name, flag in re.findall(r"\.B (\w+)\nAs (\S+)\.\n", manual)}
    tables, commands, settings = {}, [], {}
    for name, summary, entries in re.findall(
        r"\.SS (\w+)\n.*\n\.PP\n(.*)\.\n((?:\.TP\n.*\n.*\n)*)", manual
    ):
        commands.append([f"`{name}`", summary])
        options = []
        for usage, meaning in re.findall(r"\.TP\n(.*)\n(.*)\.\n", entries):
            if variable := variables.get(usage.split()[0]):
                settings[variable] = [f"`{usage}`", f"`{variable}`", meaning]
            else:
                options.append([f"`{usage}`", meaning])
        tables[name] = table(["Option", "Meaning"], options)
    tables["commands"] = table(["Command", "Purpose"], commands)
    tables["settings"] = table(["Flag", "Variable", "Meaning"], settings.values())
    return tables


def main(binary: Path, *pages: Path) -> None:
    tables = command_tables(binary) | {"routes": route_table(openapi_document(binary))}
    for page in pages:
        text = page.read_text(encoding="utf-8")
        text = BLOCK.sub(lambda block: f"{block[1]}\n{tables[block[2]]}\n{block[3]}", text)
        page.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
