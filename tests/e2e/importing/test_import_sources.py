"""Where an import's bytes come from: archives, folders and pipes."""

import gzip
import io
import json
import lzma
import random
import subprocess
import tarfile
import zipfile

import pytest
from imports import result

HEADER = "Order ID,Customer,Currency,Total\n"


def rows(numbers):
    return "".join(f"{number},buyer-{number % 7},USD,{number}.25\n" for number in numbers)


SALES = (HEADER + rows(range(4000))).encode()
TOTALS = {"USD": "7999000.00"}


def zipped(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def zstd(data):
    return subprocess.run(["zstd", "-c"], input=data, capture_output=True, check=True).stdout


STREAMS = {"gzip": lambda data: gzip.compress(data, mtime=0), "xz": lzma.compress, "zstd": zstd}
PACKERS = STREAMS | {"zip": lambda data: zipped({"sales.csv": data})}


@pytest.fixture
def load(run, tmp_path):
    """load(content, *flags) imports a file whose name tells nothing."""

    def load(content, *flags):
        (tmp_path / "export").write_bytes(content)
        return run("import", "export", "--data", "d", "--json", *flags)

    return load


@pytest.mark.parametrize("packing", PACKERS)
def test_a_packed_file_holds_the_same_orders_as_a_plain_one(load, packing):
    assert result(load(SALES))["created"] == 4000
    summary = result(load(PACKERS[packing](SALES)))
    assert (summary["exists"], summary["totals"]) == (4000, TOTALS)


@pytest.mark.parametrize("packing", STREAMS)
def test_archives_that_were_joined_are_read_to_the_end(load, packing):
    pack = STREAMS[packing]
    assert result(load(pack(SALES[:30_001]) + pack(SALES[30_001:])))["totals"] == TOTALS


@pytest.mark.parametrize("packing", PACKERS)
def test_a_cut_off_archive_is_an_error_with_its_position(load, tmp_path, packing):
    packed = PACKERS[packing](SALES)
    for length in (9, len(packed) // 2, len(packed) - 3):
        done = load(packed[:length])
        assert (done.returncode, done.stdout) == (1, ""), length
        assert "cut off or damaged, at or before its byte" in done.stderr
    assert not (tmp_path / "d").exists()


@pytest.mark.parametrize("packing", PACKERS)
def test_a_damaged_archive_is_called_so_whatever_comes_out_of_it(load, tmp_path, packing):
    packed = PACKERS[packing](SALES)
    for position in random.Random(1).sample(range(60, len(packed) - 120), 25):
        damaged = bytearray(packed)
        damaged[position] ^= 0x55
        done = load(damaged)
        assert (done.returncode, done.stdout) == (1, ""), position
        assert "cut off or damaged, at or before its byte" in done.stderr, position
    assert not (tmp_path / "d").exists()


def test_a_zip_gives_its_data_files_under_their_own_names(load):
    members = {
        "一月/订单.csv": HEADER + rows([1, 2]),
        "février.csv": HEADER + rows([3]),
        "__MACOSX/._février.csv": b"\0\5\x16\7",
        "说明.pdf": b"%PDF\xff",
    }
    done = load(zipped(members))
    assert result(done)["totals"] == {"USD": "6.75"}
    assert "export:一月/订单.csv" in done.stderr


def test_a_workbook_is_refused_with_what_to_do(load):
    done = load(zipped({"[Content_Types].xml": "<Types/>", "xl/workbook.xml": "<workbook/>"}))
    assert done.returncode == 1
    assert "Save it as CSV" in done.stderr


def test_a_tar_archive_is_refused_with_what_to_do(load):
    done = load(gzip.compress(tarfile.TarInfo("sales.csv").tobuf() + SALES))
    assert done.returncode == 1
    assert "tar archive. Unpack it" in done.stderr


def test_a_folder_may_mix_formats(run, tmp_path):
    (tmp_path / "in/2025").mkdir(parents=True)
    (tmp_path / "in/a.csv").write_text(HEADER + rows([1]))
    (tmp_path / "in/2025/b.tsv.xz").write_bytes(
        lzma.compress((HEADER + rows([2])).replace(",", "\t").encode())
    )
    (tmp_path / "in/c.json").write_text(json.dumps([{"ref": 3, "symbol": "EUR", "amount": 4}]))
    (tmp_path / "in/_SUCCESS").touch()
    summary = result(run("import", "in", "--data", "d", "--json"))
    assert summary["totals"] == {"EUR": "4", "USD": "3.50"}


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_standard_input_gives_rows_without_numbers_the_refs_that_a_file_does(run, load, pack):
    tips = b"Customer,Currency,Total\nann,USD,1\nann,USD,1\n"
    assert result(load(tips))["created"] == 2
    piped = run("import", "-", "--data", "d", "--json", input=pack(tips), encoding=None)
    assert result(piped)["exists"] == 2


def test_a_changed_file_without_numbers_needs_as_new(load):
    tips = b"Customer,Currency,Total\nann,USD,1\n"
    assert result(load(tips))["created"] == 1
    refused = load(tips + b"bob,USD,2\n")
    assert refused.returncode == 1
    assert "--as-new" in refused.stderr
    assert result(load(tips + b"bob,USD,2\n", "--as-new"))["created"] == 2


def test_a_dry_run_shows_what_would_be_stored_and_writes_nothing(run, tmp_path):
    (tmp_path / "sales.csv").write_bytes(SALES + b"x,ann,USD,lots\n")
    done = run("import", "sales.csv", "--data", "d", "--dry-run")
    assert done.returncode == 3
    for shown in ('column "Order ID"', '"buyer":"buyer-1"', "7999000.00", "Nothing was written"):
        assert shown in done.stdout
    assert ["Rows", "read", "4,001"] in [line.split() for line in done.stdout.splitlines()]
    assert "line 4002" in done.stderr

    preview = result(run("import", "sales.csv", "--data", "d", "--dry-run", "--json"), 3)
    assert [path.name for path in tmp_path.iterdir()] == ["sales.csv"]
    assert preview.pop("first_orders")[0]["ref"] == "0"
    assert preview == result(run("import", "sales.csv", "--data", "d", "--json"), 3)


def test_update_mirrors_a_newer_export(run, server, tmp_path):
    def mirror(text, *flags, status=0):
        (tmp_path / "now.csv").write_text("Order ID,Date,Currency,Total,Status\n" + text)
        return result(run("import", "now.csv", "--server", server.url, "--json", *flags), status)

    mirror("1,2025-01-15,USD,5,pending\n2,2025-01-15,USD,7,paid\n")
    newer = "1,2025-01-15,USD,5,shipped\n2,2025-01-15,USD,7,paid\n3,2025-01-16,USD,1,paid\n"
    assert mirror(newer, status=3)["rejected"] == 1
    summary = mirror(newer, "--update")
    assert (summary["updated"], summary["exists"], summary["rejected"]) == (1, 2, 0)
    balances = server.get("/v1/accounts/shop/balances").expect()["data"]
    assert balances == [{"symbol": "USD", "balance": "13", "held": "0", "available": "13"}]


def test_zeros_after_a_gzip_are_padding_but_other_bytes_are_not(load):
    packed = gzip.compress(SALES) + bytes(200_000)
    assert result(load(packed))["totals"] == TOTALS
    assert "damaged" in load(packed + b"1,ann,USD,1\n").stderr


def test_a_zip_with_an_unknown_method_is_not_called_damaged(load):
    # Without long matches, a Deflate stream is also one of Deflate64, which is method 9.
    packed = bytearray(zipped({"sales.csv": HEADER + rows(range(3))}))
    packed[8] = packed[packed.index(b"PK\x01\x02") + 10] = 9
    done = load(packed)
    assert (done.returncode, "damaged" in done.stderr) == (1, False)
    assert "Unpack the archive first" in done.stderr


def test_rejects_never_replace_those_of_another_run(load, tmp_path):
    def rejects(row):
        done = load((HEADER + row).encode(), "--rejects", "r.csv", "--delimiter", ",")
        return done.stderr, sorted(path.name for path in tmp_path.glob("r*.csv"))

    assert rejects("1,ann,USD,x\n")[1] == rejects("1,ann,USD,x\n")[1] == ["r.csv"]
    first = (tmp_path / "r.csv").read_text()
    assert rejects("2,ann,USD,1\n")[1] == ["r.csv"]
    assert "rejected rows are in r-2.csv" in rejects("3,ann,USD,y\n")[0]
    assert (tmp_path / "r.csv").read_text() == first


def test_a_csv_export_comes_back_as_it_was(start_server, run):
    def nested(levels):
        return {"a": nested(levels - 1)} if levels > 1 else {}

    order = {"ref": "007", "buyer": "-", "seller": "=shop", "symbol": "usd", "amount": "-5"}
    order |= {"detail": nested(31), "items": [{"sku": "x", "detail": nested(29)}]}
    source, target = start_server(), start_server()
    stored = source.post("/v1/orders", order).expect(201)
    run("export", "--server", source.url, "--format", "csv", "--output", "all.csv")
    result(run("import", "all.csv", "--server", target.url, "--json"))
    (copy,) = target.walk("/v1/orders", ref="007")
    assert copy["detail"]["a"] == stored["detail"]["a"]
    assert all(copy[field] == stored[field] for field in order.keys() - {"detail"})
