"""An item's kills and cancel: whether each can land, and the sweep over all kills that can."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from arena.errors import UsageError, suggest
from arena.load.approvals import may_run
from arena.scenario.items import Item
from arena.scenario.schedule import Cancel, Kill
from arena.scenario.script import MAIN, Step


def kill_problems(item: Item) -> Iterator[str]:
    for number, kill in enumerate(item.schedule.kills):
        yield from (f"kills[{number}]: {problem}" for problem in _problems(kill, item))
    if cancel := item.schedule.cancel:
        yield from (f"cancel: {problem}" for problem in _cancel_problems(cancel, item))


def _cancel_problems(cancel: Cancel, item: Item) -> Iterator[str]:
    twin = Kill(cancel.at, cancel.step, cancel.tool, hold=cancel.hold)
    if found := list(_problems(twin, item, "cancel")):
        yield from found
        return
    steps = [item.step(MAIN, cancel.step)] if cancel.step else item.steps
    if all(step and step.turn for step in steps if step and cancel.tool in (None, *step.called)):
        yield "it must land in the first turn; name an earlier step or tool"
    if cancel.at == "reply" and not item.stream:
        yield 'only a stream can be cancelled halfway; give the item "stream": true'
    if not cancel.message.strip():
        yield "`message` is empty; give what the user writes next"
    schedule = item.schedule
    if schedule.delivery in ("race", "message") or any(kill.message for kill in schedule.kills):
        yield "it does not go with a race, or with a message after a pause or a kill; remove one"


def sweep_kills(item: Item, place: str) -> list[Item]:
    """One item for each boundary that a run can come to, named ID.BOUNDARY-STEP."""
    kills: dict[str, Kill] = {}
    for number, step in enumerate(item.written_scripts.get(MAIN, ()), 1):
        kills[f"request-{number}"] = Kill("request", step=number)
        kills[f"reply-{number}"] = Kill("reply", step=number)
        for index, call in enumerate(step.calls):
            suffix = f"{number}.{index + 1}" if len(step.calls) > 1 else number
            for at in ("call", "effect", "result"):
                kills[f"{at}-{suffix}"] = Kill(at, step=number, tool=call.name)
    kills = {name: kill for name, kill in kills.items() if not any(_problems(kill, item))}
    for tag in item.tags:
        if (point := tag.partition(":")[2]) and point not in kills:
            cure = suggest(point, kills)
            raise UsageError(f"{place}: the tag {tag!r} names no point of the sweep; {cure}")
    return [
        replace(
            item.with_schedule(kills=(kill,)),
            id=f"{item.id}.{name}",
            tags=_tags_at(item.tags, name),
        )
        for name, kill in kills.items()
    ]


def _tags_at(tags: tuple[str, ...], point: str) -> tuple[str, ...]:
    """A tag written TAG:POINT goes to that point of the sweep alone."""
    parts = (tag.partition(":") for tag in tags)
    return tuple(tag for tag, _, only in parts if only in ("", point))


def _problems(kill: Kill, item: Item, word: str = "kill") -> Iterator[str]:
    steps, at_model = item.written_scripts[MAIN], kill.at in ("request", "reply")
    if kill.hold < 0:
        yield "hold cannot be negative"
    if (at_model or kill.step is not None) and not 1 <= (kill.step or 0) <= len(steps):
        yield f"a {word} at {kill.at!r} needs a `step` from 1 to {len(steps)}"
        return
    number = kill.step or 0
    if at_model and kill.tool is not None:
        yield f"a {word} at {kill.at!r} with a `tool` never lands; remove `tool`"
    elif kill.at == "reply" and steps[number - 1].status is not None:
        yield f"step {number} is an HTTP fault, with no reply to {word} at; name another step"
    elif kill.at == "result" and item.tools_served:
        yield f"a served tool's result cannot be timed with a {word}; name another boundary"
    elif not at_model:
        if kill.step is None:  # The tool may be another role's.
            steps = (*steps, *(step for step in item.steps if step not in steps))
        meeting = [n for n, step in enumerate(steps, 1) if kill.tool in step.called]
        if not meeting or item.tool(kill.tool or "") is None:
            cure = suggest(kill.tool or "", _tools_called(item, steps))
            yield f"a {word} at {kill.at!r} needs a `tool` that the script calls; {cure}"
            return
        if number and number not in meeting:
            yield f"step {number} does not call {kill.tool}; give the `step` {meeting[0]}, or none"
            return
        number = number or meeting[0]
        searched = [steps[number - 1]] if kill.step else steps
        calls = (call for step in searched for call in step.calls if call.name == kill.tool)
        if not any(may_run(call, item) for call in calls):
            yield f"{kill.tool} is always refused, so the {word} never lands; let the call run"
    if kill.after is not None:
        # At the model's boundaries, the calls of that step are yet to be made.
        earlier = _tools_called(item, steps[: number - at_model])
        if kill.after not in earlier:
            cure = suggest(kill.after, earlier)
            yield f"`after` names {kill.after!r}, which is not called by then; {cure}"


def _tools_called(item: Item, steps: Sequence[Step]) -> set[str]:
    called = {name for step in steps for name in step.called}
    return called & {tool.name for tool in item.tools}
