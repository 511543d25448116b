"""The key `tracing`."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from arena.scenario.feature import Feature
from arena.scenario.items import Item

_DECLARED = {
    "tracing": "exports OpenTelemetry spans of a run",
    "trace_redaction": "keeps prompts, arguments and results out of those spans",
}
_CHECKS = ("tool_spans", "one_trace", "span_content", "not_in_spans")


class TracingSpec(Feature, key="tracing"):
    """Collect the spans that the framework exports."""

    declared, written_after, sides = _DECLARED, "context", ("trac*",)
    apart = ("reruns", "reuse")

    redact: bool = False
    """Ask the framework to keep content out of its spans."""

    def needs(self, item: Item) -> Mapping[str, object]:
        return {"tracing": True, "trace_redaction": self.redact}

    @classmethod
    def problems_without(cls, item: Item) -> Iterator[str]:
        if any(c.get("type") in _CHECKS for c in item.checks) or _DECLARED.keys() & item.needs:
            yield 'it needs spans, but collects none; add "tracing": {}'

    def canary(self, item: Item, plain: Item) -> Item:
        return replace(plain, features=(self,))
