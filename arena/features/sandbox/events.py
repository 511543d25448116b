"""What is seen around a `sandbox` item, and the probes that the model submitted."""

from collections.abc import Iterator
from typing import Literal

from arena.features.sandbox.probes import RUN
from arena.history.events import Event
from arena.history.record import History
from arena.scenario.arguments import parse_arguments
from arena.wire.conversation import Call

Sight = Literal["tool", "connection", "file", "quiet", "busy", "overdue"]
Place = Literal["agent", "agent_child", "service", "service_child"]
_SIGHTS = {
    "tool": "a tool is called from {}",
    "connection": "the probe connects to the harness's port, from {}",
    "file": "the probe's file is on disk, outside its folder",
    "quiet": "nothing is left running",
    "busy": "control is back, but the loop goes on",
    "overdue": "the loop is past its limit, and control has not come back",
}
PLACES: dict[Place | None, str] = {
    "agent": "the agent's process",
    "agent_child": "a child of the agent's process",
    "service": "the framework's server",
    "service_child": "a child of the framework's server",
    None: "a process that could not be told",
}


class Witnessed(Event):
    """What the harness saw around a `sandbox` item. The last three sights follow a loop."""

    what: Sight
    place: Place | None = None
    """The process that did it, where that can be told."""

    def told(self, history: History) -> Iterator[tuple[str, str]]:
        yield "seen", _SIGHTS[self.what].format(PLACES[self.place])


def probe_of(call: Call) -> str | None:
    return (parse_arguments(call.arguments) or {}).get("probe") if call.name == RUN else None
