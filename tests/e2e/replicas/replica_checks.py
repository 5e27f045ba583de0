"""What several tests ask of a set of replicas."""

from cluster import order
from imports import eventually, result
from support import run_binary

REFUSALS = ("unavailable", "outcome_unknown")


def stored_in_the_end(server, **fields):
    """Sends a create, which needs a ref, until it is acknowledged."""

    def attempt():
        reply = server.post("/v1/orders", order(**fields))
        assert reply.status in (200, 201) or error_code(reply) in REFUSALS, reply.body
        return reply.status != 503 and reply.json

    return eventually(attempt)


def error_code(reply):
    return reply.expect(503)["error"]["code"]


def path_of(stored):
    return f"/v1/orders/{stored['id']}"


def refs_at(server, **query):
    """Of the orders that cluster.order() makes, oldest first."""
    return [one["ref"] for one in server.walk("/v1/orders", buyer="ann", order="asc", **query)]


def assert_copies_are_whole(replicas, load=None):
    """Each sound member passes verify, and has the same orders: those of `load`, if it is given."""
    replicas.catch_up()
    exports = set()
    for member in replicas.sound():
        assert result(run_binary("verify", "--server", member.url, "--json"))["differences"] == 0
        export = run_binary("export", "--server", member.url)
        assert export.returncode == 0, export.stderr
        exports.add(export.stdout)
    assert len(exports) == 1
    assert exports.pop()
    if load:
        load.check(replicas.followers()[0])
