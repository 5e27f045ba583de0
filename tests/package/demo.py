"""The job of `./dev demo`, done by the `orderbase` on a place's PATH."""

import itertools
import json
import re

from support import ROOT

ORDERS = 5000


def commands_in(text):
    """Those that the demo says to try. A line that is indented further continues one."""
    return re.findall(r"^  ((?:curl|orderbase) .*(?:\n    .*)*)", text, re.MULTILINE)


def check_demo(place):
    script = "".join((ROOT / "scripts" / name).read_text() for name in ("common.sh", "demo.sh"))
    script += f"ORDERBASE_LISTEN=127.0.0.1:0 run_demo orderbase . {ORDERS}"
    with place.running("bash", "-euo", "pipefail", "-c", script) as (output, _):
        text = "".join(itertools.takewhile(lambda line: "Ctrl-C" not in line, output))
        answers = {
            command: place.run("sh", "-c", command.replace("curl", "curl -sSf", 1))
            for command in commands_in(text)
        }
        console = re.search(r"The console is at (\S+)", text)[1]
        page = place.run("curl", "-sSf", console)
        files = re.findall(r'(?:src|href)="/?([\w/.-]+\.(?:js|css))"', page)
        assert files
        assert all(place.run("curl", "-sSf", console + name) for name in files)

    def answer(words):
        [found] = [printed for command, printed in answers.items() if words in command]
        return found

    assert len(json.loads(answer("/v1/orders?seller"))["data"]) == 3
    balance = {"symbol": "GBP", "balance": "12.50", "held": "0", "available": "12.50"}
    assert json.loads(answer("/balances"))["data"] == [balance]
    assert "copper kettle" in answer("/v1/search").lower()
    assert json.loads(answer("/v1/reports"))["data"][0]["seller"] == "seller-0"
    assert sum(row["value"] for row in json.loads(answer("/series"))["data"]) >= 1
    assert "seller-0" in answer("orderbase get")
    assert "USD" in answer("orderbase balance")
