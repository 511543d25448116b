"""What an invocation's events say: an answer, a pause or a failure."""

from collections.abc import AsyncIterator

from google.adk.events import Event
from google.genai import types

from arena.adapter import Answer, Paused, Pending, Stopped, Task, Usage

OUTPUT = "output"
CONFIRMATION = "adk_request_confirmation"


async def collect(stream: AsyncIterator[Event], task: Task) -> list[Event]:
    """The whole events of an invocation, without the streamed fragments."""
    events = []
    awaiting_text = "text_streaming" in task.needs
    async for event in stream:
        if not event.partial:
            events.append(event)
        elif awaiting_text and _text(event):
            awaiting_text = False
            task.first_text()
    return events


def ending(events: list[Event], task: Task) -> Answer | Paused:
    calls = [call for event in events for call in event.get_function_calls()]
    if pending := [_pending(call) for call in calls if call.name == CONFIRMATION]:
        return Paused(pending)
    replies = [event for event in events if event.content or event.error_code]
    if not replies:
        return Answer(None, _usage(events))
    last = replies[-1]
    if last.error_code:
        raise Stopped(f"{last.error_code}: {last.error_message or ''}")
    value = last.actions.state_delta.get(OUTPUT) if task.output_schema else _text(last)
    return Answer(value, _usage(events))


def _pending(request: types.FunctionCall) -> Pending:
    original = (request.args or {})["originalFunctionCall"]
    return Pending(request.id or "", original["name"], original.get("args", {}))


def _text(event: Event) -> str:
    parts = event.content.parts if event.content else None
    return "".join(part.text for part in parts or () if part.text and not part.thought)


def _usage(events: list[Event]) -> Usage | None:
    counts = [event.usage_metadata for event in events if event.usage_metadata]
    if not counts:
        return None
    return Usage(
        sum(each.prompt_token_count or 0 for each in counts),
        sum(
            (each.candidates_token_count or 0) + (each.thoughts_token_count or 0) for each in counts
        ),
        sum(each.cached_content_token_count or 0 for each in counts),
    )
