"""The model endpoint in live mode. It forwards and records, and never retries or repairs."""

import asyncio
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NoReturn, Protocol

from arena.endpoints.http import HttpRequest, Response
from arena.endpoints.plugs import Model, Outgoing, Pending
from arena.endpoints.running_trial import RunningTrial
from arena.errors import HarnessError, UsageError
from arena.history.events import ModelReply, ModelRequest
from arena.model.live.placement import position_of
from arena.model.live.relay import Relay, is_stream
from arena.model.live.replies import dead_end, read_reply
from arena.model.live.set_up import PlainRequest, mentions_the_key
from arena.model.live.upstream import Upstream, UpstreamError
from arena.model.scripted import Voice
from arena.wire import CODECS

MOST_UNREACHED = 5
"""Requests in a row that may find no provider before the run gives up."""
VERDICT_SECONDS = 10
"""How long a run that is set up wrongly waits for the verdict of the trial that showed it."""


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

    def open(self, trial: RunningTrial, voices: Sequence[Voice]) -> Model:
        return _LiveModel(self, trial)

    async def forward(
        self,
        trial: RunningTrial,
        asked: ModelRequest,
        request: HttpRequest,
        response: Response,
        held: bool,
    ) -> Outgoing | None:
        leg = trial.interrupted
        if asked.wire not in self._upstreams:
            trial.interrupt("broken", f"the run has no provider for the {asked.wire} wire")
            response.drop()
            return None
        try:
            bill = await self._purse.admit(asked, trial.history.of(ModelReply))
        except (HarnessError, UsageError) as error:
            return await self._stop(error, leg)
        if self.stopped or leg.done():
            bill.settle(None, sent=False)
            await asyncio.wait([leg])
            response.drop()
            return None
        upstream = self._upstreams[asked.wire]
        relay, sent = Relay(trial, asked, upstream, response, held), True
        try:
            head, body = await upstream.send(request)
            self._unreached = 0
            await relay.receive(head, body)
        except UpstreamError as error:
            sent = error.sent
            self._unreached += 1
            trouble = f"no reply from {upstream.url}: {error}"
            if self._unreached >= MOST_UNREACHED:
                self._halt(HarnessError(f"{trouble}; check --base-url and the network"))
            elif not leg.done():
                trial.interrupt("broken", trouble)
        finally:
            bill.settle(relay.reply, sent)
        if relay.reply is None:
            await asyncio.wait([leg])
            response.drop()
            return None
        if reason := self._dead_end(asked, relay.reply):
            return await self._stop(UsageError(f"{upstream.url}: {reason}"), leg)
        try:
            doubt = await self._doubt(trial, asked, relay.reply)
        except (HarnessError, UsageError) as error:
            return await self._stop(error, leg)
        relay.record_refusal()
        if doubt:
            if not leg.done():
                trial.interrupt("broken", doubt)
            response.drop()
            return None
        return relay.finish()

    async def _doubt(
        self, trial: RunningTrial, asked: ModelRequest, reply: ModelReply
    ) -> str | None:
        """Why a refusal cannot be held against the framework. Stops a run that is set up badly."""
        fields, model = request_fields(asked), self._models[asked.wire]
        plain = PlainRequest.like(asked.wire, model, fields, trial.item)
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
            answer = await self._ask(plain, trial)
            if answer and answer.status == 200:
                self._taken.add(plain)
                self._cleared.add((plain, reply.rejected))
                return None
            if answer is None or not answer.rejected:
                return f"the provider refused a request ({reply.rejected}), then failed on {plain}"
            return self._refused(plain, answer)

    async def _ask(self, plain: PlainRequest, trial: RunningTrial) -> ModelReply | None:
        upstream, (asked, request) = self._upstreams[plain.wire], plain.build()
        bill, reply, sent = await self._purse.admit(asked, []), None, True
        try:
            head, parts = await upstream.send(request)
            body, streamed = b"".join([part async for part in parts]), is_stream(head, plain.wire)
            body = CODECS[plain.wire].carrier.unpacker()(body) if streamed else body
            reply = read_reply(
                trial.item, asked, 0, head.status, upstream.mask.apply(body), streamed, ""
            )
        except (UpstreamError, ValueError) as error:
            sent = not isinstance(error, UpstreamError) or error.sent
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

    async def _stop(self, error: UsageError | HarnessError, leg: asyncio.Future[Any]) -> NoReturn:
        self._halt(error)
        await asyncio.wait([leg])
        raise ConnectionAbortedError


@dataclass(frozen=True, slots=True)
class _LiveModel:
    proxy: Proxy
    trial: RunningTrial

    def read(self, asked: ModelRequest, request: HttpRequest) -> Pending:
        position = position_of(self.trial, asked)
        forward = partial(self.proxy.forward, self.trial, asked, request)
        return Pending(position, lambda: position.step, forward)


def request_fields(asked: ModelRequest) -> dict[str, Any]:
    try:
        fields = json.loads(asked.body)
    except (ValueError, RecursionError):
        return {}
    return CODECS[asked.wire].flat(fields, asked.path) if isinstance(fields, dict) else {}
