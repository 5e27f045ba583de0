"""Requests with their replies, and what counts as the same answer from a later build."""

import json
import re

# A message may be worded better, and the others depend on the moment or the machine.
FREE = {"message", "lag_seconds", "workers"}
# A server chooses these, so only their presence and their later use are compared.
CHOSEN = {"id", "order_id", "next_cursor"}
TIME = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]{12}Z")
# All that a reply may have beyond the recorded one, by a pattern for the place in the reply.
ADDED = {
    r"/balances data \d+$": {"held", "available"},
    r"/entries\S* data \d+$": {"ref", "type", "leg"},
    r"/imports data \d+$": {"settled"},
    r" error$": {"status", "version", "party", "symbol", "available", "index"},
}
LAST_GIVEN_TIME = "2025"  # later ones were read from the server's clock


def send(server, method, target, body=None):
    """The status and the reply, once any back office has caught up."""
    while True:
        reply = server.request(method, target, body)
        is_json = reply.body and reply.headers["Content-Type"] == "application/json"
        content = reply.json if is_json else reply.body.decode()
        if not (is_json and "lag_seconds" in content and not content["caught_up"]):
            return reply.status, content


class Recorder:
    def __init__(self, server):
        self.server = server
        self.exchanges = []

    def __call__(self, method, target, body=None):
        status, reply = send(self.server, method, target, body)
        request = {"method": method, "target": target, "body": body}
        self.exchanges.append(request | {"status": status, "reply": reply})
        return reply

    def save(self, file):
        lines = [json.dumps(exchange, ensure_ascii=False) + "\n" for exchange in self.exchanges]
        file.write_text("".join(lines))


def added_at(where):
    place = " ".join(map(str, where))
    return {name for pattern in ADDED if re.search(pattern, place) for name in ADDED[pattern]}


def with_chosen_ids(body, chosen):
    """A batch's patches and refunds name their orders by id."""
    if not isinstance(body, dict) or "orders" not in body:
        return body
    entries = [
        one | {"id": chosen[one["id"]]} if "id" in one and one["id"] in chosen else one
        for one in body["orders"]
    ]
    return body | {"orders": entries}


def replay(server, file, is_stored):
    """With `is_stored`, the server has the recorded data, whose ids and cursors must hold."""
    chosen = {}

    def compare(recorded, actual, where):
        name = where[-1]
        if isinstance(recorded, dict):
            assert recorded.keys() <= actual.keys(), where
            assert not actual.keys() - recorded.keys() - added_at(where), where
            for key in recorded.keys() - FREE:
                compare(recorded[key], actual[key], [*where, key])
        elif isinstance(recorded, list):
            assert len(recorded) == len(actual), (where, actual)
            for index, pair in enumerate(zip(recorded, actual, strict=True)):
                compare(*pair, [*where, index])
        elif recorded and name == "next_cursor":
            assert actual, where
            chosen[recorded] = recorded if is_stored else actual
        elif name in CHOSEN and not is_stored:
            assert chosen.setdefault(recorded, actual) == actual, where
        elif not is_stored and TIME.fullmatch(str(recorded)) and recorded > LAST_GIVEN_TIME:
            assert TIME.fullmatch(actual), where
        else:
            assert actual == recorded, where

    for line in file.read_text().splitlines():
        exchange = json.loads(line)
        parts = re.split("([/?&=])", exchange["target"])
        # A small number in a query is not an id.
        target = "".join(
            chosen.get(part, part) if before != "=" or len(part) > 9 else part
            for before, part in zip(["", *parts], parts, strict=False)
        )
        body = with_chosen_ids(exchange["body"], chosen)
        status, reply = send(server, exchange["method"], target, body)
        assert status == exchange["status"], (target, reply)
        compare(exchange["reply"], reply, [exchange["method"], target])
