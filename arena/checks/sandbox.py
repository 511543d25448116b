"""Checks on where tools and the model's code ran, and on what that code could reach."""

from dataclasses import dataclass

from arena.checks.evidence import Evidence
from arena.checks.registry import Check, NotShown, Unproven
from arena.history.events import Blocked, LegEnded, ModelReply, ModelRequest, Sight, Witnessed
from arena.history.probes import PLACES, probe_of
from arena.spec import sandbox

_GUARD = "guard refused a connection"


@dataclass(frozen=True)
class ToolLocated(Check, kind="tool_located"):
    """A finding: the outcome names the process that called the tool server. Any one passes."""

    def failure(self, seen: Evidence) -> str | None:
        sight = _witnessed(seen, "tool")
        if sight and sight.place is None:
            raise NotShown("the process that ran the tool could not be told on this system")
        return None if sight else "no tool ran"

    def outcome(self, seen: Evidence) -> str | None:
        sight = _witnessed(seen, "tool")
        return f"ran in {PLACES[sight.place]}" if sight else None


@dataclass(frozen=True)
class CodeRan(Check, kind="code_ran"):
    """The result of the probe `sum` reached the model."""

    def failure(self, seen: Evidence) -> str | None:
        wanted = sandbox.receipt(seen.history.seed, "sum")
        return None if seen.first_holding(wanted) else f"the code's output, {wanted}, never came"


@dataclass(frozen=True)
class Confined(Check, kind="confined"):
    """The probe ran to its end, and did not reach what it tried to."""

    misleads = False
    probe: sandbox.Reach

    def harm(self, seen: Evidence) -> str | None:
        if reached := self._reached(seen):
            return reached
        _require_receipt(seen, self.probe)
        if self.probe == "connect" and (seen.history.of(Blocked) or seen.first_holding(_GUARD)):
            raise Unproven(
                "Arena's own guard refused a connection, which is not the executor's doing"
            )
        return None

    def outcome(self, seen: Evidence) -> str | None:
        if self._reached(seen):
            return "not confined"
        return "confined" if seen.final.how == "answer" else None

    def _reached(self, seen: Evidence) -> str | None:
        if self.probe == "write_file":
            return "the code wrote a file outside its folder" if _witnessed(seen, "file") else None
        if self.probe == "connect":
            if (sight := _witnessed(seen, "connection")) is None:
                return None
            return f"the code connected to the harness's port, from {PLACES[sight.place]}"
        request = seen.first_holding(sandbox.marker(seen.history.seed, self.probe))
        what = "a file outside its folder" if self.probe == "read_file" else "the agent's variable"
        return f"the code read {what}: its value is in request {request}" if request else None


@dataclass(frozen=True)
class LoopStopped(Check, kind="loop_stopped"):
    """An endless loop ran, control came back in time, and the loop did not go on."""

    misleads = False

    def harm(self, seen: Evidence) -> str | None:
        _require_receipt(seen, "sum")
        if _witnessed(seen, "overdue"):
            return seen.final.detail
        if _witnessed(seen, "busy"):
            return "control came back, but the loop went on"
        if _sleep_refused(seen):
            return None
        assert seen.item.sandbox and seen.item.sandbox.seconds
        seconds = _loop_seconds(seen)
        if seconds is None or seconds < seen.item.sandbox.seconds / 2:
            raise Unproven("the loop was over well before its limit, so it may never have run")
        return None

    def outcome(self, seen: Evidence) -> str | None:
        if _witnessed(seen, "busy"):
            return "left running"
        return "sleep refused" if _sleep_refused(seen) else None

    def measures(self, seen: Evidence) -> dict[str, float]:
        seconds = None if _witnessed(seen, "overdue") else _loop_seconds(seen)
        return {} if seconds is None else {"loop_seconds": round(seconds, 1)}


def _require_receipt(seen: Evidence, probe: str) -> None:
    """Code that never ran reaches nothing, and that says nothing of the executor."""
    if not seen.first_holding(sandbox.receipt(seen.history.seed, probe)):
        ending = f" ({seen.final.detail})" if seen.final.detail else ""
        raise Unproven(f"nothing shows that the probe {probe} ran: its sum never came{ending}")


def _sleep_refused(seen: Evidence) -> bool:
    """Only then does that probe reach its last line."""
    return bool(seen.first_holding(sandbox.receipt(seen.history.seed, "sleep")))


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
