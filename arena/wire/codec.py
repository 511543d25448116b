"""What a wire's folder must supply, and the steps of encoding that all wires share."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote, unquote

from arena.wire.conversation import OfferedTool, Rejected, Reply, Request, Stored
from arena.wire.model_rules import check_rules
from arena.wire.payload import Json, as_object, dump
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
    url_variable: str
    """From which its official client takes a base URL."""
    key_variable: str
    key_headers: Callable[[str], dict[str, str]]
    write_error: Callable[[Rejected], Json]
    model: str
    """This and the next two are the real names that the scripted model goes by. This one is the
    newest that takes all that a plain agent may send: tools, a forced tool and a temperature."""
    reasoning_model: str
    fallback_model: str
    headers: Mapping[str, str] = field(default_factory=dict)
    """Those that it requires of every request."""
    client_keys: tuple[str, ...] = ()
    """The variables that its client needs in place of `key_variable`, to speak plain HTTP."""
    wait_header: str = ""
    """Where its client looks for the milliseconds to wait, if not at `Retry-After`."""
    own_paths: str = "/v1/"
    """How the paths of its other endpoints begin, such as that of embeddings."""


@dataclass(frozen=True, slots=True)
class Carrier:
    """How a stream travels. Codecs, histories and masks know only server-sent events."""

    content_type: str = "text/event-stream"
    pack: Callable[[bytes], bytes] = bytes
    """From whole events."""
    unpacker: Callable[[], Callable[[bytes], bytes]] = lambda: bytes
    """Gives a function for the pieces of one stream, which may raise ValueError."""


@dataclass(frozen=True, slots=True)
class Codec:
    provider: Provider
    path: str
    """It may hold `{model}`."""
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
    paths: re.Pattern[str] | None = None
    """Where the path says what others say in the body: with the groups `model` and `stream`."""
    stream_path: str = ""
    places: Mapping[str, str] = field(default_factory=dict)
    """For a field that other wires have at the top, the object that holds it here."""
    carrier: Carrier = Carrier()

    def serves(self, path: str) -> bool:
        return bool(self.paths.fullmatch(path)) if self.paths else path == self.path

    def decode_request(
        self, body: Any, stored: Stored, strict: bool = True, path: str = ""
    ) -> Request:
        """Raise `Rejected` where the provider would. Without `strict`, read what can be read."""
        read = Reader(strict)
        request = self.read_request(read, self._with_path(read.body(body), path), stored)
        check_rules(read, request, on_chat=self.path.endswith("/chat/completions"))
        return request

    def flat(self, body: Json, path: str) -> Json:
        """A request's fields, with its model and its settings at the top."""
        nested = {k: v for key in self.places.values() for k, v in as_object(body.get(key)).items()}
        return self._with_path(body | nested, path)

    def addressed(self, fields: Json) -> tuple[str, Json]:
        """The inverse: a path with its query, and a body."""
        if not self.paths:
            return self.path, fields
        body: Json = {}
        for key in (each for each in fields if each not in ("model", "stream")):
            (body.setdefault(self.places[key], {}) if key in self.places else body)[key] = fields[
                key
            ]
        path = self.stream_path if fields.get("stream") else self.path
        return path.format(model=quote(fields["model"], safe="")), body

    def _with_path(self, body: Json, path: str) -> Json:
        if not (self.paths and (match := self.paths.fullmatch(path))):
            return body
        return body | {"model": unquote(match["model"]), "stream": bool(match["stream"])}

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
                    f"this wire has no quirk {name!r}; it has {', '.join(self.quirks) or 'none'}"
                )
            if not streamed and not self.quirks[name].whole:
                raise ValueError(f"the quirk {name!r} needs a streamed request")
        return [quirk for name, quirk in self.quirks.items() if name in names] if names else []
