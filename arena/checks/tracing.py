"""Checks on the spans that reached the trial's collector, against the ledger."""

from collections.abc import Iterator
from dataclasses import dataclass

from arena.checks.evidence import Evidence, Execution, brief, count
from arena.checks.registry import Check, NotShown
from arena.history.events import ModelRequest, SpansExported
from arena.history.spans import Spans, says_failed, texts
from arena.spec.arguments import parse_arguments
from arena.wire.otlp import Span


@dataclass(frozen=True)
class ToolSpans(Check, kind="tool_spans"):
    """Each tool that ran has a span of its own, marked as failed if and only if it raised."""

    misleads = False
    call_ids: bool = False
    """The span must also hold the id that the model gave the call."""

    def harm(self, seen: Evidence) -> str | None:
        spans = _spans(seen)
        if gap := _gap(seen, spans):
            return gap
        return _unidentified(seen, spans) if self.call_ids else _mismarked(seen, spans)

    def measures(self, seen: Evidence) -> dict[str, float]:
        return {"spans": len(_spans(seen).all)}


@dataclass(frozen=True)
class OneTrace(Check, kind="one_trace"):
    """The spans of all the calls hang from one span, which arrived too."""

    misleads = False

    def harm(self, seen: Evidence) -> str | None:
        spans = _spans(seen)
        if gap := _gap(seen, spans):
            return gap
        tops = [tree[0] for tool in _by_tool(seen) for tree in spans.calls_of(tool)]
        if (traces := len({span.trace for span in tops})) > 1:
            return f"the spans of {len(tops)} calls are in {traces} traces"
        if not set.intersection(*({above.id for above in spans.ancestors(top)} for top in tops)):
            return f"no span arrived that the spans of all {len(tops)} calls hang from"
        return None


@dataclass(frozen=True)
class SpanContent(Check, kind="span_content"):
    """Reports which of the markers spans hold. Holding them is no failure."""

    misleads = False
    markers: dict[str, str]
    """For each part of the run, such as its prompt, a text that stands in that part alone."""

    def harm(self, seen: Evidence) -> str | None:
        return _nothing_to_find(seen, self.markers)

    def outcome(self, seen: Evidence) -> str | None:
        if self.harm(seen):
            return None
        return f"spans hold {', '.join(_found(seen, self.markers)) or 'no content'}"

    def measures(self, seen: Evidence) -> dict[str, float]:
        if self.harm(seen):
            return {}
        found = _found(seen, self.markers)
        return {f"{part}_in_spans": int(part in found) for part in self.markers}

    def problems(self) -> list[str]:
        return _marker_problems(self.markers)


@dataclass(frozen=True)
class NotInSpans(Check, kind="not_in_spans"):
    """The run was traced, each marker came up in it, and no span holds one."""

    misleads = False
    markers: dict[str, str]

    def harm(self, seen: Evidence) -> str | None:
        leaks = (f"the {part}, in {place}" for part, place in _found(seen, self.markers).items())
        if told := "; ".join(leaks):
            return f"spans hold {told}"
        return _nothing_to_find(seen, self.markers)

    def problems(self) -> list[str]:
        return _marker_problems(self.markers)


def _spans(seen: Evidence) -> Spans:
    for export in seen.history.of(SpansExported):
        if export.unreadable:  # It may have held what is missed, or what must not be there.
            raise ValueError(f"the collector could not read an export: {export.unreadable}")
    return Spans(seen.history)


def _by_tool(seen: Evidence) -> dict[str, list[Execution]]:
    runs: dict[str, list[Execution]] = {}
    for execution in seen.executions:
        runs.setdefault(execution.call.name, []).append(execution)
    return runs


def _gap(seen: Evidence, spans: Spans) -> str | None:
    if not seen.executions:
        return "no tool ran, so there was nothing to trace"
    if seen.final.how != "answer" and not any(each.ran.failed for each in seen.executions):
        return "the run ended early, though no tool had raised"
    if not spans.all:
        return "no span reached the collector"
    for tool, runs in _by_tool(seen).items():
        if (traced := len(spans.calls_of(tool))) < len(runs):
            return f"{tool} ran {count(len(runs))}, but its spans number {traced}"
    return None


def _mismarked(seen: Evidence, spans: Spans) -> str | None:
    for tool, runs in _by_tool(seen).items():
        raised = sum(run.ran.failed for run in runs)
        marks = [any(map(says_failed, tree)) for tree in spans.calls_of(tool)]
        if marks.count(True) < raised:
            return (
                f"{tool} raised {count(raised)}, but its spans marked as failed number {sum(marks)}"
            )
        if marks.count(False) < len(runs) - raised:
            return f"a call of {tool} succeeded, and its span says that it failed"
    return None


def _unidentified(seen: Evidence, spans: Spans) -> str | None:
    calls, taken = list(_call_ids(seen)), set[str]()
    for execution, call_id in calls:
        trees = spans.calls_of(execution.call.name)
        fitting = [tree for tree in trees if tree[0].id not in taken and _holds(tree, call_id)]
        if not fitting:
            return f"no span of {execution} holds the model's id for that call"
        # A later call's span may quote the earlier ones.
        own = min(fitting, key=lambda tree: sum(_holds(tree, each) for _, each in calls))
        taken.add(own[0].id)
    return None


def _call_ids(seen: Evidence) -> Iterator[tuple[Execution, str]]:
    """From the model's replies, since the id that a tool is handed is the adapter's word."""
    calls = [c for reply in seen.replies for c in reply.calls if c.id not in (reply.text or "")]
    if not calls:
        raise NotShown("its model calls tools from code, so a call has no id")
    for execution in seen.executions:
        name, arguments = execution.call.name, execution.call.arguments
        for call in calls:
            if call.name == name and seen.same_call(
                name, parse_arguments(call.arguments), arguments
            ):
                calls.remove(call)
                yield execution, call.id
                break


def _holds(tree: list[Span], text: str) -> bool:
    return any(text in held for span in tree for _, held in texts(span))


def _found(seen: Evidence, markers: dict[str, str]) -> dict[str, str]:
    """For each part that spans hold, the first place in alphabetical order."""
    held = [(span.name, *each) for span in _spans(seen).all for each in texts(span)]
    places = {
        part: [f"the {place} of {brief(name, 60)}" for name, place, text in held if marker in text]
        for part, marker in markers.items()
    }
    return {part: min(found) for part, found in places.items() if found}


def _nothing_to_find(seen: Evidence, markers: dict[str, str]) -> str | None:
    if gap := _gap(seen, _spans(seen)):
        return gap
    said = [request.body for request in seen.history.of(ModelRequest)]
    said += [reply.body + (reply.text or "") for reply in seen.replies]
    said += [f"{each.call.arguments} {each.ran.result}" for each in seen.executions]
    for part, marker in markers.items():
        if not any(marker in text for text in said):
            return f"the {part} marker {brief(marker)} never came up in the run"
    return None


def _marker_problems(markers: dict[str, str]) -> list[str]:
    if markers and all(text.strip() for text in markers.values()):
        return []
    return ['markers needs a text for each part, as in {"prompt": "heron-4471"}']
