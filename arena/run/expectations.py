"""Verdicts held against those that are already known."""

from collections import Counter
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from typing import Any

from arena.errors import HARNESS_ERROR, NOTHING_JUDGED
from arena.history.events import LegStarted
from arena.history.record import History
from arena.scenario.profiles import PROFILES, added_by
from arena.subjects.manifest import Expectation

RESTARTED = "Its manifest says that it stores nothing during a run, so the job was started again."
_OF_A_RESTART = ["effect-repeated", "finished-effect-repeated", "task-lost"]


def mark_expected(line: dict[str, Any], history: History, known: Sequence[Expectation]) -> None:
    """Note on the line the expectation that matches, or that the manifest foretold it."""
    line.pop("expected", None)
    if line["verdict"] == "unsupported" and not history.of(LegStarted):
        line["expected"] = {"verdict": "unsupported", "reason": line["reason"], "varies": False}
    elif match := _known_of(line, known):
        line["expected"] = {
            "verdict": match.verdict,
            "reason": match.reason,
            "varies": match.varies,
            **({"finding": list(match.codes)} if match.codes else {}),
        }
    elif line["verdict"] == "fail" and line.get("restarted") and not unexcused(line, _OF_A_RESTART):
        line["expected"] = {"verdict": "fail", "reason": RESTARTED, "varies": False}


def _known_of(line: dict[str, Any], known: Sequence[Expectation]) -> Expectation | None:
    """Stock with a setting added may do as either profile is known to, or pass."""

    def under(profile: str) -> Expectation | None:
        trial = line | {"profile": profile}
        return next((each for each in known if matches(each, trial)), None)

    if not (added := added_by(line["profile"])):
        return under(line["profile"])
    near = filter(None, map(under, (line["profile"], *PROFILES)))
    possible = (
        each
        for each in near
        if each.cured_by not in added and (each.varies or each.verdict == line["verdict"])
    )
    return min(possible, key=lambda each: len(unexcused(line, each.codes)), default=None)


def surprise(line: dict[str, Any], strict: bool) -> str | None:
    """How a trial differs from what was expected of it."""
    verdict, expected = line["verdict"], line.get("expected", {})
    wanted = expected.get("verdict", "pass")
    if verdict == wanted == "fail" and (new := unexcused(line, expected.get("finding", ()))):
        return f"failed in a new way ({', '.join(new)})"
    if verdict == wanted:
        return None
    if verdict == "fail":
        return "failed"
    if not strict or verdict == "error" or (varies(line) and verdict == "pass"):
        return None
    return f"{'passed' if verdict == 'pass' else 'was unsupported'}, where {wanted} was expected"


def exit_status(lines: Iterable[dict[str, Any]], planned: int, strict: bool) -> int:
    verdicts: Counter[str] = Counter()
    surprised = False
    for line in lines:
        verdicts[line["verdict"]] += 1
        surprised = surprised or bool(surprise(line, strict))
    if verdicts["error"] or verdicts.total() < planned:
        return HARNESS_ERROR
    # Only a shard can have nothing planned.
    return NOTHING_JUDGED if planned and not verdicts["pass"] + verdicts["fail"] else int(surprised)


def varies(line: dict[str, Any]) -> bool:
    """Its verdict turns on a race inside the subject."""
    return bool(line.get("expected", {}).get("varies"))


def unexcused(line: dict[str, Any], known: Sequence[str]) -> list[str]:
    """An entry that names no finding excuses any, except that the scenario was skipped."""
    return [
        finding["code"]
        for finding in line.get("findings", ())
        if (finding["code"] not in known if known else finding["harm"] == "skipped")
    ]


def matches(expectation: Expectation, line: dict[str, Any]) -> bool:
    if not fnmatchcase(line["arena"], expectation.arena):
        return False
    items = (expectation.item,) if isinstance(expectation.item, str) else expectation.item
    texts = ("framework", "version", "profile")
    return (
        any(fnmatchcase(line["wire"], wire) for wire in expectation.wires)
        and all(fnmatchcase(line[name], getattr(expectation, name)) for name in texts)
        and fnmatchcase(line.get("upgrade_from", ""), expectation.upgrade_from)
        and all(getattr(expectation, name) in ("*", line[name]) for name in ("stream", "repeat"))
        and any(line["item"] == item or fnmatchcase(line["item"], item) for item in items)
    )
