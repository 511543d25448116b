"""The user's cancel. The framework code listens for it by a request that is left open."""

import threading
import time

from . import model, scenario, server

cancels_due = [scenario.CANCEL]
cancelled = threading.Event()  # From the cancel until the user writes again.
reported = threading.Event()  # The cancelled run has ended.


def cancel_at(point: str, tool: str | None = None) -> bool:
    """True if the user cancels here. The point is held a while, for that to take effect."""
    due, step = scenario.CANCEL, model.exchanges[-1].reply.get("step")
    if not cancels_due or (due.get("tool"), due.get("step", step)) != (tool, step):
        return False
    cancels_due.clear()
    time.sleep(0.25)  # What was set going before the cancel arrives before it.
    server.say("user", f"cancels at the {point} of {tool or f'step {step}'}")
    cancelled.set()
    if not scenario.CANCEL_RIDES:
        reported.wait(due.get("hold", 1))
    return True


def watch_the_cancelled_run() -> None:
    """It has said that it stopped, and is given time to show that it has not."""
    if cancelled.is_set():
        reported.set()
        time.sleep(0.5)
