"""What reaches the collector."""

from collections.abc import Iterator

from arena.features.tracing.otlp import Span
from arena.features.tracing.spans import names_tool, says_failed
from arena.history.events import Event, ToolCall
from arena.history.record import History
from arena.judge.phrases import brief

_MOST_SPANS = 40
"""Of one export. A server may trace each of its methods."""


class SpansExported(Event):
    """One request to the trial's collector."""

    spans: tuple[Span, ...] = ()
    unreadable: str = ""
    """Why it could not be decoded."""

    def told(self, history: History) -> Iterator[tuple[str, str]]:
        if self.unreadable:
            yield "span", f"an export could not be read: {self.unreadable}"
        shown, tools = list(self.spans), {call.name for call in history.of(ToolCall)}
        if len(shown) > _MOST_SPANS:
            shown = [s for s in shown if says_failed(s) or any(names_tool(s, t) for t in tools)]
            yield (
                "span",
                f"{len(self.spans) - len(shown)} spans that name no tool are left out here",
            )
        yield from (("span", _line(span)) for span in shown)


def _line(span: Span) -> str:
    parent = f" under {span.parent[-4:]}" if span.parent else ""
    parts = [f"{span.name} [{span.id[-4:]}{parent}, trace {span.trace[-4:]}]"]
    parts += [f"ERROR {brief(span.status_message)}"] * span.error
    parts += (f"{key}={brief(value, 400)}" for key, value in span.attributes.items())
    parts += (f"event {each.name} {brief(each.attributes, 400)}" for each in span.events)
    return " ".join(parts)
