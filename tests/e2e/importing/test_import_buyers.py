"""An order number that is stored, or is in another file, under another buyer."""

import pytest
from imports import result

HEADER = "Order ID,Email,Store,Total (EUR)\n"


@pytest.fixture
def load(run, tmp_path):
    def load(rows, *flags):
        (tmp_path / "in.csv").write_text(HEADER + rows)
        return run("import", "in.csv", "--json", *flags)

    return load


@pytest.mark.parametrize("flags", [[], ["--update"]])
def test_it_is_rejected_with_the_stored_orders_id(server, load, flags):
    place = ["--server", server.url]
    result(load("1,,north,40.00\n2,bo,north,5.00\n", *place))
    done = load("1,ann,north,40.00\n2,bo,north,5.00\n2,cy,south,3.00\n", *place, *flags)
    summary = result(done, 3)
    assert (summary["created"], summary["exists"], summary["rejected"]) == (1, 1, 1)
    (stored,) = server.walk("/v1/orders", buyer="guest")
    assert f'order {stored["id"]} has the ref "1" and this seller' in done.stderr
    assert server.walk("/v1/orders", buyer="ann") == []


def test_the_user_or_the_file_may_say_that_each_buyer_numbers_its_own(load):
    place = ["--data", "d"]
    result(load("1,ann,north,1\n2,ann,north,1\n", *place))
    assert result(load("1,bo,north,1\n", *place), 3)["created"] == 0
    assert result(load("1,bo,north,1\n", *place, "--refs-per-buyer"))["created"] == 1
    assert result(load("1,bo,north,1\n", *place))["exists"] == 1
    assert result(load("1,cy,north,1\n2,cy,north,1\n1,di,north,1\n", *place))["created"] == 3


def test_one_shared_number_does_not_speak_for_a_large_file(load):
    result(load("1,,north,1\n", "--data", "d"))
    rows = "".join(f"{number},ann,north,1\n" for number in range(1, 100)) + "99,bo,north,1\n"
    summary = result(load(rows, "--data", "d"), 3)
    assert (summary["created"], summary["rejected"]) == (99, 1)


@pytest.mark.parametrize(
    "other",
    ["order_id,sku,qty,price\n1,x,2,2.00\n2,y,1,4.00\n1,z,1,3.00\n", HEADER + "2,,north,4.00\n"],
)
def test_two_files_about_the_same_orders_stop_the_import(run, tmp_path, other):
    (tmp_path / "orders.csv").write_text(HEADER + "1,ann,north,7.00\n2,bo,north,4.00\n")
    (tmp_path / "other.csv").write_text(other)
    words = ["import", "orders.csv", "other.csv", "--set", "symbol=EUR", "--data", "d", "--json"]
    done = run(*words)
    assert done.returncode == 1
    assert "orders.csv alone gives 2 orders, total 11.00 EUR" in done.stderr
    assert not (tmp_path / "d").exists()
    assert result(run(*words, "--refs-per-buyer"))["created"] > 2


def test_exports_that_overlap_are_no_question(run, tmp_path):
    (tmp_path / "a.csv").write_text(HEADER + "1,ann,north,7.00\n2,bo,north,4.00\n")
    (tmp_path / "b.csv").write_text(HEADER + "2,bo,north,4.00\n1,cy,south,1.00\n")
    summary = result(run("import", "a.csv", "b.csv", "--data", "d", "--json"))
    assert (summary["created"], summary["exists"]) == (3, 1)
