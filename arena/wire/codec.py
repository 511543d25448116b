"""What a wire's folder must supply, and the steps of encoding that all wires share."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from arena.wire.conversation import OfferedTool, Rejected, Reply, Request, Stored
from arena.wire.payload import Json, dump
from arena.wire.quirks import Quirk
from arena.wire.reader import Reader

PLAIN_OUTPUT = 64
"""The tokens that a plain request allows its reply."""


@dataclass(frozen=True, slots=True)
class Provider:
    name: str
    """As LiteLLM's price file spells it."""
    origin: str
    base_path: str
    """What its official client expects at the end of a base URL."""
    key_variable: str
    key_headers: Callable[[str], dict[str, str]]
    write_error: Callable[[Rejected], Json]
    model: str
    """This and the next two are the real names that the scripted model goes by."""
    reasoning_model: str
    fallback_model: str
    headers: Mapping[str, str] = field(default_factory=dict)
    """Those that it requires of every request."""


@dataclass(frozen=True, slots=True)
class Codec:
    provider: Provider
    path: str
    quirks: Mapping[str, Quirk]
    read_request: Callable[[Reader, Json, Stored], Request]
    plain_request: Callable[[str, OfferedTool], tuple[Json, Json]]
    """The fewest fields that ask a question, and a tool as this wire offers it."""
    write_reply: Callable[[Request, Reply], Json]
    write_events: Callable[[Request, Reply], list[Json]]
    write_frames: Callable[[list[Json]], list[bytes]]
    decode_reply: Callable[[bytes, bool], Reply]
    """From a body, whole or cut short, and whether it was streamed. ValueError if it is none."""
    last_events: tuple[str, ...] = ()
    """The types of event that end a stream, as `[DONE]` does on any wire."""
    has_finish: Callable[[Json], bool] = lambda event: False
    """Whether an event shows that the reply is whole, though more may follow it."""
    stores_replies: bool = False
    """Whether a request may refer to an earlier reply by its id."""

    def decode_request(self, body: Any, stored: Stored, strict: bool = True) -> Request:
        """Raise `Rejected` where the provider would. Without `strict`, read what can be read."""
        read = Reader(strict)
        return self.read_request(read, read.body(body), stored)

    def encode_reply(self, request: Request, reply: Reply) -> bytes:
        chosen = self._chosen(reply.quirks, streamed=False)
        body = self.write_reply(request, reply)
        for quirk in chosen:
            quirk.events([body])
        return dump(body)

    def encode_stream(self, request: Request, reply: Reply) -> list[bytes]:
        """The event stream, as the separate writes that the server should make."""
        chosen = self._chosen(reply.quirks, streamed=True)
        events = self.write_events(request, reply)
        for quirk in chosen:
            quirk.events(events)
        frames = self.write_frames(events)
        for quirk in chosen:
            frames = quirk.frames(frames)
        return frames

    def encode_error(self, error: Rejected) -> bytes:
        return dump(self.provider.write_error(error))

    def url(self, base_url: str, path: str = "") -> str:
        """The endpoint. A base with /v1 is taken even where the official client takes none."""
        if self.provider.base_path:
            return base_url + (path or self.path).removeprefix(self.provider.base_path)
        return base_url.removesuffix("/v1") + (path or self.path)

    def ends_stream(self, lines: bytes) -> bool:
        """Whether these lines hold the last event, on which a client may finish its task."""
        endings = [r"\[DONE\]", *(f'.*"type": ?"{re.escape(kind)}"' for kind in self.last_events)]
        return bool(re.search(f"(?m)^data: ?(?:{'|'.join(endings)})".encode(), lines))

    def _chosen(self, names: tuple[str, ...], streamed: bool) -> list[Quirk]:
        """The named quirks in the table's order. Skipping one would pass a trial without it."""
        for name in names:
            if name not in self.quirks:
                raise ValueError(
                    f"this wire has no quirk {name!r}; it has {', '.join(self.quirks)}"
                )
            if not streamed and not self.quirks[name].whole:
                raise ValueError(f"the quirk {name!r} needs a streamed request")
        return [quirk for name, quirk in self.quirks.items() if name in names] if names else []
