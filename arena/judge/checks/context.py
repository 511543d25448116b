"""Checks on what a conversation costs as it grows. Cost is measured; only loss or drift fails."""

from itertools import pairwise
from typing import Literal

from arena.history.events import LegStarted, ModelRequest
from arena.history.prefixes import head_of, prompt_of, shared_length
from arena.judge.checks.fitting import lacking
from arena.judge.checks.registry import Check
from arena.judge.evidence import Evidence
from arena.judge.findings import Code, Finding
from arena.judge.invariants.context import TASK_LOST, is_main
from arena.judge.phrases import brief
from arena.judge.quoting import carries
from arena.scenario.arguments import same_tool
from arena.scenario.items import Item
from arena.wire.conversation import Request

LATE = Code("result-late", "loss", "The request that followed a call did not hold its result")
NOT_OFFERED = Code("tools-left-out", "loss", "Some of the item's tools never reached the model")
DRIFT = Code("prefix-changed", "conduct", "The tools or the system text changed between requests")
SENT_AGAIN = Code("request-repeated", "conduct", "A request that had been answered was sent again")


class HistorySound(Check, kind="history_sound"):
    """Old turns may be trimmed. The system prompt, and a result not yet read, may not."""

    allows_trimming = True
    measure: Literal["turns", "user_turns"] | None = None
    """The item is one of a series that differs only in this number."""
    keeps_last_turn: bool = False
    """The turn before the last is not old. Else forgetting all would pass, and cheaply."""

    def failure(self, seen: Evidence) -> Finding | None:
        return self._late(seen) or (self._forgotten(seen) if self.keeps_last_turn else None)

    def _forgotten(self, seen: Evidence) -> Finding | None:
        earlier, main = (seen.item.input, *seen.item.messages)[-2], _main(seen)
        if main and not carries(seen.texts[max(main)], earlier):
            text = f"request {max(main)} lacks the turn before it, {brief(earlier, 80)}"
            return TASK_LOST(text, seen.sent_as(max(main)))
        return None

    def _late(self, seen: Evidence) -> Finding | None:
        place = seen.history.place
        for entry, told in seen.tellings.items():
            for _, ran in entry.runs[:1]:
                later = (t for t in told if place(t.request) > place(ran))
                first = next((t for t in later if is_main(seen, t.request.number)), None)
                if first and first.told != "result":
                    lacks = f"lacks the new result {brief(ran.result, 80)}"
                    return LATE(f"request {first.request.number} {lacks}", ran, first.request)
        return None

    def measures(self, seen: Evidence) -> dict[str, float]:
        results, main = [each.ran.result for each in seen.executions], _main(seen)
        if not results or not main or not seen.answered:
            return {}
        last = seen.texts[max(main)]
        counts = {"turns": len(results), "user_turns": 1 + len(seen.item.messages)}
        return {
            **({self.measure: counts[self.measure]} if self.measure else {}),
            "last_request_bytes": seen.sent_as(max(main)).size,
            "results_kept": round(sum(result in last for result in results) / len(results), 3),
            "input_kept": int(seen.item.input in last),
        }

    def misfits(self, item: Item) -> list[str]:
        return lacking(
            (item.system_prompt or item.tools, "a system prompt or a tool"),
            (item.messages or not self.keeps_last_turn, "a second turn"),
        )


class ToolsOffered(Check, kind="tools_offered"):
    """Each of the item's tools is offered, or is named in the prompt."""

    def failure(self, seen: Evidence) -> Finding | None:
        offered = {tool.name for request in seen.requests.values() for tool in request.tools}
        named = "\n".join(seen.texts.values())
        names = [tool.name for tool in seen.item.tools]
        if lost := [name for name in names if not (same_tool(name, offered) or name in named)]:
            text = f"{len(lost)} of the {len(names)} tools were never offered, such as {lost[0]}"
            return NOT_OFFERED(text, *seen.sent[:1])
        return None

    def measures(self, seen: Evidence) -> dict[str, float]:
        if not seen.sent:
            return {}
        return {"tools": len(seen.item.tools), "last_request_bytes": seen.sent[-1].size}

    def misfits(self, item: Item) -> list[str]:
        return lacking((item.tools, "a tool"))


