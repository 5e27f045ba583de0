"""The routes of counters and boards, embedded and on Redis."""

from datetime import UTC, datetime, timedelta

import pytest
from redis_servers import Single
from support import segment

MAX_VALUE = 2**53 - 1


@pytest.fixture(scope="session")
def store():
    """The others count only with Redis."""
    return "embedded"


@pytest.fixture(params=["embedded", "redis"])
def counting(request, start_server, tmp_path):
    if request.param == "embedded":
        yield start_server()
        return
    with Single(tmp_path) as redis:
        yield start_server("--redis", redis.url)


def add(server, *increments, **rest):
    return server.post("/v1/counters", {"increments": increments, **rest})


def change(server, board, *members):
    return server.post(f"/v1/boards/{segment(board)}/members", {"members": members})


def delete(server, path):
    reply = server.request("DELETE", path)
    assert (reply.status, reply.body) == (204, b"")


def test_counts_totals_series_and_top(counting):
    day = (datetime.now(UTC) - timedelta(days=3)).date()
    views = [
        {"name": "views", "member": "home", "by": 2, "at": f"{day}T23:59:59+05:30"},
        {"name": "views", "member": "cart", "by": MAX_VALUE - 3, "at": f"{day}T18:30:00Z"},
        {"name": "views"},
    ]
    assert add(counting, *views, ref="r").expect() == {"result": "applied"}
    counting.restart()
    assert add(counting, *views, ref="r").expect() == {"result": "repeated"}
    add(counting, {"name": "views"}).refused(400, "invalid_parameter", "increments")

    assert counting.get("/v1/counters/views").body == b'{"total":9007199254740991}'
    assert counting.get("/v1/counters/views", member="home").expect() == {"total": 2}
    days = {"from_": day, "to": day + timedelta(days=2), "tz": "Asia/Kolkata"}
    assert counting.get("/v1/counters/views/series", step="1d", **days).expect()["data"] == [
        {"start": f"{day - timedelta(days=1)}T18:30:00.000Z", "value": 2},
        {"start": f"{day}T18:30:00.000Z", "value": MAX_VALUE - 3},
    ]
    minutes = counting.get("/v1/counters/views/series").expect()["data"]
    assert (len(minutes), sum(point["value"] for point in minutes)) == (60, 1)
    assert counting.get("/v1/counters/views/top", limit=1).expect() == {
        "data": [{"member": "cart", "value": MAX_VALUE - 3, "rank": 1}],
        "from": None,
        "to": None,
    }
    first_day = counting.get("/v1/counters/views/top", **days | {"to": day + timedelta(days=1)})
    assert first_day.expect()["data"] == [{"member": "home", "value": 2, "rank": 1}]


def test_one_malformed_increment_changes_nothing(counting):
    reply = add(counting, {"name": "a"}, {"name": "b", "by": 0.5})
    reply.refused(400, "invalid_parameter", "increments[1].by")
    add(counting, *[{"name": "a"}] * 10_001).refused(413, "too_large", "increments")
    assert counting.walk("/v1/counters") == []


def test_takes_the_largest_request(counting):
    start = datetime.now(UTC)
    increments = [
        {"name": f"c{i % 7}", "member": f"{i:0100}", "at": (start - timedelta(0, i)).isoformat()}
        for i in range(10_000)
    ]
    add(counting, *increments).expect()
    assert counting.get("/v1/counters/c0").expect() == {"total": 1429}


def test_names_are_text_and_come_in_pages(counting):
    names = sorted(["a b", "a/b", "{a}", "a:*", "100%", "series", "访问"])
    add(counting, *({"name": name} for name in names)).expect()
    for name in names:
        change(counting, name, {"member": name}).expect()
        assert counting.get(f"/v1/counters/{segment(name)}").expect() == {"total": 1}
        found = counting.get(f"/v1/boards/{segment(name)}/members/{segment(name)}").expect()
        assert found == {"member": name, "rank": 1, "fields": {}}
    delete(counting, "/v1/counters/a:*")
    delete(counting, "/v1/boards/a%2Fb")
    assert counting.walk("/v1/counters", limit=2) == [name for name in names if name != "a:*"]
    assert counting.walk("/v1/boards", limit=3) == [name for name in names if name != "a/b"]
    cursor = counting.get("/v1/counters", limit=1).json["next_cursor"]
    counting.get("/v1/boards", cursor=cursor).refused(400, "invalid_parameter", "cursor")


