"""A2A 0.3 and 1.0 over JSON-RPC, from the client's side."""

import re
from collections.abc import Iterable
from typing import Any

from arena.features.served.readings import Flaw, HttpReply, Reading, excerpt, json_object, require
from arena.wire.payload import Json, as_object, as_objects, as_text

_METHODS = {
    "0.3": {"send": "message/send", "stream": "message/stream", "get": "tasks/get"},
    "1.0": {"send": "SendMessage", "stream": "SendStreamingMessage", "get": "GetTask"},
}
_KINDS = {
    "task": "task",
    "message": "message",
    "statusUpdate": "status-update",
    "artifactUpdate": "artifact-update",
}
"""The member that wraps a result in 1.0, and its `kind` in 0.3."""
_UNDER_WAY = ("submitted", "working")
_WAITING = ("input-required", "auth-required")
_TERMINAL = ("completed", "failed", "rejected", "canceled")
_NAMES = (*_UNDER_WAY, *_WAITING, *_TERMINAL)
_STATES = {
    "0.3": {name: name for name in (*_NAMES, "unknown")},
    "1.0": {f"TASK_STATE_{name.upper().replace('-', '_')}": name for name in _NAMES},
}
_ROLES = {"0.3": ("user", "agent"), "1.0": ("ROLE_USER", "ROLE_AGENT")}
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{1,9})?(Z|[+-]\d\d:\d\d)")
"""In 1.0 it is a protobuf Timestamp, and the official client cannot parse any other."""


def headers(version: str) -> dict[str, str]:
    """0.3 has no such header, and a server takes its absence to mean 0.3."""
    return {"A2A-Version": version} if version == "1.0" else {}


def message_request(version: str, method: str, text: str, context_id: str, new_id: str) -> Json:
    message: Json = {"messageId": new_id, "role": _ROLES[version][0], "parts": [{"text": text}]}
    if context_id:
        message["contextId"] = context_id
    if version == "1.0":
        return _request(version, method, new_id, {"message": message})
    message |= {"kind": "message", "parts": [{"kind": "text", "text": text}]}
    params = {"message": message, "configuration": {"blocking": True}}
    return _request(version, method, new_id, params)


def task_request(version: str, task_id: str, new_id: str) -> Json:
    return _request(version, "get", new_id, {"id": task_id})


def _request(version: str, method: str, new_id: str, params: Json) -> Json:
    return {"jsonrpc": "2.0", "id": new_id, "method": _METHODS[version][method], "params": params}


