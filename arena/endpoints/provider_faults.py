"""What a provider's faults look like on the wire, whichever model stands behind it."""

from dataclasses import replace

from arena.endpoints import http
from arena.endpoints.plugs import Outgoing
from arena.history.events import ModelReply, ModelRequest
from arena.scenario.schedule import Fault
from arena.wire import CODECS
from arena.wire.conversation import Rejected

_MESSAGES = {
    400: "The request could not be processed.",
    401: "Incorrect API key provided.",
    429: "Rate limit reached. Please try again later.",
}


def refusal(fault: Fault, asked: ModelRequest, ms: float) -> ModelReply:
    status = fault.status or 500
    message = _MESSAGES.get(status, "The server had an error while processing your request.")
    if fault.code == "context_length_exceeded":
        message = "This model's maximum context length was exceeded: prompt is too long."
    error = CODECS[asked.wire].encode_error(Rejected(message, code=fault.code, status=status))
    body = (error if fault.body is None else fault.body.encode(errors="replace")).decode()
    return ModelReply(
        ms, asked.number, status, body, script=fault.script, step=fault.label, faulty=True
    )


def refusal_headers(fault: Fault, wire: str) -> dict[str, str]:
    """A wait that the script names is also put as this provider puts one."""
    own = CODECS[wire].provider.wait_header
    wait = next((v for name, v in fault.headers.items() if name.lower() == "retry-after"), "")
    return ({own: f"{wait}000"} if own and wait.isdecimal() else {}) | dict(fault.headers)


def spoilt(outgoing: Outgoing, fault: Fault) -> Outgoing:
    event = replace(outgoing.event, script=fault.script, step=fault.label, faulty=fault.faulty)
    if fault.cut:
        event = replace(event, note=", ".join(filter(None, [event.note, f"cut ({fault.cut})"])))
    headers, pause = {**outgoing.headers, **fault.headers}, fault.chunk_seconds or outgoing.pause
    return Outgoing(event, outgoing.parts, headers, pause)


def framed(outgoing: Outgoing, wire: str, cut: str | None) -> tuple[str, list[bytes]]:
    """The body that the client gets, and the writes that carry it."""
    parts = outgoing.parts
    if outgoing.event.streamed:
        # Rounded down, or the closing frames alone would be lost, and none of the text.
        parts = parts[: len(parts) // 2] if cut else parts
        body, carrier = b"".join(parts), CODECS[wire].carrier
        writes = [http.chunk(carrier.pack(part)) for part in parts if part] or [b""]
        writes[0] = http.head(200, carrier.content_type, None, outgoing.headers) + writes[0]
        writes[-1] += b"" if cut == "drop" else http.chunk(b"")
    else:
        body = parts[0][: len(parts[0]) // 2] if cut else parts[0]
        promised = len(parts[0] if cut == "drop" else body)
        writes = [http.head(200, http.JSON, promised, outgoing.headers) + body]
    return body.decode(errors="surrogateescape"), writes
