"""The served document is OpenAPI 3.1, and describes the routes that the server has."""

import json
import re

import pytest
from document import operations, parameters_in, resolve, served_by
from support import ROOT

UNDOCUMENTED = re.compile(r"/$|/console/|/internal/")


@pytest.fixture
def server(start_guarded):
    return start_guarded()


def test_it_is_valid_openapi_3_1(server, run_tool, tmp_path):
    document = served_by(server)
    (tmp_path / "openapi.json").write_text(json.dumps(document))
    assert set(re.findall(r'"(x-[\w-]+)":', json.dumps(document))) == {"x-role"}
    run_tool("openapi-spec-validator", "--schema", "3.1", "openapi.json")


def test_it_has_the_public_routes_with_their_roles_and_parameters_and_no_others(server):
    described = {
        label: (
            operation.get("x-role", "open"),
            sorted(parameter["name"] for parameter in parameters_in("query", operation)),
        )
        for label, operation in operations(served_by(server)).items()
    }
    assert described == {
        f"{route['method']} {route['path']}": (route["role"], sorted(route["parameters"]))
        for route in server.get("/internal/routes").expect()["data"]
        if not UNDOCUMENTED.match(route["path"])
    }


def test_the_order_schemas_have_the_fields_of_a_real_order(server):
    schemas = served_by(server)["components"]["schemas"]
    order = server.post("/v1/orders", schemas["NewOrder"]["examples"][0]).expect(201)
    assert set(schemas["Order"]["required"]) == set(order)

    time = order["created_at"]
    rare = {"legs": schemas["NewLeg"]["examples"], "tags": ["t"], "hold": True, "expires_at": time}
    body = schemas["NewOrder"]["examples"][0] | rare | {"ref": "A-2", "updated_at": time}
    order = server.post("/v1/orders", body, on_conflict="update").expect(201)
    assert set(schemas["Order"]["properties"]) == set(order)
    assert set(order) <= set(schemas["ExportedOrder"]["properties"])


def call_of(label):
    method, path = label.split()
    return method, re.sub(r"\{\w+\}", "1", path)


def test_the_operations_that_ask_for_a_token_are_those_that_need_one(server):
    document = served_by(server)
    server.token = None
    for label, operation in operations(document).items():
        is_refused = server.request(*call_of(label)).status == 401
        assert bool(operation.get("security", document["security"])) == is_refused, label
        assert ("401" in operation["responses"]) == is_refused, label
        assert ("429" in operation["responses"]) == is_refused, label


def test_the_parameters_that_are_arrays_are_those_that_may_be_repeated(server):
    document = served_by(server)
    for label, operation in operations(document).items():
        for parameter in parameters_in("query", operation):
            reply = server.request(*call_of(label), **{parameter["name"]: ["a", "b"]})
            is_array = resolve(document, parameter["schema"]).get("type") == "array"
            assert (b"only once" not in reply.body) == is_array, (label, parameter["name"])


def test_a_body_has_every_field_that_its_schema_names(server):
    document = served_by(server)
    for label, operation in operations(document).items():
        if body := operation.get("requestBody"):
            schema = resolve(document, body["content"]["application/json"]["schema"])
            for field in [*schema["properties"], "nonesuch"]:
                reply = server.request(*call_of(label), {field: None})
                assert (b"unknown field" in reply.body) == (field == "nonesuch"), (label, field)


def test_the_error_codes_are_those_of_the_manual(server):
    manual = (ROOT / "docs/api.md").read_text()
    cells = re.findall(r"^\| [45][\d, ]+ \| (.+?) \|", manual, re.MULTILINE)
    codes = served_by(server)["components"]["schemas"]["ErrorCode"]["enum"]
    assert set(codes) == set(re.findall(r"`(\w+)`", " ".join(cells)))
