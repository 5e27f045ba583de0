"""Only an admin passes the rules' floors, and changes rules and books."""

import json

import pytest
from guarded import ROLES, SECRETS, ask
from shop import MIB, Shop, at

READ, WRITE, ADMIN = (SECRETS[role] for role in ROLES)


@pytest.mark.parametrize("process", ["serve", "backoffice"])
def test_override_needs_an_admin_by_every_route(start_server, config, guarded, process):
    server = guarded
    if process == "backoffice":
        flags = ("--server", guarded.url, "--config", config)
        server = start_server(*flags, command=process, env={"ORDERBASE_TOKEN": ADMIN})
    shop = Shop(server)
    order = ask(server, WRITE, "POST", "/v1/orders", shop.order(status="paid")).expect(201)
    path = f"/v1/orders/{order['id']}"
    create = shop.order(override=True)
    patch = {"status": "shipped", "override": True}
    refund = {"ref": "R", "amount": "1", "override": True}
    entries = create, {"id": order["id"], "patch": patch}, {"id": order["id"], "refund": refund}
    batches = [{"orders": [shop.order(), entry]} for entry in entries]
    requests = [
        ("POST", "/v1/orders", create),
        ("POST", "/v1/orders?on_conflict=update", create | {"ref": "A", "updated_at": at(0)}),
        ("PATCH", path, patch),
        ("POST", f"{path}/refunds", refund),
        *(("POST", "/v1/orders/batch", batch) for batch in batches),
        ("POST", "/v1/orders/batch", json.dumps(batches[0] | {"atomic": True}).ljust(2 * MIB)),
    ]
    for request in requests:
        ask(server, WRITE, *request).refused(403, "forbidden", "override")
    assert ask(server, READ, "GET", "/v1/orders", buyer=shop.buyer).expect()["data"] == [order]
    ask(server, WRITE, "POST", "/v1/orders", shop.order(override=False)).expect(201)
    assert "override=true" not in guarded.log.read_text()

    for request in requests:
        assert ask(server, ADMIN, *request).status in (200, 201)
    assert guarded.log.read_text().count("override=true") == len(requests)


def test_rules_and_books_are_read_by_all_and_changed_by_an_admin(guarded):
    routes = ask(guarded, READ, "GET", "/internal/routes").expect()["data"]
    roles = {
        (route["method"], route["role"])
        for route in routes
        if route["path"].startswith(("/v1/rules", "/v1/books"))
    }
    assert roles == {("GET", "read"), ("PUT", "admin"), ("DELETE", "admin")}
