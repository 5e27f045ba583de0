"""Includes point down the list of folders in CMakeLists.txt, and a library stays in its folder."""

import re
from pathlib import PurePath

import pytest
from support import ROOT

FOLDERS = re.search(r"set\(folders ([^)]+)\)", (ROOT / "CMakeLists.txt").read_text())[1].split()
HOMES = {
    "rocksdb/": "kv",
    "boost/beast": "http",
    "hiredis": "redis",
    "mysql.h": "store/mysql",
    "mongoc/": "store/mongodb",
    "bson/": "store/mongodb",
    "sqlite3": "backoffice importer",
    "librdkafka/": "kafka",
}


def layer_of(path):
    return next(str(folder) for folder in PurePath(path).parents if str(folder) in FOLDERS)


def faults_in(path, text):
    own = layer_of(path)
    for quote, header in re.findall(r'^#include ([<"])(.+)[>"]', text, re.MULTILINE):
        if quote == '"' and FOLDERS.index(layer_of(header)) > FOLDERS.index(own):
            yield f"{path} includes {header}, from a higher layer"
        for library, home in HOMES.items():
            if quote == "<" and header.startswith(library) and own not in home.split():
                yield f"{path} includes {header}, which belongs in {home}"


def test_the_sources_keep_to_their_layers():
    files = [file for file in (ROOT / "src").rglob("*") if file.suffix in (".h", ".cpp")]
    assert len(files) > 100
    found = [faults_in(file.relative_to(ROOT / "src"), file.read_text()) for file in files]
    assert [fault for faults in found for fault in faults] == []


@pytest.mark.parametrize("line", ['"api/server.h"', '"store/mysql/open.h"', "<rocksdb/db.h>"])
def test_a_wrong_include_would_be_noticed(line):
    assert len(list(faults_in("store/sharded/feed.cpp", f"#include {line}\n"))) == 1