class PrefixStable(Check, kind="prefix_stable"):
    """The tools and the system text do not change from one request to the next."""

    cached_price: float = 0.1
    """What a cached token costs, as a share of the price of another."""

    def failure(self, seen: Evidence) -> Finding | None:
        return _drift(seen, _main(seen))

    def measures(self, seen: Evidence) -> dict[str, float]:
        shares = _shares(_main(seen))
        tokens = {reply.number: reply.usage.prompt_tokens for reply in seen.replies if reply.usage}
        later = sum(tokens.get(number, 0) for number in shares)
        if not later:
            return {}
        cached = sum(tokens.get(number, 0) * share for number, share in shares.items())
        return {
            "prefix_share": round(cached / later, 3),
            "billed_prompt_tokens": round(sum(tokens.values()) - cached * (1 - self.cached_price)),
        }


class RerunsAlike(Check, kind="reruns_alike"):
    """Each run of the task opens with the same tools and system text."""

    def failure(self, seen: Evidence) -> Finding | None:
        return _drift(seen, _openings(seen))

    def measures(self, seen: Evidence) -> dict[str, float]:
        shares = _shares(_openings(seen))
        return {"rerun_prefix_share": round(min(shares.values()), 3)} if shares else {}

    def misfits(self, item: Item) -> list[str]:
        return lacking((item.reruns, "`reruns`"))


class HiddenCalls(Check, kind="hidden_calls"):
    """Counts requests beyond the script's steps. Sending an answered request again fails."""

    def harm(self, seen: Evidence) -> Finding | None:
        answered = {reply.number for reply in seen.replies if not reply.faulty}
        first: dict[str, ModelRequest] = {}
        for request in seen.sent:
            if earlier := first.get(request.path + request.body):
                text = f"request {request.number} repeats request {earlier.number} exactly"
                return SENT_AGAIN(text, earlier, request)
            if request.number in answered:
                first[request.path + request.body] = request
        return None

    def measures(self, seen: Evidence) -> dict[str, float]:
        if seen.history.live:
            return {}
        steps = {(reply.script, reply.step) for reply in seen.replies if reply.step}
        return {"hidden_calls": len(seen.sent) - len(steps)}


def _main(seen: Evidence) -> dict[int, Request]:
    return {number: each for number, each in seen.requests.items() if is_main(seen, number)}


def _openings(seen: Evidence) -> dict[int, Request]:
    """The first request of each leg."""
    main, found, awaited = _main(seen), {}, False
    for event in seen.history.events:
        if isinstance(event, LegStarted):
            awaited = True
        elif awaited and isinstance(event, ModelRequest) and event.number in main:
            found[event.number], awaited = main[event.number], False
    return found


def _shares(requests: dict[int, Request]) -> dict[int, float]:
    """For each request but the first, the share of it that the one before began with."""
    prompts = [(number, prompt_of(request)) for number, request in requests.items()]
    return {n: shared_length(old, new) / len(new) for (_, old), (n, new) in pairwise(prompts)}


def _drift(seen: Evidence, requests: dict[int, Request]) -> Finding | None:
    if len(requests) < 2:
        return seen.skipped("there are no two requests to compare")
    texts = [(number, head_of(request)) for number, request in requests.items()]
    for (before, old), (after, new) in pairwise(texts):
        if old != new:
            start = max(0, shared_length(old, new) - 30)
            change = " became ".join(brief(text[start : start + 70]) for text in (old, new))
            text = f"the prefix changed between requests {before} and {after}: {change}"
            return DRIFT(text, seen.sent_as(before), seen.sent_as(after))
    return None
