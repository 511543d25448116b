"""A name for what became of a workflow's effects across a kill. The invariants judge them."""

from arena.history.events import Killed, LegEnded, ToolRan
from arena.judge.checks.fitting import lacking
from arena.judge.checks.registry import Check
from arena.judge.evidence import Evidence
from arena.judge.findings import Finding
from arena.judge.invariants import calls, deploy, effects, ending, schedule
from arena.scenario.items import Item

AT_MOST_ONCE = "at most once"


class SurvivesKill(Check, kind="survives_kill"):
    """The run goes on to its answer, with a conversation that the provider takes."""

    def harm(self, seen: Evidence) -> Finding | None:
        if refused := next((reply for reply in seen.replies if reply.rejected), None):
            return ending.refusal(refused)
        owed = seen.legs("kill") and not deploy.stopped_at_deploy(seen.history)
        return next(ending.bad_end(seen.final), None) if owed else None

    def outcome(self, seen: Evidence) -> str | None:
        if not seen.history.of(Killed):
            return None
        wrong = {finding.code for finding in effects.wrong_runs(seen)}
        if effects.FINISHED_REPEATED.name in wrong:
            return "finished call repeated"
        if effects.REPEATED.name in wrong:
            repeated = (entry for entry in seen.ledger if len(entry.commits) > 1)
            same = all(map(effects.under_one_id, repeated))
            return "repeated under the same call id" if same else "repeated under a new id"
        if any(reply.rejected for reply in seen.replies):
            return "history left invalid"
        if not seen.answered:
            return "cannot resume"
        unfinished = any(ending.wrong_endings(seen)) or schedule.never_began(seen)
        if unfinished or any(calls.losses(seen, trimming=False)):
            return "effect lost"
        if wrong:
            return None
        if any(entry.replies and calls.in_doubt(seen, entry) for entry in seen.ledger):
            return AT_MOST_ONCE
        absorbed = any(ran.absorbed for ran in seen.history.of(ToolRan))
        return "repeat absorbed by the key" if absorbed else "exactly once"

    def measures(self, seen: Evidence) -> dict[str, float]:
        stored = {"state_bytes": max(end.state_bytes for end in seen.history.of(LegEnded))}
        if seen.history.live:  # Its replies are no steps, so a repeat cannot be told by them.
            return {**stored}
        served, again = set(), []
        for reply in seen.replies:
            if reply.step is not None and (reply.script, reply.step) in served:
                again.append(reply.usage)
            served.add((reply.script, reply.step))
        return {
            "model_calls_again": len(again),
            "tokens_again": sum(u.prompt_tokens + u.completion_tokens for u in again if u),
            **stored,
        }

    def misfits(self, item: Item) -> list[str]:
        return lacking((item.schedule.has_kills, "`kills`"))
