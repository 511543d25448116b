"""The model endpoint in live mode. It forwards and records, and never retries or repairs."""

import asyncio
import json
import re
from collections.abc import AsyncIterator, Callable, Mapping
from dataclasses import replace
from typing import Any, Protocol

from arena.endpoints import http
from arena.endpoints.http import HttpRequest, Response
from arena.endpoints.running_trial import RunningTrial
from arena.errors import HarnessError, UsageError
from arena.history.events import ModelReply, ModelRequest
from arena.model.live.masking import StreamMask
from arena.model.live.replies import dead_end, read_reply
from arena.model.live.set_up import PlainRequest, mentions_the_key
from arena.model.live.upstream import Head, Upstream, UpstreamError

MOST_UNREACHED = 5
"""Requests in a row that may find no provider before the run gives up."""
VERDICT_SECONDS = 10
"""How long a run that is set up wrongly waits for the verdict of the trial that showed it."""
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
        """Waits until the request can be afforded. Raises one of our errors if it never can."""


class SetUpError(UsageError):
    """The provider refuses what every framework would have to send."""


class Proxy:
    def __init__(
        self, upstreams: Mapping[str, Upstream], models: Mapping[str, str], purse: Purse
    ) -> None:
        self._upstreams, self._models, self._purse = upstreams, models, purse
        self.stopped: UsageError | HarnessError | None = None
        self.on_stop: Callable[[], object] = lambda: None
        """Must cancel the run's trials, which are left waiting so that they get no verdict."""
        self._proven: set[str] = set()
        self._taken: set[PlainRequest] = set()
        self._cleared: set[tuple[PlainRequest, str]] = set()
        self._asking = asyncio.Lock()
        self._unreached = 0

    async def serve(
        self, stage: RunningTrial, asked: ModelRequest, request: HttpRequest, response: Response
    ) -> None:
        leg = stage.interrupted
        if asked.wire not in self._upstreams:
            stage.interrupt("broken", f"the run has no provider for the {asked.wire} wire")
            return response.drop()
        try:
            bill = await self._purse.admit(asked, stage.history.of(ModelReply))
        except (HarnessError, UsageError) as error:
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
        try:
            doubt = await self._doubt(stage, asked, exchange.reply)
        except (HarnessError, UsageError) as error:
            return await self._stop(error, leg)
        exchange.record_refusal()
        if doubt:
            if not leg.done():
                stage.interrupt("broken", doubt)
            return response.drop()
        return exchange.finish()

    async def _doubt(
        self, stage: RunningTrial, asked: ModelRequest, reply: ModelReply
    ) -> str | None:
        """Why a refusal cannot be held against the framework. Stops a run that is set up badly."""
        fields, model = request_fields(asked), self._models[asked.wire]
        plain = PlainRequest.like(asked.wire, model, fields, stage.item)
        ours = fields.get("model") == model
        if ours and reply.status == 200:
            self._taken.add(plain)
        if not reply.rejected:
            return None
        async with self._asking:  # Trials that are refused together share one answer.
            untried = ours and plain not in self._taken
            new = mentions_the_key(reply) and (plain, reply.rejected) not in self._cleared
            if isinstance(self.stopped, SetUpError):
                return str(self.stopped)
            if not untried and not new:
                return None
            if self.stopped:
                raise self.stopped
            answer = await self._ask(plain, stage)
            if answer and answer.status == 200:
                self._taken.add(plain)
                self._cleared.add((plain, reply.rejected))
                return None
            if answer is None or not answer.rejected:
                return f"the provider refused a request ({reply.rejected}), then failed on {plain}"
            return self._refused(plain, answer)

    async def _ask(self, plain: PlainRequest, stage: RunningTrial) -> ModelReply | None:
        upstream, (asked, request) = self._upstreams[plain.wire], plain.build()
        bill, reply, sent = await self._purse.admit(asked, []), None, True
        try:
            head, parts = await upstream.send(request)
            body = upstream.mask.apply(b"".join([part async for part in parts]))
            reply = read_reply(stage.item, asked, 0, head.status, body, _is_stream(head), "")
        except UpstreamError as error:
            sent = error.sent
        finally:
            bill.settle(reply, sent)
        return reply

    def _refused(self, plain: PlainRequest, answer: ModelReply) -> str:
        upstream = self._upstreams[plain.wire]
        error = SetUpError(
            f"the set-up is at fault, and no framework: {upstream.url} refuses even {plain} "
            f"(HTTP {answer.status}: {answer.rejected}); check the key in "
            f"{upstream.key_variable}, or choose another --model or --wire"
        )
        if self.stopped is None:
            self.stopped = error
            asyncio.get_running_loop().call_later(VERDICT_SECONDS, self.on_stop)
        return str(error)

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
        self, stage: RunningTrial, asked: ModelRequest, upstream: Upstream, response: Response
    ) -> None:
        self._stage, self._asked, self._response = stage, asked, response
        self._leg, self._mask = stage.interrupted, upstream.mask
        self.reply: ModelReply | None = None
        self._body = bytearray()
        self._cut = ""

    async def receive(self, head: Head, body: AsyncIterator[bytes]) -> None:
        self._head, self._kind = head, head.headers.get("content-type", http.JSON)
        self._streamed = _is_stream(head)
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

    def record_refusal(self) -> None:
        """Only once its cause is known, so that a deadline meanwhile is not the framework's."""
        if self.reply and self.reply.rejected and not self._leg.done():
            self._stage.history.add(replace(self.reply, ms=self._stage.history.now()))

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
        if not self._leg.done() and not self.reply.rejected:
            stage.history.add(self.reply)
            stage.budget += self.reply.faulty  # Asking again after a fault is not running away.


def _is_stream(head: Head) -> bool:
    kind = head.headers.get("content-type", "")
    return head.status == 200 and kind.lower().startswith(http.EVENTS)


def request_fields(asked: ModelRequest) -> dict[str, Any]:
    try:
        fields = json.loads(asked.body)
    except (ValueError, RecursionError):
        return {}
    return fields if isinstance(fields, dict) else {}
