"""Includes point down the lists of folders and parts, and a library stays in its folder."""

import re
from functools import cache
from pathlib import PurePath

import pytest
from support import ROOT

TOP = re.search(r"set\(folders ([^)]+)\)", (ROOT / "CMakeLists.txt").read_text())[1].split()
FOLDERS = [f"src/{folder}" for folder in TOP] + ["bench"]
HOMES = {
    "rocksdb/": "kv",
    "boost/beast": "http",
    "curl/": "http",
    "hiredis": "redis",
    "mysql.h": "store/mysql",
    "mongoc/": "store/mongodb",
    "bson/": "store/mongodb",
    "sqlite3": "backoffice importer",
    "librdkafka/": "kafka",
}


@cache
def parts_of(folder):
    listed = re.search(r"\bPARTS\s([^A-Z)]+)", (ROOT / folder / "CMakeLists.txt").read_text())
    return listed[1].split() if listed else []


def folder_of(path):
    return next(str(folder) for folder in PurePath(path).parents if str(folder) in FOLDERS)


def level_of(path):
    folder = folder_of(path)
    parts, (part, *below) = parts_of(folder), PurePath(path).relative_to(folder).parts
    assert part in parts or not below, f"{folder}/CMakeLists.txt does not list {part}"
    return FOLDERS.index(folder), parts.index(part) if part in parts else len(parts)


def faults_in(path, text):
    in_bench = path.startswith("bench/")
    for quote, header in re.findall(r'^#include ([<"])(.+)[>"]', text, re.MULTILINE):
        root = "bench" if in_bench and (ROOT / "bench" / header).exists() else "src"
        if quote == '"' and level_of(f"{root}/{header}") > level_of(path):
            yield f"{path} includes {header}, from a higher layer"
        if quote == '"' and path.startswith("src/redis/") and header.startswith("http/"):
            yield f"{path} includes {header}, though Redis speaks no HTTP"
        for library, home in HOMES.items():
            is_home = in_bench or folder_of(path).removeprefix("src/") in home.split()
            if quote == "<" and header.startswith(library) and not is_home:
                yield f"{path} includes {header}, which belongs in {home}"


def test_the_sources_keep_to_their_layers():
    files = [*(ROOT / "src").rglob("*"), *(ROOT / "bench").rglob("*")]
    files = [file for file in files if file.suffix in (".h", ".cpp")]
    assert len(files) > 100
    found = [faults_in(str(file.relative_to(ROOT)), file.read_text()) for file in files]
    assert [fault for faults in found for fault in faults] == []


@pytest.mark.parametrize(
    "header",
    [
        '"api/server.h"',
        '"store/mysql/open.h"',
        '"store/sharded/verify/checkpoint.h"',
        '"store/sharded/open.h"',
        "<rocksdb/db.h>",
    ],
)
def test_a_wrong_include_would_be_noticed(header):
    assert len(list(faults_in("src/store/sharded/relay/relay.cpp", f"#include {header}\n"))) == 1
