"""The model endpoint in live mode. It forwards and records, and never retries or repairs."""

import asyncio
import json
import re
from collections.abc import AsyncIterator, Callable, Mapping
from typing import Any, Protocol

from arena.errors import HarnessError, UsageError
from arena.history.events import ModelReply, ModelRequest
from arena.server import http
from arena.server.http import HttpRequest, Response
from arena.server.masking import StreamMask
from arena.server.replies import dead_end, read_reply
from arena.server.stage import Stage
from arena.server.upstream import Head, Upstream, UpstreamError

MOST_UNREACHED = 5
"""Requests in a row that may find no provider before the run gives up."""
_LAST_EVENT = re.compile(
    rb"^data: ?(?:\[DONE\]|"
    rb'.*"type": ?"(?:message_stop|response\.(?:completed|incomplete|failed))")',
    re.MULTILINE,
)


class Bill(Protocol):
    def settle(self, reply: ModelReply | None, sent: bool = True) -> None:
        """Called once. With no reply, what a request that was `sent` has cost is unknown."""


class Purse(Protocol):
    async def admit(self, asked: ModelRequest, earlier: list[ModelReply]) -> Bill:
        """Waits until the request can be afforded. Raises HarnessError if it never can."""


class Proxy:
    def __init__(
        self, upstreams: Mapping[str, Upstream], models: Mapping[str, str], purse: Purse
    ) -> None:
        self._upstreams, self._models, self._purse = upstreams, models, purse
        self.stopped: UsageError | HarnessError | None = None
        self.on_stop: Callable[[], object] = lambda: None
        """Must cancel the run's trials, which are left waiting so that they get no verdict."""
        self._proven: set[str] = set()
        self._unreached = 0

    async def serve(
        self, stage: Stage, asked: ModelRequest, request: HttpRequest, response: Response
    ) -> None:
        leg = stage.interrupted
        if asked.wire not in self._upstreams:
            stage.interrupt("broken", f"the run has no provider for the {asked.wire} wire")
            return response.drop()
        try:
            bill = await self._purse.admit(asked, stage.history.of(ModelReply))
        except HarnessError as error:
            return await self._stop(error, leg)
        if self.stopped or leg.done():
            bill.settle(None, sent=False)
            await asyncio.wait([leg])
            return response.drop()
        upstream = self._upstreams[asked.wire]
        exchange, sent = _Exchange(stage, asked, upstream, response), True
        try:
            head, body = await upstream.send(request)
            self._unreached = 0
            await exchange.receive(head, body)
        except UpstreamError as error:
            sent = error.sent
            self._unreached += 1
            trouble = f"no reply from {upstream.url}: {error}"
            if self._unreached >= MOST_UNREACHED:
                self._halt(HarnessError(f"{trouble}; check --base-url and the network"))
            elif not leg.done():
                stage.interrupt("broken", trouble)
        finally:
            bill.settle(exchange.reply, sent)
        if exchange.reply is None:
            await asyncio.wait([leg])
            return response.drop()
        if reason := self._dead_end(asked, exchange.reply):
            return await self._stop(UsageError(f"{upstream.url}: {reason}"), leg)
        return exchange.finish()

    def _dead_end(self, asked: ModelRequest, reply: ModelReply) -> str | None:
        wire, model = asked.wire, self._models[asked.wire]
        if reply.status == 200:
            self._proven.add(wire)
            return None
        ours = model if request_fields(asked).get("model") == model else None
        return dead_end(reply, ours, self._upstreams[wire].key_variable, wire in self._proven)

    def _halt(self, error: UsageError | HarnessError) -> None:
        if self.stopped is None:
            self.stopped = error
            self.on_stop()

    async def _stop(self, error: UsageError | HarnessError, leg: asyncio.Future[Any]) -> None:
        self._halt(error)
        await asyncio.wait([leg])
        raise ConnectionAbortedError


class _Exchange:
    """One reply on its way through. It is read to its end even if its leg ends, for the bill."""

    def __init__(
        self, stage: Stage, asked: ModelRequest, upstream: Upstream, response: Response
    ) -> None:
        self._stage, self._asked, self._response = stage, asked, response
        self._leg, self._mask = stage.interrupted, upstream.mask
        self.reply: ModelReply | None = None
        self._body = bytearray()
        self._cut = ""

    async def receive(self, head: Head, body: AsyncIterator[bytes]) -> None:
        self._head, self._kind = head, head.headers.get("content-type", http.JSON)
        self._streamed = head.status == 200 and self._kind.lower().startswith(http.EVENTS)
        lines = StreamMask(self._mask)
        if self._streamed:
            self._response.write(http.head(200, self._kind, None, head.headers))
        try:
            async for data in body:
                self._take(lines.feed(data) if self._streamed else data)
        except UpstreamError as error:
            self._cut = f"a reply that broke off ({error})"
        if self._streamed:
            self._take(lines.flush())
        else:
            self._body = bytearray(self._mask.apply(bytes(self._body)))
        self._record()

    def finish(self) -> None:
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

    def _take(self, data: bytes) -> None:
        self._body += data
        if self._streamed and data:
            if _LAST_EVENT.search(data):
                self._record()  # The client may finish its task on this event.
            self._response.write(http.chunk(data))

    def _record(self) -> None:
        if self.reply is not None:
            return
        stage, status, body = self._stage, self._head.status, bytes(self._body)
        self.reply = read_reply(
            stage.item, self._asked, stage.history.now(), status, body, self._streamed, self._cut
        )
        if not self._leg.done():
            stage.history.add(self.reply)
            stage.budget += self.reply.faulty  # Asking again after a fault is not running away.


def request_fields(asked: ModelRequest) -> dict[str, Any]:
    try:
        fields = json.loads(asked.body)
    except (ValueError, RecursionError):
        return {}
    return fields if isinstance(fields, dict) else {}
