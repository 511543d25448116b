"""An assertion, and the shapes that many findings share."""

import json
from dataclasses import dataclass
from typing import Any

from arena.history.events import ToolCall, ToolRan
from arena.judge.evidence import Evidence
from arena.judge.findings import Finding
from arena.repro.literals import flat

Json = dict[str, Any]
_SIGNS = {"exactly": "==", "at least": ">=", "at most": "<="}


@dataclass(frozen=True, slots=True)
class Assertion:
    sentence: str
    observed: str
    """Python source, over `ending` and the names of parts/server.py and parts/observations.py."""
    test: str
    """Python source, over those and `observed`."""
    of_an_answer: bool = False
    """A stop that the item accepts is a cure too."""


def call_behind(finding: Finding, seen: Evidence) -> ToolCall | None:
    numbers = [each.number for each in finding.events if isinstance(each, ToolCall | ToolRan)]
    return next((each for each in seen.history.of(ToolCall) if each.number in numbers), None)


def runs(
    seen: Evidence,
    name: str,
    arguments: Any,
    bound: str,
    times: int,
    records: str = "calls",
    turn: int | None = None,
) -> Assertion:
    verb = "runs" if records == "calls" else "is put to the person"
    sentence = f"{spelt(name, arguments)} {verb} {bound} {times} time{'s' * (times != 1)}"
    if turn and seen.item.messages:
        sentence += f" in turn {turn}"
        records = f'[each for each in {records} if each["turn"] == {turn}]'
    observed = f"count({records}, {counted(seen, name, arguments)})"
    return Assertion(sentence, observed, f"observed {_SIGNS[bound]} {times}")


def bounded(sentence: str, observed: str, bound: str, limit: int) -> Assertion:
    test = f"observed {_SIGNS[bound]} {limit}"
    return Assertion(sentence.format(f"{bound} {limit}"), observed, test)


def counted(seen: Evidence, name: str, arguments: Any) -> str:
    """As `count` takes it."""
    tool = seen.item.tool(name)
    members = tool.parameters.get("properties", {}) if tool and arguments is not None else {}
    defaults = {key: each.get("default") for key, each in members.items() if isinstance(each, dict)}
    defaults = {key: value for key, value in defaults.items() if value is not None}
    return f"{flat(name)}, {flat(arguments)}" + (f", **{flat(defaults)}" if defaults else "")


def spelt(name: str, arguments: Any) -> str:
    return name if arguments is None else f"{name}({json.dumps(arguments, ensure_ascii=False)})"
