"""The last comparison: of the copies with each other, with the history, and of the money."""

import json

from history import Copy, HistoryAudit, mark_of_create
from imports import eventually
from money_audit import MoneyAudit
from support import run_binary
from victim import Client, Victim


def read_orders(client):
    orders, cursor = {}, {}
    while True:
        page = client.get("/v1/changes", limit=1000, **cursor)
        for order in page["data"]:
            if order["version"] >= orders.get(order["id"], order)["version"]:
                orders[order["id"]] = order
        cursor = {"cursor": page["next_cursor"]}
        if page["caught_up"]:
            return orders


def verify_faults(member):
    """Status 1 means that it could not finish, as when a busy machine causes a failover."""
    for _ in range(3):
        done = run_binary("verify", "--server", member.url)
        if done.returncode != 1:
            break
    return f"status {done.returncode}: {done.stdout}{done.stderr}" if done.returncode else ""


def read_copy(member):
    client = Client(Victim(member))
    orders = read_orders(client)
    eventually(lambda: client.get("/v1/search", limit=1)["caught_up"])
    exported = map(json.loads, client.get("/v1/export").splitlines())
    return Copy(
        server=repr(member),
        orders=orders,
        export={order["id"]: order for order in exported},
        accounts=list(client.walk("/v1/accounts")),
        policy=[*client.walk("/v1/rules"), client.get("/v1/books")],
        counters={
            (name, row["member"]): row["value"]
            for name in client.walk("/v1/counters")
            for row in client.get(f"/v1/counters/{name}/top", limit=1000)["data"]
        },
        boards={
            (name, row["member"]): row["fields"]["n"]
            for name in client.walk("/v1/boards")
            for row in client.get(f"/v1/boards/{name}", limit=1000)["data"]
        },
        verify_faults=verify_faults(member),
    )


def forget_open_transfers(market, history):
    """A refused transfer may yet have been done, by an earlier attempt that arrived late."""
    attempts = history.attempts()

    def is_open(batch, ids):
        writes = attempts[mark_of_create(batch["orders"][0])]
        return not ids and any(write.outcome == "unknown" for write in writes)

    market.transfers = [transfer for transfer in market.transfers if not is_open(*transfer)]


def final_checks(replicas, load):
    """The load and the faults must have ended. MoneyAudit waits for the last orders to expire."""
    forget_open_transfers(load.market, load.history)
    money = MoneyAudit(Victim(replicas[0]), load.market)
    copies = [read_copy(member) for member in replicas]
    eventually(load.feed_reader.step)
    return (*HistoryAudit(load.history, copies).checks(), *money.checks())
