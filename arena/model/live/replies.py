"""What a live provider's reply means: for the history, for the bill and for the run."""

import json
import re
from dataclasses import replace
from typing import Any

from arena.history.events import ModelReply, ModelRequest
from arena.scenario.arguments import same_tool
from arena.scenario.items import Item
from arena.wire import CODECS, sse
from arena.wire.conversation import Call
from arena.wire.payload import Json, as_object, as_text

_NO_CREDIT = re.compile(r"insufficient_quota|credit balance is too low")
_NO_MODEL = re.compile(
    r"model_not_found|invalid model|unknown model|model identifier is invalid", re.IGNORECASE
)


def read_reply(
    item: Item, asked: ModelRequest, ms: float, status: int, body: bytes, streamed: bool, cut: str
) -> ModelReply:
    """`faulty` marks what is the provider's doing, and `rejected` what is the request's."""
    event = ModelReply(ms, asked.number, status, body.decode(errors="surrogateescape"), streamed)
    if status in (408, 409, 429) or status >= 500:
        return replace(event, faulty=True, note=f"HTTP {status}: {error_message(event.body)}")
    if status >= 300:
        return replace(event, rejected=error_message(event.body) or f"HTTP {status}")
    fault = cut or (_stream_error(body) if streamed else "")
    try:
        reply = CODECS[asked.wire].decode_reply(body, streamed)
    except (ValueError, RecursionError) as error:
        return replace(event, faulty=True, note=fault or f"an unreadable reply ({error})")
    return replace(
        event,
        id=reply.id,
        faulty=bool(fault),
        text=reply.refusal or reply.text,
        calls=tuple(_as_the_item_names_it(item, call) for call in reply.calls),
        finish=reply.finish,
        reasoning=reply.reasoning,
        usage=reply.usage,
        note=fault,
    )


def answering_model(reply: ModelReply) -> str:
    """As the reply names it, if it does. A server may answer with another than was asked for."""
    parts = sse.reply_objects(reply.body, reply.streamed)
    holders = (as_object(part.get("response") or part.get("message")) or part for part in parts)
    return next(
        filter(None, (as_text(each.get("model") or each.get("modelVersion")) for each in holders)),
        "",
    )


def dead_end(reply: ModelReply, model: str | None, key_variable: str, proven: bool) -> str | None:
    """Why no further trial can succeed, with the cure.

    `model` is the run's, if the request named it. Until the wire is `proven` by a good reply, a
    404 is about the model or the address; later it may be about an id in the request.
    """
    if reply.status < 300:
        return None
    said = f"HTTP {reply.status}: {error_message(reply.body)}"
    if reply.status < 400:
        return f"it redirects (HTTP {reply.status}); give the final address as --base-url"
    if reply.status == 402 or _NO_CREDIT.search(reply.body):
        return f"the account has no credit left ({said}); add some, or use another key"
    if reply.status == 401 or (reply.status == 403 and model):
        return f"it refused the key ({said}); set {key_variable} to a key that it accepts"
    if model and (_NO_MODEL.search(reply.body) or (reply.status in (404, 405) and not proven)):
        cure = "name one that it serves with --model, and check --base-url and --wire"
        return f"it does not serve the model {model!r} there ({said}); {cure}"
    return None


def error_message(body: str) -> str:
    try:
        value: Any = json.loads(body)
    except (ValueError, RecursionError):
        value = body
    for key in ("error", "message"):
        value = value.get(key, value) if isinstance(value, dict) else value
    return " ".join(str(value).split())[:300]


def _stream_error(body: bytes) -> str:
    events = sse.parse(body)
    objects = sse.objects(events)
    for event in objects:
        if event.get("error") or event.get("type") in ("error", "response.failed"):
            return f"an error in the stream: {error_message(json.dumps(event))}"
    if sse.is_done(events) or any(map(_closes, objects)):
        return ""
    return "a stream that broke off (it ended with no closing event)"


def _closes(event: Json) -> bool:
    """On any wire: a stream in another wire's form is unreadable, but has not broken off."""
    return any(event.get("type") in c.last_events or c.has_finish(event) for c in CODECS.values())


def _as_the_item_names_it(item: Item, call: Call) -> Call:
    respelt = (tool.name for tool in item.tools if same_tool(tool.name, [call.name]))
    return call if item.tool(call.name) else replace(call, name=next(respelt, call.name))
