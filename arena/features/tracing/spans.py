"""The spans that a trial exported, and which of them stand for a tool's call."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from arena.features.tracing.otlp import Span
from arena.scenario.arguments import same_tool

_STANDARD_KEYS = ("gen_ai.tool.name", "tool.name")
"""OpenTelemetry's and OpenInference's. Under another key, a span may only look a tool up."""


class Spans:
    def __init__(self, exported: Iterable[Span]) -> None:
        self._by_id = {(span.trace, span.id): span for span in exported}
        self.all = list(self._by_id.values())
        """Each once, though an exporter that retries may send it again."""
        self._children: dict[tuple[str, str], list[Span]] = defaultdict(list)
        for span in self.all:
            self._children[span.trace, span.parent].append(span)

    def calls_of(self, tool: str) -> list[list[Span]]:
        """For each call, the outermost span that names the tool, and then all below it."""
        return [
            self._tree(span)
            for span in self.all
            if names_tool(span, tool)
            and not any(names_tool(above, tool) for above in self.ancestors(span))
        ]

    def ancestors(self, span: Span) -> list[Span]:
        """Those that arrived, nearest first."""
        line = {span.id: span}
        while (parent := self._by_id.get((span.trace, span.parent))) and parent.id not in line:
            span = line[parent.id] = parent
        return list(line.values())[1:]

    def _tree(self, top: Span) -> list[Span]:
        tree = [top]
        for span in tree:
            tree += (child for child in self._children[span.trace, span.id] if child is not top)
        return tree


def names_tool(span: Span, tool: str) -> bool:
    """By a word of its own name, by an attribute, or by an event that marks the execution."""
    keys = (key for key in _STANDARD_KEYS if key in span.attributes)
    if same_tool(tool, [*span.name.split(), *(str(span.attributes[key]) for key in keys)]):
        return True
    return any(event.name.partition("_")[2] == f"{tool}_execution" for event in span.events)


def says_failed(span: Span) -> bool:
    if span.error or any(event.name == "exception" for event in span.events):
        return True
    return any(
        each.get("error.type") or each.get("success") is False or each.get("status") == "error"
        for each in (span.attributes, *(event.attributes for event in span.events))
    )


def texts(span: Span) -> Iterator[tuple[str, str]]:
    """All that a span holds, with the place of each part."""
    yield "name", span.name
    yield "status", span.status_message
    for attributes in (span.attributes, *span.context):
        yield from ((f"attribute {key}", _text(key, value)) for key, value in attributes.items())
    for event in span.events:
        yield f"event {event.name}", _text(event.name, event.attributes)


def _text(key: str, value: Any) -> str:
    return f"{key} {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
