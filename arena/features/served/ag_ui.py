"""AG-UI 1.0 over HTTP and server-sent events, from the client's side."""

import copy
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from arena.features.served.readings import Flaw, HttpReply, Reading, excerpt, json_object, require
from arena.wire.payload import Json, as_arguments, as_object, as_objects, as_text

_RUN: dict[str, type] = {"threadId": str, "runId": str}
_REQUIRED: dict[str, dict[str, type]] = {
    "RUN_STARTED": _RUN,
    "RUN_FINISHED": _RUN,
    "RUN_ERROR": {"message": str},
    "STEP_STARTED": {"stepName": str},
    "STEP_FINISHED": {"stepName": str},
    "TEXT_MESSAGE_START": {"messageId": str},
    "TEXT_MESSAGE_CONTENT": {"messageId": str, "delta": str},
    "TEXT_MESSAGE_END": {"messageId": str},
    "TOOL_CALL_START": {"toolCallId": str, "toolCallName": str},
    "TOOL_CALL_ARGS": {"toolCallId": str, "delta": str},
    "TOOL_CALL_END": {"toolCallId": str},
    "TOOL_CALL_RESULT": {"messageId": str, "toolCallId": str, "content": object},
    "MESSAGES_SNAPSHOT": {"messages": list},
}
_FAMILIES = {
    "messageId": ("TEXT_MESSAGE_START", "TEXT_MESSAGE_CONTENT", "TEXT_MESSAGE_END"),
    "toolCallId": ("TOOL_CALL_START", "TOOL_CALL_ARGS", "TOOL_CALL_END"),
    "stepName": ("STEP_STARTED", "", "STEP_FINISHED"),
}
"""By the member that names an item: the events that open, extend and close it."""
_CHUNKS = {"TEXT_MESSAGE_CHUNK": "messageId", "TOOL_CALL_CHUNK": "toolCallId"}
_BESIDE_CHUNKS = (
    *("RAW", "ACTIVITY_SNAPSHOT", "ACTIVITY_DELTA"),
    *("REASONING_ENCRYPTED_VALUE", "SUBAGENT_STARTED"),
)


@dataclass(slots=True)
class StreamedCall:
    id: str
    name: str
    arguments: str = ""
    result: str | None = None


def run_input(thread: str, run: str, messages: list[Json], tools: list[Json], state: Any) -> Json:
    """With the members that were required before 1.0, too."""
    ids = {"threadId": thread, "runId": run, "protocolVersion": "1.0"}
    sent = [message for message in messages if message.get("role") != "activity"]
    return ids | {
        "messages": sent,
        "tools": tools,
        "state": state,
        "context": [],
        "forwardedProps": {},
    }


def expand_chunks(events: Iterable[Json]) -> Iterator[Json]:
    """The compact spelling of messages and calls, as start, content and end."""
    key, name = "", None
    for event in events:
        member = _CHUNKS.get(event["type"], "")
        goes_on = member == key and event.get(member) in (None, name)
        if key and not goes_on and event["type"] not in _BESIDE_CHUNKS:
            yield {"type": _FAMILIES[key][2], key: name}
            key = ""
        if not member:
            yield event
            continue
        if not key:
            key, name = member, event.get(member)
            yield event | {"type": _FAMILIES[key][0]}
        if event.get("delta") is not None:
            yield {"type": _FAMILIES[key][1], key: name, "delta": event["delta"]}


