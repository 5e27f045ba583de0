"""Runs inside Schemathesis: keeps its requests short, and notes what the replies were."""

import atexit
import json
from collections import Counter, defaultdict
from pathlib import Path

import schemathesis

KEPT = json.loads(Path("kept.json").read_text())  # names that must survive, with substitutes
outcomes = defaultdict(Counter)


@schemathesis.hook
def before_call(_context, case, **_options):
    if isinstance(case.query, dict) and str(case.query.get("wait")) in map(str, range(1, 61)):
        case.query["wait"] = 0
    if case.operation.method == "delete" or case.operation.path.endswith("/cancel"):
        for name, value in case.path_parameters.items():
            case.path_parameters[name] = KEPT.get(str(value), value)


@schemathesis.hook
def after_call(_context, case, response):
    is_empty = response.content.startswith(b'{"data":[]')
    outcomes[case.operation.label]["empty" if is_empty else response.status_code] += 1


atexit.register(lambda: Path("outcomes.json").write_text(json.dumps(outcomes)))
