"""Verdicts held against those that are already known."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Any

from arena.history.events import LegStarted
from arena.history.record import History
from arena.spec.manifest import Expectation


def mark_expected(line: dict[str, Any], history: History, known: Sequence[Expectation]) -> None:
    """Note on the line the first expectation that matches, or that the manifest foretold it."""
    line.pop("expected", None)
    if line["verdict"] == "unsupported" and not history.of(LegStarted):
        line["expected"] = {"verdict": "unsupported", "reason": line["reason"], "varies": False}
    elif match := next((each for each in known if matches(each, line)), None):
        line["expected"] = {
            "verdict": match.verdict,
            "reason": match.reason,
            "varies": match.varies,
        }


def surprise(line: dict[str, Any], strict: bool) -> str | None:
    """How a trial differs from what was expected of it."""
    verdict, expected = line["verdict"], line.get("expected")
    wanted = expected["verdict"] if expected else "pass"
    if verdict == wanted:
        return None
    if verdict == "fail":
        return "failed"
    if not strict or verdict == "error" or (expected and expected["varies"] and verdict == "pass"):
        return None
    return f"{'passed' if verdict == 'pass' else 'was unsupported'}, where {wanted} was expected"


def matches(expectation: Expectation, line: dict[str, Any]) -> bool:
    items = (expectation.item,) if isinstance(expectation.item, str) else expectation.item
    texts = ("arena", "framework", "version", "profile", "wire")
    return (
        all(fnmatchcase(line[name], getattr(expectation, name)) for name in texts)
        and all(getattr(expectation, name) in ("*", line[name]) for name in ("stream", "repeat"))
        and any(line["item"] == item or fnmatchcase(line["item"], item) for item in items)
    )
