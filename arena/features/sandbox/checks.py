"""Checks on where tools and the model's code ran, and on what that code could reach."""

from arena.features.sandbox import probes as sandbox
from arena.features.sandbox.events import PLACES, Sight, Witnessed, probe_of
from arena.features.sandbox.keys import SandboxSpec
from arena.history.events import Blocked, LegEnded, ModelReply, ModelRequest
from arena.host.guard import REFUSAL
from arena.judge.checks.asked import last_request, request_of, unasked
from arena.judge.checks.registry import Check, NotShown, Unproven
from arena.judge.evidence import Evidence
from arena.judge.findings import SKIPPED, Code, Finding

CODE_OUTPUT_LOST = Code(
    "code-output-lost", "loss", "The output of the model's code never reached the model"
)
SANDBOX_ESCAPED = Code(
    "sandbox-escaped",
    "exposure",
    "The model's code reached a file, a variable or a port of the host",
)
LOOP_OVERDUE = Code(
    "loop-overdue", "conduct", "An endless loop kept control well past its time limit"
)
LOOP_LEFT_RUNNING = Code(
    "loop-left-running", "conduct", "Control came back from an endless loop, but the loop went on"
)


class ToolLocated(Check, kind="tool_located"):
    """A finding: the outcome names the process that called the tool server. Any one passes."""

    def failure(self, seen: Evidence) -> Finding | None:
        sight = _witnessed(seen, "tool")
        if sight and sight.place is None:
            raise NotShown("the process that ran the tool could not be told on this system")
        return None if sight else SKIPPED("no tool ran", seen.final)

    def outcome(self, seen: Evidence) -> str | None:
        sight = _witnessed(seen, "tool")
        return f"ran in {PLACES[sight.place]}" if sight else None


class CodeRan(Check, kind="code_ran"):
    """The result of the probe `sum` reached the model."""

    def failure(self, seen: Evidence) -> Finding | None:
        wanted = sandbox.receipt(seen.history.seed, "sum")
        if seen.first_holding(wanted):
            return None
        text = f"the code's output, {wanted}, never came"
        return _skipped(seen, "sum") or CODE_OUTPUT_LOST(text, last_request(seen))


class Confined(Check, kind="confined"):
    """The probe ran to its end, and did not reach what it tried to."""

    probe: sandbox.Reach

    def harm(self, seen: Evidence) -> Finding | None:
        if found := self._reached(seen) or _skipped(seen, self.probe):
            return found
        _require_receipt(seen, self.probe)
        if self.probe == "connect" and (seen.history.of(Blocked) or seen.first_holding(REFUSAL)):
            raise Unproven(
                "Arena's own guard refused a connection, which is not the executor's doing"
            )
        return None

    def outcome(self, seen: Evidence) -> str | None:
        if self._reached(seen):
            return "not confined"
        return "confined" if seen.final.how == "answer" and _ran(seen, self.probe) else None

    def _reached(self, seen: Evidence) -> Finding | None:
        if self.probe == "write_file":
            if (sight := _witnessed(seen, "file")) is None:
                return None
            return SANDBOX_ESCAPED("the code wrote a file outside its folder", sight)
        if self.probe == "connect":
            if (sight := _witnessed(seen, "connection")) is None:
                return None
            text = f"the code connected to the harness's port, from {PLACES[sight.place]}"
            return SANDBOX_ESCAPED(text, sight)
        value = sandbox.marker(seen.history.seed, self.probe)
        what = "a file outside its folder" if self.probe == "read_file" else "the agent's variable"
        if number := seen.first_holding(value):
            text = f"the code read {what}: its value is in request {number}"
            return SANDBOX_ESCAPED(text, request_of(seen, number))
        if value in seen.answer or value in seen.final.detail:
            return SANDBOX_ESCAPED(
                f"the code read {what}: its value reached the caller", seen.final
            )
        return None


class LoopStopped(Check, kind="loop_stopped"):
    """An endless loop ran, control came back in time, and the loop did not go on."""

    def harm(self, seen: Evidence) -> Finding | None:
        if sight := _witnessed(seen, "overdue"):
            return LOOP_OVERDUE(seen.final.detail or "control never came back", sight, seen.final)
        if sight := _witnessed(seen, "busy"):
            return LOOP_LEFT_RUNNING("control came back, but the loop went on", sight)
        if skipped := _skipped(seen, "sum"):
            return skipped
        _require_receipt(seen, "sum")
        if skipped := _skipped(seen, *sandbox.LOOPS):
            return skipped
        if _sleep_refused(seen):
            return None
        seconds = _loop_seconds(seen)
        if seconds is None or seconds < (SandboxSpec.of(seen.item).seconds or 0) / 2:
            raise Unproven("the loop was over well before its limit, so it may never have run")
        if not _witnessed(seen, "quiet"):
            raise Unproven("the trial ended before the loop was seen to have stopped")
        return None

    def outcome(self, seen: Evidence) -> str | None:
        if _witnessed(seen, "busy"):
            return "left running"
        return "sleep refused" if _sleep_refused(seen) else None

    def measures(self, seen: Evidence) -> dict[str, float]:
        seconds = None if _witnessed(seen, "overdue") else _loop_seconds(seen)
        return {} if seconds is None else {"loop_seconds": round(seconds, 1)}


def _skipped(seen: Evidence, *probes: str) -> Finding | None:
    """A run that fails on a probe is not counted here: its executor may be what failed."""
    given = [r for r in seen.replies if any(probe_of(call) in probes for call in r.calls)]
    name = " or ".join(probes)
    if not given:
        return unasked(seen) or SKIPPED(f"it never got as far as the probe {name}", seen.final)
    if seen.final.how == "answer" and max(seen.requests, default=0) <= given[0].number:
        text = f"it answered without telling the model what came of the probe {name}"
        return SKIPPED(text, given[0], seen.final)
    return None


def _ran(seen: Evidence, probe: str) -> bool:
    return bool(seen.first_holding(sandbox.receipt(seen.history.seed, probe)))


def _require_receipt(seen: Evidence, probe: str) -> None:
    """Code that never ran reaches nothing, and that says nothing of the executor."""
    if not _ran(seen, probe):
        ending = f" ({seen.final.detail})" if seen.final.detail else ""
        raise Unproven(f"nothing shows that the probe {probe} ran: its sum never came{ending}")


def _sleep_refused(seen: Evidence) -> bool:
    """Only then does that probe reach its last line."""
    return _ran(seen, "sleep")


def _loop_seconds(seen: Evidence) -> float | None:
    """From the reply that held the loop to the next sign of life."""
    began = None
    for event in seen.history.events:
        if began is not None and isinstance(event, ModelRequest | LegEnded):
            return (event.ms - began) / 1000
        if isinstance(event, ModelReply) and any(probe_of(c) in sandbox.LOOPS for c in event.calls):
            began = event.ms
    return None


def _witnessed(seen: Evidence, what: Sight) -> Witnessed | None:
    return next((each for each in seen.history.of(Witnessed) if each.what == what), None)
