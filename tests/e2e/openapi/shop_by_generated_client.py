"""A shop's day, through the client that was generated into the package `shop_client`."""

import sys
from datetime import UTC, date, datetime
from http import HTTPStatus

from shop_client import AuthenticatedClient, models
from shop_client.api.accounts import list_balances, list_entries
from shop_client.api.boards import change_members, get_board
from shop_client.api.counters import add_increments, get_counter
from shop_client.api.feed import list_changes
from shop_client.api.operations import get_identity
from shop_client.api.orders import create_order, get_order, list_orders, patch_order, refund_order

SELLER = "茶馆 a/b?c"
PLACED = datetime(2026, 3, 1, 8, tzinfo=UTC)


def new_order(ref, amount):
    return models.NewOrder(
        ref=ref,
        buyer="ann",
        seller=SELLER,
        symbol="EUR",
        amount=amount,
        items=[models.NewItem(sku="MUG", quantity="3", price="8.00")],
        created_at=PLACED,
    )


def sell(client):
    created = create_order.sync_detailed(client=client, body=new_order("A-1", "24.00"))
    repeated = create_order.sync_detailed(client=client, body=new_order("A-1", "24.00"))
    assert (created.status_code, repeated.status_code) == (HTTPStatus.CREATED, HTTPStatus.OK)
    order = created.parsed
    assert (order.status, order.created_at, order.items[0].price) == ("pending", PLACED, "8.00")

    detail = models.Detail.from_dict({"card": "visa"})
    payment = models.OrderPatch(status="paid", detail=detail, if_version=order.version)
    order = patch_order.sync(order.id, client=client, body=payment)
    assert (order.settled, order.detail["card"]) == ("24.00", "visa")

    order = refund_order.sync(order.id, client=client, body=models.NewRefund("R-1", "8.00"))
    assert (order.settled, order.refunds[0].ref, order.version) == ("16.00", "R-1", 3)
    assert get_order.sync(order.id, client=client) == order
    return order


def look(client, order):
    later = create_order.sync(client=client, body=new_order("A-2", "0.10"))
    query = {"seller": SELLER, "status": ["paid", "pending"], "from_": date(2026, 3, 1), "limit": 1}
    first = list_orders.sync(client=client, total=True, **query)
    last = list_orders.sync(client=client, cursor=first.next_cursor, **query)
    assert (first.total, first.data + last.data, last.next_cursor) == (2, [later, order], None)

    [balance] = list_balances.sync(SELLER, client=client).data
    assert (balance.symbol, balance.balance) == ("EUR", "16.00")
    entries = list_entries.sync("ann", client=client, order=models.Direction.ASC).data
    assert [entry.balance for entry in entries] == ["-24.00", "-16.00"]
    assert list_changes.sync(client=client).data[-1] == later


def count(client):
    sold = models.Increments([models.Increment("sold", member="MUG", by=3)], ref="A-1")
    outcomes = [add_increments.sync(client=client, body=sold).result for _ in range(2)]
    assert outcomes == ["applied", "repeated"]
    assert get_counter.sync("sold", client=client, member="MUG").total == 3

    change = models.MemberChange("ann", add=models.MemberChangeAdd.from_dict({"mugs": 3}))
    change_members.sync("buyers", client=client, body=models.MemberChanges([change]))
    [best] = get_board.sync("buyers", client=client, by="mugs").data
    assert (best.member, best.rank, best.fields["mugs"]) == ("ann", 1, 3)


def be_refused(client, order):
    error = create_order.sync(client=client, body=new_order("A-1", "25.00")).error
    assert (error.code, error.id) == (models.ErrorCode.REF_CONFLICT, order.id)
    error = refund_order.sync(order.id, client=client, body=models.NewRefund("R-2", "0")).error
    assert (error.code, error.param) == (models.ErrorCode.INVALID_PARAMETER, "amount")
    assert get_order.sync("1", client=client).error.code == models.ErrorCode.NOT_FOUND


def main(url, token):
    with AuthenticatedClient(url, token, raise_on_unexpected_status=True) as client:
        assert get_identity.sync(client=client).role == "admin"
        order = sell(client)
        look(client, order)
        count(client)
        be_refused(client, order)
    with AuthenticatedClient(url, "wrong") as stranger:
        assert get_order.sync(order.id, client=stranger).error.code == models.ErrorCode.UNAUTHORIZED
    print(order.id)


if __name__ == "__main__":
    main(*sys.argv[1:])
