"""The model endpoint in mock mode."""

import json
import secrets
from dataclasses import replace
from weakref import WeakKeyDictionary

from arena.endpoints import http
from arena.endpoints.http import HttpRequest, Response
from arena.endpoints.running_trial import RunningTrial
from arena.history.events import ModelReply, ModelRequest
from arena.model.placement import Lost
from arena.model.scripted import Move
from arena.model.tokens import count_tokens
from arena.scenario.items import Step
from arena.wire import CODECS
from arena.wire.codec import Codec
from arena.wire.conversation import Message, Rejected, Reply, Request, Usage

_SPLIT_WRITE_SECONDS = 0.002  # Long enough for a client to read each write apart.
_FAULTS = {
    400: "The request could not be processed.",
    401: "Incorrect API key provided.",
    429: "Rate limit reached. Please try again later.",
}


class Mock:
    def __init__(self) -> None:
        self._stored: WeakKeyDictionary[RunningTrial, dict[str, tuple[Message, ...]]] = (
            WeakKeyDictionary()
        )

    async def serve(
        self, stage: RunningTrial, asked: ModelRequest, request: HttpRequest, response: Response
    ) -> None:
        if stage.witness:
            await stage.witness.control_returns()
        codec, stored = CODECS[asked.wire], self._stored.setdefault(stage, {})
        try:
            conversation = codec.decode_request(_parse(request.body), stored)
            move = (stage.memory_model or stage.script).move(conversation)
        except Rejected as error:
            body = codec.encode_error(error)
            refusal = ModelReply(stage.history.now(), asked.number, error.status, body.decode())
            stage.history.add(replace(refusal, rejected=error.message))
            return response.send(error.status, body)
        except Lost as error:
            stage.interrupt(
                "broken", f"the scripted model cannot follow this conversation: {error}"
            )
            return response.drop()
        stage.step = move.number
        if await stage.kills_at("request") or not await stage.sleep(move.step.seconds):
            return response.drop()
        if move.step.status is not None:
            return _send_fault(stage, codec, asked, move, response)
        reply = _reply(move, request.body)
        if asked.wire == "responses":
            reasoning = (reply.reasoning,) if reply.reasoning else ()
            said = Message("assistant", reply.text or "", reply.calls, reasoning=reasoning)
            stored[reply.id] = (*conversation.messages, said)
        return await _send_reply(stage, asked, conversation, move, reply, response)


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


def _send_fault(
    stage: RunningTrial, codec: Codec, asked: ModelRequest, move: Move, response: Response
) -> None:
    step, status = move.step, move.step.status or 500
    message = _FAULTS.get(status, "The server had an error while processing your request.")
    if step.code == "context_length_exceeded":
        message = "This model's maximum context length was exceeded: prompt is too long."
    error = Rejected(message, code=step.code, status=status)
    body = codec.encode_error(error) if step.body is None else step.body.encode(errors="replace")
    event = ModelReply(stage.history.now(), asked.number, status, body.decode(), faulty=True)
    stage.history.add(replace(event, script=move.script, step=move.number))
    response.send(status, body, headers=step.headers)


async def _send_reply(
    stage: RunningTrial,
    asked: ModelRequest,
    request: Request,
    move: Move,
    reply: Reply,
    response: Response,
) -> None:
    codec, step = CODECS[asked.wire], move.step
    try:
        parts = (
            codec.encode_stream(request, reply)
            if request.stream
            else [codec.encode_reply(request, reply)]
        )
    except ValueError as error:
        stage.interrupt("broken", f"step {move.number} cannot be sent on this wire: {error}")
        return response.drop()
    body, writes = _frame(parts, request.stream, step)

    notes = [*step.quirks, *([f"cut ({step.cut})"] if step.cut else [])]
    text = reply.refusal or reply.text
    if reply.calls and not step.calls:  # The answer went out through an output tool.
        text = reply.calls[0].arguments
        notes.append(f"through {reply.calls[0].name}")

    def record() -> None:
        stage.history.add(
            ModelReply(
                stage.history.now(),
                asked.number,
                200,
                body.decode(errors="surrogateescape"),
                request.stream,
                reply.id,
                move.script,
                move.number,
                bool(step.faulty),
                text=text,
                calls=move.asked,
                finish=reply.finish,
                reasoning=reply.reasoning,
                usage=reply.usage,
                note=", ".join(notes),
            )
        )
        if stage.witness:
            stage.witness.submitted(move.asked)

    def deliver() -> None:
        record()
        response.write(b"".join(writes))

    leg = stage.interrupted
    if await stage.kills_at("reply", deliver=deliver) or leg.done():
        return response.drop()
    pause = step.chunk_seconds or (_SPLIT_WRITE_SECONDS if step.quirks else 0)
    if pause:
        # A client may act on a call before the stream has ended, so the record comes first.
        record()
        for data in writes:
            response.write(data)
            await stage.sleep(pause)
    else:
        deliver()
    return response.drop() if step.cut == "drop" else None


def _frame(parts: list[bytes], streamed: bool, step: Step) -> tuple[bytes, list[bytes]]:
    """The body that the client gets, and the writes that carry it."""
    if not streamed:
        body = parts[0][: len(parts[0]) // 2] if step.cut else parts[0]
        promised = len(parts[0] if step.cut == "drop" else body)
        return body, [http.head(200, http.JSON, promised, step.headers) + body]
    # Rounded down, or the closing frames alone would be lost, and none of the text.
    parts = parts[: len(parts) // 2] if step.cut else parts
    writes = [http.chunk(part) for part in parts if part]
    writes[0] = http.head(200, http.EVENTS, None, step.headers) + writes[0]
    if step.cut != "drop":
        writes[-1] += http.chunk(b"")
    return b"".join(parts), writes
