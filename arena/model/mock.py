"""A model of our own, as an endpoint: as strict as the provider, and on any wire."""

import json
import secrets
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Protocol

from arena.endpoints.http import HttpRequest, Response
from arena.endpoints.plugs import Model, Outgoing, Pending, Position
from arena.endpoints.running_trial import RunningTrial
from arena.errors import HarnessError
from arena.history.events import ModelReply, ModelRequest, ToolCall, ToolRan
from arena.model.scripted import Move, ScriptedModel, Voice
from arena.model.tokens import count_tokens
from arena.wire import CODECS
from arena.wire.conversation import Message, Rejected, Reply, Request, Usage

_SPLIT_WRITE_SECONDS = 0.002  # Long enough for a client to read each write apart.


class ModelService(Protocol):
    """A run's source of models: `Mock`, or the live `Proxy`."""

    def open(self, trial: RunningTrial, voices: Sequence[Voice]) -> Model: ...


class Mock:
    def open(self, trial: RunningTrial, voices: Sequence[Voice]) -> Model:
        return _Scripted(trial, ScriptedModel(trial.item, trial.history.seed, voices))


class MockModel(ABC):
    """Reads requests and writes replies. What it says is up to a subclass."""

    def __init__(self, trial: RunningTrial, strict: bool = True) -> None:
        self.trial, self.item, self.history = trial, trial.item, trial.history
        self._strict = strict
        self._stored: dict[str, tuple[Message, ...]] = {}

    @abstractmethod
    def place(self, event: ModelRequest, request: Request) -> tuple[Position, Callable[[], Move]]:
        """Nothing is used up until the move is made."""

    def read(self, asked: ModelRequest, request: HttpRequest) -> Pending:
        codec = CODECS[asked.wire]
        conversation = codec.decode_request(
            _parse(request.body), self._stored, self._strict, asked.path
        )
        if not self._stored:  # Else the judge reads earlier calls under the item's own names.
            self.history.decoded[asked.number] = conversation
        position, make_move = self.place(asked, conversation)
        moves: list[Move] = []

        def take() -> int | None:
            moves.append(make_move())
            return moves[0].label

        async def answer(response: Response, held: bool) -> Outgoing:
            return self._outgoing(asked, conversation, moves[0], _reply(moves[0], request.body))

        return Pending(position, take, answer)

    def _outgoing(
        self, asked: ModelRequest, request: Request, move: Move, reply: Reply
    ) -> Outgoing:
        codec, step = CODECS[asked.wire], move.step
        if codec.stores_replies and request.parameters.get("store") is not False:
            reasoning = (reply.reasoning,) if reply.reasoning else ()
            said = Message("assistant", reply.text or "", reply.calls, reasoning=reasoning)
            self._stored[reply.id] = (*request.messages, said)
        try:
            streamed = request.stream
            parts = (
                codec.encode_stream(request, reply)
                if streamed
                else [codec.encode_reply(request, reply)]
            )
        except ValueError as error:
            if reply.calls and not step.calls:
                # An answer that is not JSON cannot be an output tool's arguments on this wire.
                said_plainly = replace(
                    reply, text=reply.calls[0].arguments, calls=(), finish="stop"
                )
                return self._outgoing(asked, request, move, said_plainly)
            raise HarnessError(f"step {move.label} cannot be sent on this wire: {error}") from None
        text, notes = reply.refusal or reply.text, list(step.quirks)
        if reply.calls and not step.calls:  # The answer went out through an output tool.
            text = reply.calls[0].arguments
            notes.append(f"through {reply.calls[0].name}")
        event = ModelReply(
            0,
            asked.number,
            200,
            streamed=streamed,
            id=reply.id,
            script=move.script,
            step=move.label,
            faulty=bool(step.faulty),
            text=text,
            calls=move.asked,
            finish=reply.finish,
            reasoning=reply.reasoning,
            usage=reply.usage,
            note=", ".join(notes),
        )
        return Outgoing(event, parts, pause=_SPLIT_WRITE_SECONDS if step.quirks else 0)


class _Scripted(MockModel):
    def __init__(self, trial: RunningTrial, script: ScriptedModel) -> None:
        super().__init__(trial)
        self._script, script.results = script, self._results

    def _results(self) -> list[tuple[str, Any, str]]:
        calls = {call.number: call for call in self.history.of(ToolCall)}
        runs = ((calls[ran.number], ran) for ran in self.history.of(ToolRan))
        return [(call.name, call.arguments, ran.result) for call, ran in runs]

    def place(self, event: ModelRequest, request: Request) -> tuple[Position, Callable[[], Move]]:
        self._script.messages_sent = self.trial.messages_sent
        while self.trial.disclosed:
            self._script.note_disclosed(*self.trial.disclosed.pop(0))
        return self._script.read(request)


def _parse(body: bytes) -> object:
    try:
        return json.loads(body)
    except (ValueError, RecursionError):
        raise Rejected("The body of the request is not valid JSON.") from None


def _reply(move: Move, request_body: bytes) -> Reply:
    step = move.step
    written = (move.text or step.refusal or "") + "".join(c.name + c.arguments for c in move.calls)
    prompt = count_tokens(request_body)
    completion = count_tokens(written.encode(errors="replace"))
    finish = step.finish_reason or ("tool_calls" if move.calls else "stop")
    if finish == "tool_calls" and step.calls and not move.calls:
        finish = "stop"  # The calls went out as code.
    return Reply(
        secrets.token_hex(12),
        move.text,
        move.calls,
        finish,
        step.refusal,
        move.reasoning,
        Usage(prompt, completion, min(step.cached_tokens, prompt)),
        step.quirks,
    )
