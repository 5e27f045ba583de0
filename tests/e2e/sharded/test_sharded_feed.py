"""The feed and exports, with old changes erased or an order damaged."""

import json

import pytest
from cluster import create
from imports import eventually
from office import search


def test_old_changes_are_erased(cluster):
    server = cluster.serve("--feed-retention", "1s")
    ids = [create(server)["id"]]
    cursor = server.get("/v1/changes").expect()["next_cursor"]
    ids += [create(server)["id"] for _ in range(4)]

    def rows():
        return sum(len(cluster.sql(shard, "SELECT position FROM changes")) for shard in range(4))

    eventually(lambda: rows() == 1)
    server.get("/v1/changes", cursor=cursor).refused(410, "cursor_expired")
    page = server.get("/v1/changes").expect()
    assert ([one["id"] for one in page["data"]], page["caught_up"]) == (ids, True)


@pytest.fixture
def damaged(cluster):
    """A server, and the ids of its three orders, of which the second is damaged."""
    server = cluster.serve()
    parties = cluster.parties(server)
    server.post("/internal/settle").expect()
    stored = [create(server, buyer=parties[1], ref=ref)["id"] for ref in "abc"]
    server.post("/internal/settle").expect()
    cluster.sql(1, f"UPDATE orders SET document = LEFT(document, 20) WHERE id = {stored[1]}")
    return server, stored


@pytest.mark.parametrize("through", ["server", "store"])
def test_an_export_that_lacks_a_damaged_order_says_so(cluster, run, damaged, through):
    server, ids = damaged

    def export():
        source = ["--server", server.url] if through == "server" else cluster.flags
        done = run("export", "--seller", "shop", *source)
        return done, [json.loads(line)["id"] for line in done.stdout.splitlines()]

    done, exported = export()
    assert (done.returncode, exported) == (3, [ids[0], ids[2]])
    assert f"order {ids[1]} is damaged" in done.stderr
    assert cluster.verify("--repair", status=3)["repaired"] == 1
    done, exported = export()
    assert (done.returncode, exported) == (0, ids)


def test_a_back_office_says_that_it_lacks_a_damaged_order(cluster, start_server, damaged):
    server, _ = damaged
    office = start_server("--server", server.url, command="backoffice")
    eventually(lambda: len(office.get("/v1/search", seller="shop").expect()["data"]) == 2)
    assert office.get("/v1/search").expect()["caught_up"] is False
    with pytest.raises(ConnectionResetError):
        office.get("/v1/export", seller="shop")

    cluster.verify("--repair", status=3)
    assert len(search(office, seller="shop")["data"]) == 3
    assert len(office.get("/v1/export", seller="shop").body.splitlines()) == 3


def test_the_feed_names_a_damaged_order_even_alone_in_a_long_poll(damaged):
    server, ids = damaged
    page, seen = {"next_cursor": "", "caught_up": False}, []
    while not page["caught_up"]:
        query = {"cursor": page["next_cursor"]} if page["next_cursor"] else {}
        page = server.get("/v1/changes", limit=1, wait=1, **query).expect()
        seen += [one["id"] for one in page["data"] if one["ref"]]
        seen += [f"damaged {one}" for one in page.get("damaged", [])]
    assert seen == [ids[0], f"damaged {ids[1]}", ids[2]]
