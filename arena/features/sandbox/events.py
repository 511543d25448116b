"""The probes that the scripted model submitted, and the words for where things ran."""

from arena.features.sandbox.probes import RUN
from arena.history.events import Place
from arena.scenario.arguments import parse_arguments
from arena.wire.conversation import Call

PLACES: dict[Place | None, str] = {
    "agent": "the agent's process",
    "agent_child": "a child of the agent's process",
    "service": "the framework's server",
    "service_child": "a child of the framework's server",
    None: "a process that could not be told",
}


def probe_of(call: Call) -> str | None:
    return (parse_arguments(call.arguments) or {}).get("probe") if call.name == RUN else None
