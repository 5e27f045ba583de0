"""What this build offers, by name."""

import re

from support import ROOT, run_binary

CONSTANT = re.compile(r"constexpr \S+ (k\w*Format(?:Version)?|kRulesVersion) = (\d+);")


def format_versions():
    return {
        f"{file.relative_to(ROOT / 'src').with_suffix('')} {name}": int(version)
        for file in sorted((ROOT / "src").rglob("*.[ch]*"))
        for name, version in CONSTANT.findall(file.read_text())
    }


def flags():
    def names(pattern, *words):
        return re.findall(pattern, run_binary(*words, "--help").stdout, re.MULTILINE)

    commands = names(r"^  ([a-z]+)  +[A-Z]")
    return [
        f"{command} {flag}" for command in commands for flag in names(r"^  (--[\w-]+)", command)
    ]


def routes(server):
    return [
        f"{route['role']} {route['method']} {route['path']} {parameter}".strip()
        for route in server.get("/internal/routes").expect()["data"]
        for parameter in ["", *route["parameters"]]
        if not route["path"].startswith("/internal")
    ]