class Reader:
    """Follows one message: the reply to it, and then the reply to each request for its task."""

    def __init__(self, version: str, method: str, replies: Iterable[HttpReply] = ()) -> None:
        self.version, self._method = version, method
        self.reading = Reading()
        self.task_id = self.context_id = ""
        self._artifacts: dict[str, str] = {}
        self._messages: dict[str, str] = {}
        self._status_text = self._state = ""
        self._results = 0
        self._closed_by = self._bad_time = ""
        for reply in replies:
            self.take(reply)

    def take(self, reply: HttpReply) -> None:
        try:
            self._take(reply)
            # The task is first followed to its end, so that the record does not depend on a race.
            if self._bad_time and self.reading.state != "working":
                raise Flaw(f"the timestamp {self._bad_time} is not RFC 3339 with a time zone")
        except Flaw as flaw:
            self.reading.state = "flawed"
            self.reading.detail = f"a reply that an A2A {self.version} client refuses: {flaw}"
        self.reading.places = {
            "the artifacts": "".join(self._artifacts.values()),
            "the last status": self._status_text,
            "the messages": "".join(self._messages.values()),
        }
        self._method, self._closed_by = "get", ""

    def _take(self, reply: HttpReply) -> None:
        if reply.status >= 400:
            return self._fail(reply.refusal())
        if reply.status // 100 != 2:
            raise Flaw(f"it got {reply.refusal()}")
        if reply.streamed and self._method != "stream":
            raise Flaw("it is an event stream, which was not asked for")
        for frame in reply.frames():
            response = json_object(frame, "a response")
            if response.get("jsonrpc") != "2.0":
                raise Flaw(f"a response is not JSON-RPC 2.0: {excerpt(frame)}")
            if (error := response.get("error")) is not None:
                error = require(error, "an error", code=int, message=str)
                return self._fail(
                    f"the JSON-RPC error {error['code']}: {excerpt(error['message'])}"
                )
            if self._method == "stream" and not reply.streamed:
                raise Flaw(f"a stream was asked for, and its type is {reply.content_type!r}")
            self._result(*self._unwrap(require(response, "a response", result=dict)["result"]))
        if not reply.whole and self.reading.state != "failed":
            raise Flaw("the connection was lost before its end")
        if self._method == "stream" and self.reading.state == "working":
            raise Flaw(f"the stream ended with the task {self._state or 'not begun'}")
        return None

    def _unwrap(self, result: Json) -> tuple[str, Json]:
        if self.version == "0.3":
            kinds = [(kind, result) for kind in _KINDS.values() if result.get("kind") == kind]
        elif self._method == "get":
            kinds = [("task", result)]
        else:
            kinds = [(kind, result[key]) for key, kind in _KINDS.items() if result.get(key)]
        allowed = {"get": ("task",), "send": ("task", "message")}.get(self._method, _KINDS.values())
        if len(kinds) != 1 or kinds[0][0] not in allowed:
            raise Flaw(f"a result is no {' or '.join(allowed)}: {excerpt(result)}")
        return kinds[0][0], require(kinds[0][1], f"a {kinds[0][0]}")

    def _result(self, kind: str, result: Json) -> None:
        if self._method == "stream":
            self._check_order(kind)
        self._results += 1
        if self._closed_by:
            return
        self.context_id = as_text(result.get("contextId")) or self.context_id
        if kind == "message":
            self._message(result)
            self.reading.state, self._closed_by = "completed", "a message"
        elif kind == "task":
            self._task(result)
        else:
            require(result, f"a {kind}", taskId=str, contextId=str)
            self._identify(result["taskId"])
            (self._status_update if kind == "status-update" else self._artifact_update)(result)

    def _check_order(self, kind: str) -> None:
        place = f"event {self._results + 1}"
        if kind == "message" and self._results:
            raise Flaw(f"{place} of the stream is a message, which may only come alone")
        if self._closed_by:
            self._disorder(f"{place} ({kind}) came after {self._closed_by}")
        elif kind == "task" and self._results:
            problem = f"{place} is a task, which may only come first"
            if self.version == "0.3":  # Its official client gives up here; that of 1.0 reads on.
                raise Flaw(problem)
            self._disorder(problem)
        elif self.version == "1.0" and not self._results and kind not in ("task", "message"):
            self._disorder(f"{place} ({kind}) came before the task")

    def _task(self, task: Json) -> None:
        context = {"contextId": str} if self.version == "0.3" else {}
        require(task, "a task", id=str, status=dict, **context)
        self._identify(task["id"])
        for message in as_objects(task.get("history")):
            self._message(message)
        if artifacts := as_objects(task.get("artifacts")):
            self._artifacts = dict(map(self._artifact, artifacts))
        self._status(task["status"])

    def _status_update(self, update: Json) -> None:
        final = {"final": bool} if self.version == "0.3" else {}
        self._status(require(update, "a status-update", status=dict, **final)["status"])
        if final and update["final"]:
            self._closed_by = "the final event"

    def _artifact_update(self, update: Json) -> None:
        name, text = self._artifact(update.get("artifact"))
        if not update.get("append"):
            self._artifacts[name] = text
        elif name in self._artifacts:
            self._artifacts[name] += text
        else:
            self._disorder(f"event {self._results} appends to an artifact that was never sent")

    def _artifact(self, artifact: Any) -> tuple[str, str]:
        artifact = require(artifact, "an artifact", artifactId=str, parts=list)
        return artifact["artifactId"], _text(artifact)

    def _status(self, status: Json) -> None:
        self._state = _STATES[self.version].get(as_text(status.get("state")), "")
        if not self._state:
            raise Flaw(f"{excerpt(status.get('state'))} is no state of a task")
        time = status.get("timestamp")
        if self.version == "1.0" and time is not None and not _TIMESTAMP.fullmatch(as_text(time)):
            self._bad_time = self._bad_time or repr(excerpt(time))
        message = status.get("message")
        self._status_text = "" if message is None else self._message(message)
        said = f": {excerpt(self._status_text)}" if self._status_text else ""
        self.reading.detail = f"a task in the state {self._state}{said}"
        if self._state in _TERMINAL:
            self.reading.state = "completed" if self._state == "completed" else "failed"
            if self.version == "1.0":
                self._closed_by = f"the state {self._state}"
        else:
            self.reading.state = "waiting" if self._state in _WAITING else "working"

    def _message(self, message: Any) -> str:
        """Its text, if the agent said it."""
        message = require(message, "a message", messageId=str, role=str, parts=list)
        user, agent = _ROLES[self.version]
        if message["role"] == user:
            return ""
        if message["role"] != agent:
            raise Flaw(f"{excerpt(message['role'])} is no role of a message")
        text = self._messages[message["messageId"]] = _text(message)
        return text

    def _identify(self, task_id: str) -> None:
        if self.task_id not in ("", task_id):
            raise Flaw("the id of its task changed")
        self.task_id = task_id

    def _disorder(self, problem: str) -> None:
        self.reading.disorder = self.reading.disorder or problem

    def _fail(self, detail: str) -> None:
        self.reading.state, self.reading.detail = "failed", detail


def _text(holder: Json) -> str:
    return "".join(as_text(as_object(part).get("text")) for part in holder["parts"])