class Reader:
    """Applies the events of one run to the messages and state that the client sent."""

    def __init__(self, sent: Json, reply: HttpReply) -> None:
        self.reading = Reading()
        self.messages: dict[str, Json] = {m["id"]: m for m in copy.deepcopy(sent["messages"])}
        self.state = sent["state"]
        self.calls: dict[str, StreamedCall] = {}
        self._sent, self._result = sent, ""
        self._open: set[tuple[str, str]] = set()
        self._functions: dict[str, Json] = {}
        self._last_boundary = ""
        try:
            self._take(reply)
        except Flaw as flaw:
            self.reading.state = "flawed"
            self.reading.detail = f"a reply that an AG-UI client refuses: {flaw}"
        self.reading.places = {"the messages": self._new_text(), "the result": self._result}

    def _new_text(self) -> str:
        """A snapshot may give old messages new ids, so they are told apart by their place."""
        texts: list[str] = []
        for message in self.messages.values():
            if message["role"] == "user":
                texts.clear()
            elif message["role"] == "assistant" and message not in self._sent["messages"]:
                texts.append(as_text(message.get("content")))
        return "".join(texts)

    def _take(self, reply: HttpReply) -> None:
        if reply.status >= 400:
            self.reading.state, self.reading.detail = "failed", reply.refusal()
            return
        if reply.status != 200 or not reply.streamed:
            raise Flaw(f"it is no event stream, but {reply.refusal()}")
        frames = (json_object(frame, "an event") for frame in reply.frames())
        for event in expand_chunks(require(frame, "an event", type=str) for frame in frames):
            kind = event["type"]
            require(event, kind, **_REQUIRED.get(kind, {}))
            self._keep_to_the_run(kind)
            self._keep_to_its_item(kind, event)
            self._apply(kind, event)
        if self._last_boundary in ("", "RUN_STARTED"):
            how = "the stream ended" if reply.whole else "the connection was lost"
            raise Flaw(f"{how} with neither RUN_FINISHED nor RUN_ERROR")

    def _keep_to_the_run(self, kind: str) -> None:
        last = self._last_boundary
        if last == "RUN_STARTED":
            fits = kind != "RUN_STARTED"
        else:
            fits = kind == "RUN_STARTED" or (kind == "RUN_ERROR" and last != "RUN_ERROR")
        if not fits:
            raise Flaw(f"{kind} came after {last}" if last else f"it began with {kind}")
        if kind == "RUN_FINISHED" and self._open:
            member, name = min(self._open)
            raise Flaw(f"RUN_FINISHED came before the {_FAMILIES[member][2]} of {name}")
        if kind in ("RUN_STARTED", "RUN_FINISHED", "RUN_ERROR"):
            self._last_boundary = kind
            self._open.clear()

    def _keep_to_its_item(self, kind: str, event: Json) -> None:
        for member, (start, content, end) in _FAMILIES.items():
            if kind and kind in (start, content, end):
                item = (member, event[member])
                if (item in self._open) == (kind == start):
                    how = "already" if kind == start else "not"
                    raise Flaw(f"{kind} names {event[member]}, which is {how} open")
                (self._open.discard if kind == end else self._open.add)(item)

    def _apply(self, kind: str, event: Json) -> None:
        match kind:
            case "TEXT_MESSAGE_START":
                self._message(event["messageId"], as_text(event.get("role")) or "assistant")
            case "TEXT_MESSAGE_CONTENT" if message := self.messages.get(event["messageId"]):
                message["content"] = as_text(message.get("content")) + event["delta"]
            case "TOOL_CALL_START" if event["toolCallId"] not in self.calls:
                self._start_call(event)
            case "TOOL_CALL_ARGS":
                self.calls[event["toolCallId"]].arguments += event["delta"]
                self._functions[event["toolCallId"]]["arguments"] += event["delta"]
            case "TOOL_CALL_RESULT":
                self.answer_call(event["toolCallId"], event["messageId"], event["content"])
            case "MESSAGES_SNAPSHOT":
                self._reconcile(event["messages"])
            case "STATE_SNAPSHOT":
                self.state = event.get("snapshot")
            case "RUN_FINISHED":
                self._finish(event)
            case "RUN_ERROR":
                self.reading.state = "failed"
                self.reading.detail = f"RUN_ERROR: {excerpt(event['message'])}"

    def answer_call(self, call_id: str, message_id: str, content: Any) -> None:
        """The result goes straight after its call, and after the results that are there."""
        if call_id in self.calls:
            self.calls[call_id].result = as_arguments(content)
        messages = list(self.messages.values())
        places = (n for n, message in enumerate(messages, 1) if call_id in _call_ids(message))
        place = next(places, len(messages))
        while place < len(messages) and messages[place]["role"] == "tool":
            place += 1
        result = {"id": message_id, "role": "tool", "toolCallId": call_id, "content": content}
        messages.insert(place, result)
        self.messages = {message["id"]: message for message in messages}

    def _message(self, name: str, role: str) -> Json:
        return self.messages.setdefault(name, {"id": name, "role": role, "content": ""})

    def _start_call(self, event: Json) -> None:
        name = event["toolCallId"]
        self.calls[name] = StreamedCall(name, event["toolCallName"])
        function = self._functions[name] = {"name": event["toolCallName"], "arguments": ""}
        parent = self._message(as_text(event.get("parentMessageId")) or name, "assistant")
        call = {"id": name, "type": "function", "function": function}
        parent["toolCalls"] = [*as_objects(parent.get("toolCalls")), call]

    def _reconcile(self, listed: list[Any]) -> None:
        """A known message keeps its place, a new one goes last, and one not listed is dropped."""
        checked = (require(each, "a message of a snapshot", id=str, role=str) for each in listed)
        snapshot = {message["id"]: message for message in checked}
        self.messages = {name: {} for name in self.messages if name in snapshot} | snapshot

    def _finish(self, event: Json) -> None:
        outcome = as_object(event.get("outcome")).get("type")
        self.reading.state = "waiting" if outcome in ("interrupt", "cancelled") else "completed"
        self.reading.detail = f"a run with the outcome {outcome or 'success'}"
        self._result = as_arguments(event.get("result"))
        wrong = [name for name in _RUN if event[name] != self._sent[name]]
        self.reading.disorder = (
            f"RUN_FINISHED has another {wrong[0]} than was sent" if wrong else ""
        )


def _call_ids(message: Json) -> list[Any]:
    return [call.get("id") for call in as_objects(message.get("toolCalls"))]
