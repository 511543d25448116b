"""When a live trial's failure is the provider's, which no item planned and no rival had to meet."""

from arena.history.events import ModelReply
from arena.history.record import History
from arena.history.requests import conversations
from arena.history.totals import totals
from arena.judge.evidence import Evidence

_CURE = "raise --time-scale or lower --jobs"


def unmended_cut(history: History) -> str | None:
    """A reply that broke off spoils all that follows, unless the same was asked and answered."""
    served = [each for each in history.of(ModelReply) if each.status == 200]
    if not history.live or not any(each.faulty for each in served):
        return None
    asked = {number: each.messages for number, each in conversations(history).items()}
    for place, reply in enumerate(served):
        whole = (asked.get(later.number) for later in served[place:] if not later.faulty)
        if reply.faulty and reply.step is None and asked.get(reply.number, ()) not in whole:
            return f"the provider sent {reply.note}"
    return None


def provider_trouble(seen: Evidence) -> str | None:
    if not seen.history.live or not seen.sent or seen.final.how == "runaway":
        return None
    last = next((reply for reply in seen.replies if reply.number == seen.sent[-1].number), None)
    if last and last.faulty and last.step is None:  # With a step, the schedule had planned it.
        return f"the provider's last word was {last.note}"
    if last is None and seen.final.how in ("stalled", "error"):
        return f"the model had not answered in time ({_CURE})"
    spent = totals(seen.history)
    if seen.final.how == "stalled" and spent.overhead_ms < spent.latency_ms / 2:
        return f"the model took most of the time allowed ({_CURE})"
    return None
