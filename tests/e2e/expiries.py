"""A later state of an expired order, as the store that it was moved from would export it."""


def paid_instead(expired):
    """The same version number, with a payment in the place of the expiry."""
    *earlier, last = expired["history"]
    assert last["expired"]
    paid = {"status": "paid", "settled": expired["amount"]}
    payment = paid | {"version": last["version"], "at": last["at"]}
    return expired | paid | {"history": [*earlier, payment]}


def restore(server, order):
    (result,) = server.post("/v1/orders/restore", {"orders": [order]}).expect()["results"]
    assert result["result"] == "updated", result