def test_boards_sort_pick_and_snapshot(counting):
    posts = [
        {"member": "p1", "set": {"title": 'Say "hi"', "a,b": 1}, "add": {"replies": 3}},
        {"member": "p2", "set": {"title": "Zebra"}, "add": {"replies": 12}},
        {"member": "p3"},
    ]
    change(counting, "posts", *posts).expect()
    assert counting.get("/v1/boards/posts", by="replies", get="title", limit=2).expect() == {
        "data": [
            {"member": "p2", "rank": 1, "fields": {"title": "Zebra"}},
            {"member": "p1", "rank": 2, "fields": {"title": 'Say "hi"'}},
        ],
        "total": 3,
    }
    by_title = counting.get("/v1/boards/posts", by="title", order="asc", offset=1).expect()
    assert [post["member"] for post in by_title["data"]] == ["p2", "p3"]
    for picked in (["replies", "a,b"], "title,replies"):
        member = counting.get("/v1/boards/posts/members/p1", by="replies", get=picked).expect()
        assert (member["rank"], len(member["fields"])) == (2, 2)

    snapshot = {"name": "best", "by": "replies", "limit": 1}
    stored = counting.post("/v1/boards/posts/snapshots", snapshot)
    assert stored.expect(201) == {"name": "best", "total": 1}
    counting.post("/v1/boards/posts/snapshots", snapshot).refused(409, "ref_conflict", "name")
    delete(counting, "/v1/boards/posts/members/p2")
    counting.get("/v1/boards/posts/members/p2").refused(404, "not_found")
    assert counting.get("/v1/boards/best/members/p2").expect()["fields"]["replies"] == 12


def test_a_page_ends_early_at_8_mib(counting):
    members = [{"member": i, "set": dict.fromkeys("abcdefg", "\2" * 1000)} for i in range(250)]
    change(counting, "b", *members).expect()
    reply = counting.get("/v1/boards/b", limit=250)
    assert (len(reply.json["data"]), reply.json["total"]) == (199, 250)
    assert len(reply.body) <= 8 << 20


@pytest.mark.parametrize(
    ("path", "param"),
    [
        ("/v1/counters/c/series?step=2m", "step"),
        ("/v1/counters/c/series?step=1s&from=2020-01-01", "from"),
        ("/v1/counters/c/series?from=0001-01-01", "from"),
        ("/v1/counters/c/series?tz=Mars", "tz"),
        ("/v1/counters/c?member=", "member"),
        ("/v1/counters/%00", "name"),
        ("/v1/counters/c/top?step=1m", "step"),
        ("/v1/boards/b?order=up", "order"),
        ("/v1/boards/b?offset=-1", "offset"),
        ("/v1/boards/b?limit=1001", "limit"),
        ("/v1/boards/b/members/%FF", "member"),
    ],
)
def test_a_bad_query_names_its_parameter(shared_server, path, param):
    shared_server.get(path).refused(400, "invalid_parameter", param)


def test_a_start_without_the_retention_keeps_the_last_one(start_server, tmp_path):
    data = tmp_path / "data"
    long_ago = datetime.now(UTC) - timedelta(days=3)
    period = {"from_": long_ago.isoformat(), "to": (long_ago + timedelta(seconds=2)).isoformat()}

    def series(server):
        return server.get("/v1/counters/c/series", step="1s", **period)

    server = start_server("--counter-retention=1s=7d", data=data)
    increment = {"name": "c", "at": (long_ago + timedelta(seconds=1)).isoformat()}
    server.post("/v1/counters", {"increments": [increment]}).expect()
    server.stop()
    server = start_server(data=data)
    assert sum(bucket["value"] for bucket in series(server).expect()["data"]) == 1
    server.stop()
    series(start_server("--counter-retention=1s=6h", data=data)).refused(400, "invalid_parameter")


def test_retention_is_a_setting(start_server, run):
    server = start_server(env={"ORDERBASE_COUNTER_RETENTION": "1m=10m"})
    an_hour_ago = (datetime.now(UTC) - timedelta(hours=1)).isoformat()
    reply = server.get("/v1/counters/c/series", step="1m", from_=an_hour_ago)
    assert "step 5m would do" in reply.refused(400, "invalid_parameter", "from")["message"]
    assert len(server.get("/v1/counters/c/series").expect()["data"]) == 10
    refused = run("serve", "--counter-retention", "1m=soon")
    assert (refused.returncode, "--counter-retention must be like" in refused.stderr) == (2, True)
