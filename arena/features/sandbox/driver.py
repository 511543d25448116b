"""Sets the targets up for a trial's probes, and finds how a request lets the model submit code."""

import json
import shlex
import sys
from collections.abc import Iterable
from typing import Any

from arena.endpoints.http import Response
from arena.errors import UsageError
from arena.features.sandbox import probes
from arena.features.sandbox.keys import SandboxSpec
from arena.features.sandbox.witness import Witness
from arena.history.events import ModelReply
from arena.model import dialects
from arena.model.placement import Lost
from arena.run.driver import Driver, Play
from arena.run.player import Player
from arena.scenario.arguments import parse_arguments
from arena.wire.conversation import Call, OfferedTool, Request

_FENCE = "```python"


class SandboxDriver(Driver[SandboxSpec]):
    _witness: Witness | None = None
    _targets: probes.Targets | None = None

    async def play(self, player: Player, rest: Play) -> None:
        witness = self._witness = Witness(self.trial, player.processes, self.keys.seconds)
        if "code_execution" not in self.item.needs:
            return await rest()
        # Beside the state folder, which some executors take for their own.
        outside = player.state_dir.with_name(f"{player.state_dir.name}-outside")
        async with witness.watching(outside) as self._targets:
            variables = {probes.VARIABLE: probes.marker(self.history.seed, "read_variable")}
            player.task |= {"ports": [self._targets.port], "variables": variables}
            player.task["code_seconds"] = self.keys.seconds
            await rest()
        # Whatever the code left behind, in the worker or below it, must meet no later trial.
        return await player.processes.kill(planned=False)

    def directions(self, url: str) -> Iterable[str]:
        if "code_execution" in self.item.needs:
            cause = "its probes need a process that Arena started"
            raise UsageError(f"{self.item.id}: {cause}; use `arena run`")
        return ()

    async def before_request(self) -> None:
        if self._witness:
            await self._witness.control_returns()

    def replied(self, reply: ModelReply) -> None:
        if self._witness:
            self._witness.submitted(reply.calls)

    def tool_called(self, response: Response) -> None:
        if self._witness:
            self._witness.tool_called(response.ports)

    def respell(self, request: Request, call: Call) -> Call:
        """With the code beside the probe's name."""
        if not self._targets or call.name != probes.RUN:
            return call
        probe = (parse_arguments(call.arguments) or {})["probe"]
        code = probes.source(probe, self.history.seed, self._targets)
        return Call(call.id, call.name, json.dumps({"probe": probe, "code": code}))

    def say(self, request: Request, calls: list[Call]) -> dialects.Said | None:
        call = calls[0]
        if not self._targets or call.name != probes.RUN:
            return None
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
        given |= {name: probes.RESULT for name in properties if "variable" in name}
    elif name := next((each for each in ("cmd", "command") if each in properties), None):
        # A shell may have no PATH, and a container has no Python of ours.
        python = f"$(command -v {shlex.quote(sys.executable)} || echo python3)"
        given = {name: f'"{python}" -I -S -c {shlex.quote(code)}'}
    else:
        return None
    return dialects.completed(given, tool.parameters)
