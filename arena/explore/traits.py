"""The ingredients that can be made out in any item, so that a known failure can be recognised."""

import json
from collections.abc import Iterator
from contextlib import suppress

from arena import records
from arena.explore.ingredients import INGREDIENTS, Scenario, named
from arena.explore.values import kind_of
from arena.scenario.items import Item, ToolSpec
from arena.scenario.schedule import Cancel, Kill
from arena.scenario.script import MAIN, Step
from arena.scenario.written import written

_DELIVERIES = {
    "same_process": "same-process",
    "twice": "decided-twice",
    "race": "race",
    "after_kill": "kill-in-pause",
    "message": "message-instead",
}


def traits(item: Item) -> Scenario:
    """Unlike a scenario, they may hold several of one slot."""
    if not item.checks and (own := named(item.id)) is not None:
        return own
    tools = (tool for tool in item.tools if tool.name in item.called)
    found = {
        *(name for tool in tools for name in _of_tool(tool)),
        *(name for step in item.steps for name in _of_step(item, step)),
        *_of_conversation(item),
        *_of_schedule(item),
        *_of_keys(item),
    }
    return frozenset(found & INGREDIENTS.keys())


def _those(**holds: object) -> Iterator[str]:
    return (name.replace("_", "-") for name, value in holds.items() if value)


def _of_tool(tool: ToolSpec) -> Iterator[str]:
    yield from _those(effect=tool.effect, keyed=tool.idempotent, slow=tool.seconds)
    yield from _those(fails=tool.raises is not None, bare_schema=tool.route == "schema")
    value = tool.returns
    with suppress(ValueError):
        value = json.loads(value) if value and tool.result == "json" else value
    if tool.returns is not None:
        yield f"result-{kind_of(value)}"


def _of_step(item: Item, step: Step) -> Iterator[str]:
    yield from (quirk.replace("_", "-") for quirk in step.quirks)
    yield f"http-{step.status}"
    roles = {name for each in item.features for name in each.calls}
    calls = [call for call in step.calls if call.name not in roles]
    known = [call for call in calls if item.tool(call.name)]
    ids, cut = [call.id for call in calls if call.id], step.finish_reason == "length"
    yield from _those(
        text_beside=calls and step.text,
        reasoning=step.reasoning,
        refusal=step.refusal is not None,
        empty_reply=step.text == "" and not (calls or step.finish_reason),
        answer_cut=cut and not calls,
        call_cut=cut and calls,
        answer_dropped=step.cut and not calls,
        call_dropped=step.cut and calls,
        unknown_tool=calls and not known,
        beside_unknown=0 < len(known) < len(calls),
        bad_arguments=step.faulty and known and known == calls and _is_plainly_written(step),
        id_shared=len(set(ids)) < len(ids),
        id_empty=any(call.id == "" for call in calls),
        id_absent="call_id_absent" in step.quirks,
        beside=len(known) > 1,
        ahead=len(known) > 1,
    )
    for call in known if not step.faulty else ():
        yield from (f"argument-{kind_of(value)}" for value in (call.parsed or {}).values())


def _is_plainly_written(step: Step) -> bool:
    return not (step.cut or step.finish_reason) and all(call.id is None for call in step.calls)


def _of_conversation(item: Item) -> Iterator[str]:
    steps = [step for step in item.steps if step.calls and not (step.faulty or step.when)]
    calls = [call for step in steps for call in step.calls if item.tool(call.name)]
    ids = [each for step in steps for each in {call.id for call in step.calls if call.id}]
    several, later = len(steps) > 1, any(step.turn for step in steps)
    yield from _those(before=several, after=several, turn_before=later, turn_after=later)
    yield from _those(
        same_tool=len({call.name for call in calls}) < len(calls),
        same_call=len({(call.name, repr(call.parsed)) for call in calls}) < len(calls),
        id_reused=len(set(ids)) < len(ids),
    )


def _of_schedule(item: Item) -> Iterator[str]:
    schedule = item.schedule
    rules = schedule.approvals if item.gated and schedule.delivery != "message" else ()
    yes, no = (any(rule.approve is said for rule in rules) for said in (True, False))
    yield from _those(yes=yes, no=no, other_yes=yes, other_no=no)
    for edit in filter(None, (rule.edit for rule in rules)):
        kinds = [f"argument-{kind}" for kind in map(kind_of, edit.values()) if kind]
        yield from ("edit-to-value", *kinds) if kinds else ("edit",)
    yield _DELIVERIES.get(schedule.delivery, "")
    yield from (f"kill-{_boundary(item, kill)}" for kill in schedule.kills)
    yield f"cancel-{schedule.cancel.at}" if schedule.cancel else ""
    turns, deploy = schedule.turns, schedule.deploy
    yield from _those(
        then_message=any(kill.message for kill in schedule.kills),
        kill_again=len(schedule.kills) > 1,
        next_turn=turns,
        after_error=any(turn.after_error for turn in turns),
        stored=any(turn.process == "new" for turn in turns),
        tool_renamed=deploy and deploy.renames,
        argument_added=deploy and deploy.requires,
    )


def _boundary(item: Item, kill: Kill | Cancel) -> str:
    step = item.step(MAIN, kill.step)
    if kill.at == "request" and (kill.step or 0) > 1:
        return "next-request"
    return "answer" if kill.at == "reply" and step and not step.calls else kill.at


def _of_keys(item: Item) -> Iterator[str]:
    keys = json.loads(records.dumps(written(item)))
    mcp, style = keys.get("mcp"), keys.get("team", {}).get("style")
    yield from _those(
        typed=item.output_schema is not None,
        context=item.context is not None,
        mcp=mcp is not None,
        result_structured=mcp and mcp.get("results") == "structured",
        delegate=style == "agent_as_tool",
        handoff=style == "handoff",
    )
