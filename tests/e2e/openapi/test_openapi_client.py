"""A client that is generated from the served document can run a shop."""

from pathlib import Path

SHOP = Path(__file__).with_name("shop_by_generated_client.py")


def test_a_generated_client_runs_a_shop(start_guarded, run_tool, tmp_path):
    server = start_guarded()
    (tmp_path / "generator.yaml").write_text("post_hooks: []")
    (tmp_path / "openapi.json").write_bytes(server.get("/openapi.json").body)
    run_tool(
        "openapi-python-client",
        *("generate", "--path", "openapi.json", "--config", "generator.yaml"),
        *("--meta", "none", "--output-path", "shop_client", "--fail-on-warning"),
    )
    order_id = run_tool("python", SHOP, server.url, server.token, env={"PYTHONPATH": tmp_path})
    assert server.get(f"/v1/orders/{order_id.strip()}").expect()["settled"] == "16.00"
