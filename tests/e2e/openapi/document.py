"""Helpers for reading an OpenAPI document."""

import functools
import operator


def served_by(server):
    return server.get("/openapi.json").expect()


def resolve(document, node):
    """What a reference points to, or any other node itself."""
    if "$ref" not in node:
        return node
    return functools.reduce(operator.getitem, node["$ref"].split("/")[1:], document)


def operations(document):
    """Each operation by its label, "GET /v1/orders", with its and its path's parameters in full."""
    found = {}
    for path, item in document["paths"].items():
        for method in item.keys() - {"parameters"}:
            parameters = item.get("parameters", []) + item[method].get("parameters", [])
            resolved = [resolve(document, parameter) for parameter in parameters]
            found[f"{method.upper()} {path}"] = item[method] | {"parameters": resolved}
    return dict(sorted(found.items()))


def parameters_in(place, operation):
    return [parameter for parameter in operation["parameters"] if parameter["in"] == place]
