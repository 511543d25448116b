"""The failures of a recorded application, grouped by cause, each with its usual remedy."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from arena.history.events import Event, StaleAnswer, ToolCall, ToolRan
from arena.judge.invariants.effects import FINISHED_REPEATED, REPEATED
from arena.judge.replay import CANNOT_RESUME, LEFT_TO_THE_MODEL
from arena.report.text import counted, shortened
from arena.run.folder import RunFolder, TrialRecord
from arena.scenario.items import Item

_MOST_NAMED = 4
_STABLE = "made from the task, such as the order's number, and not from a random or a call's id"
_REMEDIES = {
    "no key": f"give the call an idempotency key {_STABLE}. If it goes anywhere but the "
    "Idempotency-Key header, name it under `keys` in the arena's arena.toml",
    "new key": f"the idempotency key changes between attempts; use one {_STABLE}",
    CANNOT_RESUME: "have it start over or go on from what it stored, or if it has a command for "
    "that, give it as `recover` in the arena's arena.toml",
    "stalled": "let the failure end the run: often an exception is caught in a task or thread "
    "that the rest waits for",
    "call-lost": "report success only once the effect is confirmed, and store that it is done "
    "after the call, never before",
    "answer-invented": "let the provider's error end the run with a failing status, or retry; "
    "if the application does report it, say what success looks like with `success` in arena.toml",
}
_DEEDS = {
    "call-lost": "reports success for an effect that never happened",
    "answer-invented": "reports success without the model's answer",
    "stalled": "hangs",
}
_OTHERWISE = "read the timeline of one of them"


@dataclass(frozen=True, slots=True)
class Way:
    """One way in which it fails."""

    text: str
    trials: list[TrialRecord]
    detail: str
    remedy: str


def cause_lines(folder: RunFolder, failures: Sequence[TrialRecord]) -> Iterator[str]:
    """A line for each way of failing, and a remedy under those that share one."""
    for remedy, alike in groupby(ways_of_failing(folder, failures), lambda way: way.remedy):
        for way in alike:
            items = list(dict.fromkeys(line["item"] for line in way.trials))
            named = ", ".join(items[:_MOST_NAMED]) + ", ..." * (len(items) > _MOST_NAMED)
            yield f"{way.text} ({named})"
            yield from [f"  {way.detail}"] * bool(way.detail)
        yield f"  Remedy: {remedy}."
    if any(folder.history(line).of(StaleAnswer) for line in failures):
        yield (
            "Some reads got the answer from before an effect, as no later one is recorded. "
            "If the application decides by it, see Reads in docs/recordings.md."
        )


def ways_of_failing(folder: RunFolder, failures: Sequence[TrialRecord]) -> Iterator[Way]:
    points = Counter((each["arena"], _trigger(_item(folder, each))) for each in _own(folder))
    grouped: dict[str, dict[tuple[str, str, str], list[TrialRecord]]] = defaultdict(dict)
    for line in failures:
        for remedy, deed in _deeds(folder, line):
            way = (line["arena"], deed, _trigger(_item(folder, line)))
            grouped[remedy].setdefault(way, []).append(line)
    for remedy, ways in grouped.items():
        for (arena, deed, trigger), lines in ways.items():
            share = f"at {len(lines)} of {points[arena, trigger]} points"
            unusual = remedy == CANNOT_RESUME or remedy not in _REMEDIES
            detail = shortened(lines[0]["reason"], 300) * unusual
            text, cure = f"{arena}: {deed} {trigger}, {share}", _REMEDIES.get(remedy, _OTHERWISE)
            yield Way(text, _in_order(folder, lines), detail, cure)


def limits(folder: RunFolder) -> Iterator[str]:
    """What the passes do not show."""
    lines = list(_own(folder))
    for reason, n in Counter(e["reason"] for e in lines if e["verdict"] == "unsupported").items():
        yield f"{counted(n, 'trial')} proved nothing: {reason}"
    if left := [line["item"] for line in lines if line["outcome"] == LEFT_TO_THE_MODEL]:
        yield (
            f"In {', '.join(dict.fromkeys(left))}, an effect did not happen and the model was told "
            "so. What a real model does next is not tested."
        )


def _own(folder: RunFolder) -> Iterator[TrialRecord]:
    return (line for line in folder.trials() if _item(folder, line).replay)


def _item(folder: RunFolder, line: TrialRecord) -> Item:
    return folder.items[line["arena"], line["item"]]


def _in_order(folder: RunFolder, lines: list[TrialRecord]) -> list[TrialRecord]:
    order = list(folder.items)
    return sorted(lines, key=lambda line: order.index((line["arena"], line["item"])))


def _trigger(item: Item) -> str:
    if item.schedule.kills:
        return "when it is killed"
    if item.replay and item.replay.twice:
        return "when a step is delivered twice"
    if item.replay and item.replay.service_faults:
        return "when a service fails"
    return "when the provider fails" if item.schedule.faults else "with no fault"


def _deeds(folder: RunFolder, line: TrialRecord) -> Iterator[tuple[str, str]]:
    """What it did wrong, each after the key of its remedy."""
    history = folder.history(line)
    calls = {call.number: call for call in history.of(ToolCall)}

    def made(events: list[Event]) -> list[ToolCall]:
        return [calls[each.number] for each in events if isinstance(each, ToolCall | ToolRan)]

    for finding in line["findings"]:
        code, involved = finding["code"], made([history.events[n] for n in finding["events"]])
        if code in (REPEATED.name, FINISHED_REPEATED.name):
            keyed = any(call.call_id for call in involved)
            yield "new key" if keyed else "no key", f"commits {involved[0].name} twice"
        elif finding["harm"] == "ending" and line["outcome"] == CANNOT_RESUME:
            yield CANNOT_RESUME, CANNOT_RESUME
        else:
            yield code, _DEEDS.get(code, f"fails with {code}")
