"""Puts a request to the mock's own reader, which is copied along with it."""

import contextlib
import json
import re
from typing import Any

from arena.wire.conversation import Message, Rejected, Stored
from arena.wire.model_rules import check_rules
from arena.wire.reader import Reader

from . import model, scenario


def refusal_of(request: dict[str, Any]) -> dict[str, Any] | None:
    """By Arena's reading of the provider's rules. No live service was asked."""
    if scenario.MODEL_AFTER_PAUSE and bool(model.decided) != scenario.REFUSED_AFTER_PAUSE:
        return None  # It is on the other wire.
    if scenario.MAY_LEAVE_CHAT and ("messages" in request) != (scenario.RULES == "chat"):
        return None  # It is on the other wire.
    reader = Reader(strict=True)
    try:
        if scenario.RULES == "responses":
            asked = scenario.read_request(reader, json.loads(plain_ids(request)), stored_replies())
        else:
            asked = scenario.read_request(reader, request, {})
        check_rules(reader, asked, on_chat=scenario.RULES == "chat")
    except Rejected as error:
        if scenario.RULES == "responses":
            error.message = re.sub(r"(?<=\d)try(?=\d)", "_try", error.message)
        about, body = f"refuses the request: {error.message}", scenario.write_error(error)
        return {"about": about, "refused": True, "status": error.status, "body": json.dumps(body)}
    return None


def plain_ids(value: dict[str, Any] | str) -> str:
    """The reader finds a reply by the part of an item's id between two underscores."""
    text = value if isinstance(value, str) else json.dumps(value)
    return re.sub(r"\b((?:resp|msg|rs|fc)_\d+)_try", r"\1try", text)


def stored_replies() -> Stored:
    """What a later request may refer to by an id."""
    stored: dict[str, tuple[Message, ...]] = {}
    for each in model.exchanges:
        if each.request.get("store") is not False and "status" not in each.reply:
            request, body = json.loads(plain_ids(each.request)), plain_ids(each.body)
            asked = scenario.read_request(Reader(strict=False), request, stored)
            with contextlib.suppress(ValueError):  # It was cut short, or is of the other wire.
                said = scenario.decode_reply(body.replace("\0", "").encode(), asked.stream)
                thoughts = (said.reasoning,) if said.reasoning else ()
                turn = Message("assistant", said.text or "", said.calls, reasoning=thoughts)
                stored[said.id.removeprefix("resp_")] = (*asked.messages, turn)
    return stored


def schema_read(name: str) -> dict[str, Any]:
    """As JSON Schema, in whichever of the wire's dialects the tool was offered."""
    asked = (
        scenario.read_request(Reader(strict=False), each.request, {}) for each in model.exchanges
    )
    tools = (tool for each in asked for tool in each.tools)
    return next((tool.parameters for tool in tools if tool.name.endswith(name)), {})
