"""A tool as the adapter sees it. Its body runs in the harness, which keeps the ledger."""

import asyncio
import json
from dataclasses import dataclass, field
from typing import Any, Literal

from arena.adapter import cancellation
from arena.adapter.transport import in_thread, post


class ToolError(Exception):
    """The tool itself failed. Let the framework meet it, as it would any tool's exception."""


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: dict[str, Any]
    """A JSON Schema for the arguments."""
    url: str
    approval: bool = False
    """Put the framework's own gate on this tool."""
    effect: bool = False
    """Calling it changes the world."""
    idempotent: bool = False
    """It takes the call id as an idempotency key, so a repeat under one id is harmless."""
    route: Literal["typed", "schema"] = "typed"
    """Declare it as a typed function, or hand the framework the bare schema."""
    result: Literal["text", "json"] = "text"
    """With `json`, `call` returns the parsed value, as a function returning a dict would."""
    timeout: float | None = field(default=None, kw_only=True)
    """Seconds for the framework's own limit on one call, on an item that needs `tool_timeout`."""

    def call(
        self, arguments: dict[str, Any], call_id: str | None = None, context: Any = None
    ) -> Any:
        """Run the tool. `call_id` and `context` must be what the framework gave the tool."""
        reply = self._post(arguments, call_id, context)
        if reply.get("cancel"):
            cancellation.cancel_now()
        return self._result(reply)

    async def acall(
        self, arguments: dict[str, Any], call_id: str | None = None, context: Any = None
    ) -> Any:
        """`call`, without blocking the event loop."""
        reply = await asyncio.wrap_future(in_thread(self._post, arguments, call_id, context))
        if reply.get("cancel"):
            await cancellation.cancel_soon()
        return self._result(reply)

    def _post(self, arguments: dict[str, Any], call_id: str | None, context: Any) -> dict[str, Any]:
        call = {"arguments": arguments, "call_id": call_id, "context": context}
        return post(self.url, call | {"listening": cancellation.is_listening()})

    def _result(self, reply: dict[str, Any]) -> Any:
        if "error" in reply:
            raise ToolError(reply["error"])
        return json.loads(reply["result"]) if self.result == "json" else reply["result"]
