"""Whose doing a refusal is. If a plain request of ours is refused too, no framework's."""

import re
from dataclasses import dataclass

from arena.endpoints.http import JSON, HttpRequest
from arena.history.events import ModelReply, ModelRequest
from arena.scenario.items import Item
from arena.wire import CODECS
from arena.wire.conversation import OfferedTool
from arena.wire.payload import Json, dump

_ABOUT_THE_KEY = re.compile(r"api.?key|credential|authenticat|billing", re.IGNORECASE)
_PROMPT = "Reply with the word OK."
_SCHEMA = {"type": "object", "properties": {"word": {"type": "string"}}, "required": ["word"]}
_TOOL = OfferedTool("look_up", "Looks up a word.", _SCHEMA)


@dataclass(frozen=True, slots=True)
class PlainRequest:
    """What a request has that the run chose, and that every framework would have to send."""

    wire: str
    model: str
    tools: bool
    stream: bool
    temperature: float | None

    @classmethod
    def like(cls, wire: str, model: str, fields: Json, item: Item) -> "PlainRequest":
        temperature = item.temperature if "temperature" in fields else None
        return cls(wire, model, bool(fields.get("tools")), bool(fields.get("stream")), temperature)

    def __str__(self) -> str:
        extras = ["one tool"] * self.tools + ["streaming"] * self.stream
        extras += [f"temperature {self.temperature}"] * (self.temperature is not None)
        having = f" with {' and '.join(extras)}" if extras else ""
        return f"a plain request to {self.model!r}{having}"

    def build(self) -> tuple[ModelRequest, HttpRequest]:
        codec = CODECS[self.wire]
        fields, tool = codec.plain_request(_PROMPT, _TOOL)
        optional = {
            "tools": [tool] if self.tools else None,
            "stream": self.stream or None,
            "temperature": self.temperature,
        }
        given = {key: value for key, value in optional.items() if value is not None}
        address, whole = codec.addressed({"model": self.model, **fields, **given})
        body, (path, _, query) = dump(whole), address.partition("?")
        headers = {"content-type": JSON, "user-agent": "arena", **codec.provider.headers}
        return (
            ModelRequest(0, 0, self.wire, body.decode(), len(body), path),
            HttpRequest("POST", path, query, headers, body),
        )


def mentions_the_key(reply: ModelReply) -> bool:
    """A reason to look again, since a key can lapse during a run. It proves nothing."""
    return bool(_ABOUT_THE_KEY.search(reply.rejected))
