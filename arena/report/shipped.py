"""The results that come with the package. `python -m docs.generate` writes them."""

import json
from functools import cache
from pathlib import Path
from typing import Any

from arena import records
from arena.report.answers import Results

ANSWERS = Path(__file__).parent / "measured" / "answers.json"
EVIDENCE = ANSWERS.with_name("evidence.json")


@cache
def shipped_results() -> Results:
    return records.build(Results, json.loads(ANSWERS.read_bytes()), str(ANSWERS))


def shipped_evidence() -> dict[str, Any]:
    """Each framework's `facts`, and as `trials` the line and the page of each one that is cited."""
    return dict(json.loads(EVIDENCE.read_bytes()))
