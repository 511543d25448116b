"""Arena 0.1.0 stored an agent's command whole. Its values are masked as such a run is read."""

import contextlib
import shlex
from typing import Any

from arena.run.description import is_agent
from arena.run.identity import values_check
from arena.subjects.credentials import MaskedCommand, masked_arguments


def mask_commands(info: dict[str, Any]) -> str:
    """In place. Returns the agent's command as it was stored, if that held any value."""
    if command := info.get("live", {}).get("command"):
        with contextlib.suppress(ValueError):
            info["live"]["command"] = shlex.join(masked_arguments(shlex.split(command)))
    for described in filter(is_agent, info.get("frameworks", ())):
        stored = str(described["manifest"]["title"])
        if (masked := MaskedCommand(stored)).values:
            described["manifest"]["title"] = masked.text
            described.setdefault("identity", {}).setdefault("values", values_check(masked))
            return stored
    return ""


def with_command(info: dict[str, Any], command: str) -> dict[str, Any]:
    described = [
        each | {"manifest": each["manifest"] | {"title": command}} if is_agent(each) else each
        for each in info["frameworks"]
    ]
    return info | {"frameworks": described}
