"""Orders to put on a topic, and ways to see what became of them."""

from cluster import order, total
from imports import eventually
from kafka_broker import state_of


def unnumbered(count, first=0):
    """Orders without refs, which only their place in the topic tells apart."""
    return [
        order(buyer=f"b{n % 50}", amount="1", status="paid") for n in range(first, first + count)
    ]


def debit(ref, amount, buyer="ann"):
    return order(ref=ref, buyer=buyer, amount=str(amount), status="paid", require_funds=True)


def deposit(amount, party="ann", bank="bank"):
    return order(buyer=bank, seller=party, amount=str(amount), status="paid")


def await_drained(*servers, orders):
    eventually(lambda: total(servers[0], seller="shop") >= orders)
    eventually(lambda: all(state_of(one, "in").get("lag_messages") == 0 for one in servers))
    assert total(servers[0], seller="shop") == orders


def refs_in(server):
    return {one["ref"] for one in server.walk("/v1/orders", seller="shop", limit=1000)}
