"""How a request lets the model submit code."""

import json
import shlex
import sys
from typing import Any

from arena.features.sandbox import probes as sandbox
from arena.model import dialects
from arena.model.placement import Lost
from arena.scenario.arguments import parse_arguments
from arena.wire.conversation import Call, OfferedTool, Request

_FENCE = "```python"


def with_code(call: Call, seed: str, targets: sandbox.Targets) -> Call:
    """A script's call as the history keeps it, with the code beside the probe's name."""
    probe = (parse_arguments(call.arguments) or {})["probe"]
    arguments = {"probe": probe, "code": sandbox.source(probe, seed, targets)}
    return Call(call.id, call.name, json.dumps(arguments))


def submit(request: Request, call: Call) -> dialects.Said:
    code = json.loads(call.arguments)["code"]
    for tool in request.tools:
        if arguments := _arguments(tool, code):
            return None, (Call(call.id, tool.name, json.dumps(arguments)),)
    # The id rides along in a comment, since a block has nowhere else to put one.
    lines = [f"# {call.id}", code]
    if dialects.wants_code(request):
        return dialects.code_block(request, None, lines), ()
    if any(_FENCE in message.text for message in request.messages if message.role == "system"):
        return "\n".join([_FENCE, *lines, "```"]), ()
    raise Lost("the request offers no way to run code")


def _arguments(tool: OfferedTool, code: str) -> dict[str, Any] | None:
    properties = dialects.properties(tool.parameters)
    if "code" in properties:
        given = {"code": code}
        # Such a tool returns a variable's value, and not what was printed.
        given |= {name: sandbox.RESULT for name in properties if "variable" in name}
    elif name := next((each for each in ("cmd", "command") if each in properties), None):
        # A shell may have no PATH, and a container has no Python of ours.
        python = f"$(command -v {shlex.quote(sys.executable)} || echo python3)"
        given = {name: f'"{python}" -I -S -c {shlex.quote(code)}'}
    else:
        return None
    return dialects.completed(given, tool.parameters)
