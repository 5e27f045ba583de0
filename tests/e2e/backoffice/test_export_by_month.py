"""`orderbase export --by-month`."""

import gzip
import json

import pytest
from imports import result
from shop import Shop


@pytest.fixture
def export(start_server, run):
    shop = Shop(start_server())
    times = ["1970-01-01T00:00:00Z", "2024-01-31T20:00:00Z", "2024-02-10T00:00:00Z"]
    shop.load([{"created_at": time, "ref": time} for time in times])
    return lambda *flags: run("export", "--server", shop.server.url, *flags)


def parts_in(folder):
    files = sorted(file for file in folder.rglob("*") if file.is_file())
    return {
        str(one.relative_to(folder)): gzip.decompress(one.read_bytes()).splitlines()
        for one in files
    }


def test_months_are_those_of_the_zone(export, tmp_path):
    assert result(export("--by-month", "--output=utc/", "--json")) == {"exported": 3}
    export("--by-month", "--output=tokyo", "--tz=Asia/Tokyo", "--from=2024-01-01", "--format=csv")
    export("--by-month", "--output=west", "--tz=America/Lima", "--to=2000-01-01")
    assert list(parts_in(tmp_path / "utc")) == [
        f"month={month}/part-00000.jsonl.gz" for month in ("1970-01", "2024-01", "2024-02")
    ]
    lines = [line for part in parts_in(tmp_path / "utc").values() for line in part]
    assert lines == export().stdout.encode().splitlines()
    assert len(parts_in(tmp_path / "tokyo")["month=2024-02/part-00000.csv.gz"]) == 1 + 2
    assert list(parts_in(tmp_path / "west")) == ["month=1969-12/part-00000.jsonl.gz"]


def test_dates_and_months_are_the_servers_by_default(start_server, run, tmp_path):
    shop = Shop(start_server("--timezone", "Asia/Tokyo"))
    shop.load([{"created_at": "2024-01-31T20:00:00Z"}])
    february = ("export", "--server", shop.server.url, "--from=2024-02-01", "--json")
    assert result(run(*february, "--by-month", "--output=tokyo")) == {"exported": 1}
    assert list(parts_in(tmp_path / "tokyo")) == ["month=2024-02/part-00000.jsonl.gz"]
    for flag in "--tz=UTC", "--timezone=UTC":
        assert result(run(*february, flag, "--output=utc.jsonl")) == {"exported": 0}


def test_it_appears_whole_or_not_at_all(export, tmp_path):
    (tmp_path / "taken").mkdir()
    (tmp_path / "taken/notes").touch()
    assert "not an empty folder" in export("--by-month", "--output=taken").stderr
    assert export("--by-month").returncode == 2
    assert export("--by-month", "--output=lake", "--status=lost").returncode == 2
    assert list(tmp_path.glob("lake*")) == []


def test_a_large_month_has_several_parts_and_is_imported_again(start_server, run, tmp_path):
    shop = Shop(start_server("--no-backoffice"))
    for _ in range(3):
        shop.load([{"detail": {"a": "x" * 1_000_000}}] * 50)
    run("export", "--by-month", "--output=lake", "--server", shop.server.url)
    parts = parts_in(tmp_path / "lake")
    assert [len(lines) for lines in parts.values()] == [135, 15]
    assert len({json.loads(line)["id"] for lines in parts.values() for line in lines}) == 150
    assert result(run("import", "lake", "--data=copy", "--json"))["created"] == 150
