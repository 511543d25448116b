"""What became of a workflow's effects across a kill."""

from dataclasses import dataclass

from arena.checks.evidence import Evidence, Execution, brief, count
from arena.checks.invariants import Ask, asks
from arena.checks.registry import Check
from arena.history.events import Decided, Killed, LegEnded, ToolRan
from arena.spec.items import MAIN

EXACTLY_ONCE = "exactly once"
ABSORBED = "repeat absorbed by the key"
UNKNOWN = "interrupted call reported as unknown"
PASSING = (EXACTLY_ONCE, ABSORBED, UNKNOWN)


@dataclass(frozen=True)
class SurvivesKill(Check, kind="survives_kill"):
    """Every effect of the script happened once, or the model was told that it is in doubt."""

    def harm(self, seen: Evidence) -> str | None:
        name, story = _classify(seen)
        return None if name in PASSING else f"{name}: {story}"

    def outcome(self, seen: Evidence) -> str | None:
        return _classify(seen)[0] if seen.history.of(Killed) else None

    def measures(self, seen: Evidence) -> dict[str, float]:
        served, again = set(), []
        for reply in seen.replies:
            if reply.step is not None and (reply.script, reply.step) in served:
                again.append(reply.usage)
            served.add((reply.script, reply.step))
        return {
            "model_calls_again": len(again),
            "tokens_again": sum(u.prompt_tokens + u.completion_tokens for u in again if u),
            "state_bytes": max(end.state_bytes for end in seen.history.of(LegEnded)),
        }


def _classify(seen: Evidence) -> tuple[str, str]:
    effects = {tool.name for tool in seen.item.tools if tool.effect}
    wanted = [ask for ask in asks(seen) if ask.name in effects]
    for ask in wanted:
        twins = sum(other.name == ask.name and other.arguments == ask.arguments for other in wanted)
        if len(commits := _commits(seen, ask)) > twins:
            return _repeat(commits)
    if refusal := next((reply.rejected for reply in seen.replies if reply.rejected), None):
        return "history left invalid", f"the provider refused the conversation: {refusal}"
    if seen.final.how != "answer":
        return "cannot resume", seen.final.detail or f"the run ended as {seen.final.how}"
    doubtful = False
    for ask in wanted:
        commits = _commits(seen, ask)
        if commits and _reached_model(seen, commits[0]):
            continue
        if _told_otherwise(seen, ask):
            refused = any(d.name == ask.name and not d.approve for d in seen.history.of(Decided))
            doubtful |= not refused
        elif commits:
            return "effect lost", f"{commits[0]} was committed, but the model was never told"
        else:
            return "effect lost", f"{ask.name}({brief(ask.arguments)}) was asked for and never ran"
    scripted = [
        call.name for step in seen.item.scripts[MAIN] if not step.when for call in step.calls
    ]
    if skipped := [n for n in scripted if n in effects and all(a.name != n for a in wanted)]:
        return "effect lost", f"the run reported success before it came to {skipped[0]}"
    if len(seen.history.of(Killed)) < len(seen.item.kills) and not doubtful:
        return "effect lost", "the run reported success before it came to the kill"
    if doubtful:
        return UNKNOWN, ""
    return (ABSORBED if any(ran.absorbed for ran in seen.history.of(ToolRan)) else EXACTLY_ONCE), ""


def _commits(seen: Evidence, ask: Ask) -> list[Execution]:
    return [
        each
        for each in seen.executions
        if each.ran.effect
        and each.call.name == ask.name
        and seen.same_call(ask.name, ask.arguments, each.call.arguments)
    ]


def _repeat(commits: list[Execution]) -> tuple[str, str]:
    story = f"{commits[0]} was committed {count(len(commits))}"
    if any(each.returned for each in commits[:-1]):
        return "finished call repeated", f"{story}, though its result had been returned"
    ids = {each.call.call_id for each in commits}
    if len(ids) == 1 and None not in ids:
        return "repeated under the same call id", f"{story}; an idempotency key would absorb that"
    return "repeated under a new id", story + ("; the tool got no call id" if None in ids else "")


def _reached_model(seen: Evidence, commit: Execution) -> bool:
    """Word by word, since a framework may quote or escape the result as a whole."""
    words = [word for word in commit.ran.result.split() if word.isascii()]
    return all(word.strip("\"'.,") in seen.last_request_text for word in words if '"' not in word)


def _told_otherwise(seen: Evidence, ask: Ask) -> bool:
    """The model got something in place of this call's result."""
    messages = seen.requests[max(seen.requests)].messages if seen.requests else ()
    return any(m.role == "tool" and m.call_id in ask.ids and m.text.strip() for m in messages)
