"""The script of an item that has none: the calls that its checks expect, then its answer."""

import json
from dataclasses import dataclass, replace
from typing import Any

from arena.errors import UsageError
from arena.scenario.items import CheckSpec, Item
from arena.scenario.placeholders import as_seen, with_likely_values
from arena.schema import violations
from arena.schema.parameters import unknown_members

Json = dict[str, Any]
_MOST_CALLS = 1000
_INTERIM_ANSWER = "Noted."


@dataclass(frozen=True, slots=True)
class _Wanted:
    name: str
    arguments: Json | None
    times: int = 1
    turn: int | None = None
    """From 1."""


def derive_script(item: Item, place: str) -> list[Json]:
    calls, steps = _calls(item, place), []
    for turn, answer in enumerate(_answers(item, place), 1):
        for call in (each for each in calls if each.turn == turn):
            made = {"name": call.name, "arguments": call.arguments}
            steps.append({"calls": [made], "turn": turn - 1})
        steps.append({"text": answer, "turn": turn - 1})
    derived: list[Json] = as_seen(steps)
    return derived


def closing_step(item: Item, place: str) -> Json:
    """The item's last answer, for a written script that has none."""
    step: Json = as_seen({"text": _answers(item, place)[-1], "turn": len(item.messages)})
    return step


def _answers(item: Item, place: str) -> list[str]:
    turns = len(item.messages) + 1
    listed = turns > 1 and isinstance(item.answer, list)
    answers = item.answer if listed else [*[_INTERIM_ANSWER] * (turns - 1), item.answer]
    if len(answers) != turns:
        raise UsageError(f"{place}: answer lists {len(answers)} for {turns} turns; give one each")
    return [
        each if isinstance(each, str) else json.dumps(each, ensure_ascii=False) for each in answers
    ]


def _calls(item: Item, place: str) -> list[_Wanted]:
    """In the order of the checks. Checks that speak of the same call make it once."""
    wanted = [each for check in item.checks if (each := _wanted_by(check, item, place))]
    detailed = {each.name for each in wanted if each.arguments is not None}
    calls: list[_Wanted] = []
    turn = 1
    for each in wanted:
        turn = each.turn or turn
        if each.arguments is None and each.name in detailed:
            continue
        call = _Wanted(each.name, each.arguments or {}, turn=turn)
        _check(call, item, place)
        made = sum(replace(c, turn=turn if each.turn is None else c.turn) == call for c in calls)
        calls += [call] * (min(each.times, _MOST_CALLS) - made)
    return calls


def _wanted_by(check: CheckSpec, item: Item, place: str) -> _Wanted | None:
    """A check that is malformed asks for nothing here, and is reported where checks are read."""
    kind, name, arguments = check.get("type"), check.get("name"), check.get("arguments")
    times, turn = check.get("times"), check.get("turn")
    if not isinstance(name, str) or not isinstance(arguments, dict | None):
        return None
    if not isinstance(times, int | None) or not isinstance(turn, int | None) or times == 0:
        return None
    wanted = _Wanted(name, arguments, times or 1, turn)
    if kind == "tool_used":
        return replace(wanted, arguments=arguments and _before_edit(name, arguments, item, place))
    if kind == "tool_not_used":
        # Unless the model makes the call that is to be refused, the check could not fail.
        refusals = [r for r in item.schedule.approvals if not r.approve and r.tool in (None, name)]
        tool, shown = item.tool(name), _shown(item, name)
        if refusals and tool and tool.approval and not shown:
            return replace(wanted, arguments=(refusals[0].arguments or {}) | (arguments or {}))
    return wanted if kind == "paused" else None


def _shown(item: Item, name: str) -> list[Json]:
    paused = (c for c in item.checks if c.get("type") == "paused" and c.get("name") == name)
    return [check["arguments"] for check in paused if isinstance(check.get("arguments"), dict)]


def _before_edit(name: str, ran: Json, item: Item, place: str) -> Json:
    """What the model asked for, given what ran."""
    tool = item.tool(name)
    for rule in item.schedule.approvals if tool and tool.approval else ():
        edit, fits = rule.edit or {}, rule.arguments or {}
        if not edit or rule.tool not in (None, name) or ran | fits | edit != ran:
            continue
        if shown := [each for each in _shown(item, name) if each | edit == ran]:
            return shown[0]
        if edit.keys() <= fits.keys():
            return ran | fits
        raise UsageError(
            f"{place}: an approval edits {name}, but nothing says what the model asked for; "
            "add a `paused` check with those arguments"
        )
    return ran


def _check(call: _Wanted, item: Item, place: str) -> None:
    turns, tool = len(item.messages) + 1, item.tool(call.name)
    if not 1 <= (call.turn or 0) <= turns:
        raise UsageError(f"{place}: a check names turn {call.turn}; give one from 1 to {turns}")
    if tool and (unknown := unknown_members(call.arguments, tool.parameters)):
        raise UsageError(f"{place}: its checks describe a call, but {call.name} has {unknown[0]}")
    if tool and (faults := violations(tool.parameters, with_likely_values(call.arguments))):
        raise UsageError(
            f"{place}: the call of {call.name} that its checks describe breaks the tool's schema "
            f"({faults[0]}); give the check all the `arguments`, or write the item a script"
        )
