"""A provider's reply on its way to the subject."""

import re
from collections.abc import AsyncIterator
from dataclasses import replace

from arena.endpoints import http
from arena.endpoints.http import Response
from arena.endpoints.plugs import Outgoing
from arena.endpoints.running_trial import RunningTrial
from arena.history.events import ModelReply, ModelRequest
from arena.model.live.masking import StreamMask
from arena.model.live.replies import read_reply
from arena.model.live.upstream import Head, Upstream, UpstreamError
from arena.wire import CODECS

_BETWEEN_EVENTS = re.compile(rb"(?<=\n\n)|(?<=\n\r\n)")


class Relay:
    """It is read to its end even if its leg ends, for the bill."""

    def __init__(
        self,
        trial: RunningTrial,
        asked: ModelRequest,
        upstream: Upstream,
        response: Response,
        held: bool,
    ) -> None:
        self._trial, self._asked, self._response = trial, asked, response
        self._leg, self._mask = trial.interrupted, upstream.mask
        self._carrier = CODECS[asked.wire].carrier
        self.reply: ModelReply | None = None
        self._body = bytearray()
        self._cut = ""
        self._held = held
        """A sound reply is to be handed over whole, and neither sent nor recorded here."""

    async def receive(self, head: Head, body: AsyncIterator[bytes]) -> None:
        self._head, self._kind = head, head.headers.get("content-type", http.JSON)
        self._streamed = is_stream(head, self._asked.wire)
        lines, unpack = StreamMask(self._mask), self._carrier.unpacker()
        if self._streamed and not self._held:
            self._response.write(http.head(200, self._kind, None, head.headers))
        try:
            async for data in body:
                self._take(lines.feed(unpack(data)) if self._streamed else data)
        except (UpstreamError, ValueError) as error:
            self._cut = f"a reply that broke off ({error})"
        if self._streamed:
            self._take(lines.flush())
        else:
            self._body = bytearray(self._mask.apply(bytes(self._body)))
        self._record()

    def record_refusal(self) -> None:
        """Only once its cause is known, so that a deadline meanwhile is not the framework's."""
        if self.reply and self.reply.rejected and not self._leg.done():
            self._trial.history.add(replace(self.reply, ms=self._trial.history.now()))

    def finish(self) -> Outgoing | None:
        if self.reply and self._withheld(self.reply):
            body = bytes(self._body)
            parts = list(filter(None, _BETWEEN_EVENTS.split(body))) if self._streamed else [body]
            return Outgoing(self.reply, parts, self._head.headers)
        if self._streamed and self._held:
            opening = http.head(200, self._kind, None, self._head.headers)
            packed = self._carrier.pack(bytes(self._body))
            self._response.write(opening + (packed and http.chunk(packed)))
        if self._streamed and not self._cut:
            self._response.write(http.chunk(b""))
        elif not self._streamed:
            # A body that broke off must look so to the client: one byte short of its promise.
            length, head = len(self._body) + bool(self._cut), self._head
            self._response.write(
                http.head(head.status, self._kind, length, head.headers) + self._body
            )
        if self._cut or self._leg.done():
            self._response.drop()
        return None

    def _withheld(self, reply: ModelReply) -> bool:
        return self._held and reply.status == 200 and not reply.faulty

    def _take(self, data: bytes) -> None:
        self._body += data
        if self._streamed and data and not self._held:
            if CODECS[self._asked.wire].ends_stream(data):
                self._record()  # The client may finish its task on this event.
            self._response.write(http.chunk(self._carrier.pack(data)))

    def _record(self) -> None:
        if self.reply is not None:
            return
        trial, status, body = self._trial, self._head.status, bytes(self._body)
        self.reply = read_reply(
            trial.item, self._asked, trial.history.now(), status, body, self._streamed, self._cut
        )
        if not (self._leg.done() or self.reply.rejected or self._withheld(self.reply)):
            trial.history.add(self.reply)
            trial.budget += self.reply.faulty  # Asking again after a fault is not running away.


def is_stream(head: Head, wire: str) -> bool:
    kind = head.headers.get("content-type", "")
    return head.status == 200 and kind.lower().startswith(CODECS[wire].carrier.content_type)
