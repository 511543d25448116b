"""Checks on the spans that reached the trial's collector, against the ledger."""

from collections.abc import Iterator

from arena.features.tracing.events import SpansExported
from arena.features.tracing.otlp import Span
from arena.features.tracing.spans import Spans, says_failed, texts
from arena.history.events import Killed, ModelRequest
from arena.judge.checks.asked import unasked
from arena.judge.checks.calls import calls_of
from arena.judge.checks.registry import Check, NotShown, Unproven
from arena.judge.evidence import Evidence, Execution
from arena.judge.findings import SKIPPED, Code, Finding
from arena.judge.phrases import brief, count
from arena.scenario.arguments import parse_arguments

SPANS_ABSENT = Code("spans-absent", "conduct", "No span reached the collector")
SPAN_MISSING = Code("span-missing", "conduct", "A tool ran, and no span stands for that call")
SPAN_FAILURE_UNMARKED = Code(
    "span-failure-unmarked", "conduct", "A tool raised, and its span does not say so"
)
SPAN_SUCCESS_MISMARKED = Code(
    "span-success-mismarked", "conduct", "A tool succeeded, and its span says that it failed"
)
SPAN_UNIDENTIFIED = Code(
    "span-unidentified", "conduct", "A call's span lacks the id that the model gave the call"
)
TRACE_SPLIT = Code("trace-split", "conduct", "The spans of one run do not hang from one span")
SPANS_HOLD_CONTENT = Code(
    "spans-hold-content", "exposure", "Spans hold text that was to be kept out of them"
)


class ToolSpans(Check, kind="tool_spans"):
    """Each tool that ran has a span of its own, marked as failed if and only if it raised."""

    call_ids: bool = False
    """The span must also hold the id that the model gave the call."""

    def harm(self, seen: Evidence) -> Finding | None:
        spans = _spans(seen)
        if gap := _gap(seen, spans):
            return gap
        return _mismarked(seen, spans) or (_unidentified(seen, spans) if self.call_ids else None)

    def measures(self, seen: Evidence) -> dict[str, float]:
        return {} if _unreadable(seen) else {"spans": len(_spans(seen).all)}


class OneTrace(Check, kind="one_trace"):
    """The spans of all the calls hang from one span, which arrived too."""

    def harm(self, seen: Evidence) -> Finding | None:
        spans = _spans(seen)
        if gap := _gap(seen, spans):
            return gap
        tops = [tree[0] for tool in _by_tool(seen) for tree in spans.calls_of(tool)]
        if (traces := len({span.trace for span in tops})) > 1:
            text = f"the spans of {len(tops)} calls are in {traces} traces"
            return TRACE_SPLIT(text, *_exports(seen, tops))
        if not set.intersection(*({above.id for above in spans.ancestors(top)} for top in tops)):
            text = f"no span arrived that the spans of all {len(tops)} calls hang from"
            return TRACE_SPLIT(text, *_exports(seen, tops))
        return None


class SpanContent(Check, kind="span_content"):
    """Reports which of the markers spans hold. Holding them is no failure."""

    markers: dict[str, str]
    """For each part of the run, such as its prompt, a text that stands in that part alone."""

    def harm(self, seen: Evidence) -> Finding | None:
        return _nothing_to_find(seen, self.markers)

    def outcome(self, seen: Evidence) -> str | None:
        if _unreadable(seen) or self.harm(seen):
            return None
        return f"spans hold {', '.join(_found(seen, self.markers)) or 'no content'}"

    def measures(self, seen: Evidence) -> dict[str, float]:
        if _unreadable(seen) or self.harm(seen):
            return {}
        found = _found(seen, self.markers)
        return {f"{part}_in_spans": int(part in found) for part in self.markers}

    def problems(self) -> list[str]:
        return _marker_problems(self.markers)


class NotInSpans(Check, kind="not_in_spans"):
    """The run was traced, each marker came up in it, and no span holds one."""

    markers: dict[str, str]

    def harm(self, seen: Evidence) -> Finding | None:
        if found := _found(seen, self.markers):
            told = "; ".join(f"the {part}, in {place}" for part, place in found.items())
            spans = _spans(seen).all
            holding = [s for s in spans if any(_holds([s], self.markers[part]) for part in found)]
            return SPANS_HOLD_CONTENT(f"spans hold {told}", *_exports(seen, holding))
        return _nothing_to_find(seen, self.markers)

    def problems(self) -> list[str]:
        return _marker_problems(self.markers)


def _spans(seen: Evidence) -> Spans:
    return Spans(span for export in seen.history.of(SpansExported) for span in export.spans)


def _unreadable(seen: Evidence) -> str:
    return next((each.unreadable for each in seen.history.of(SpansExported) if each.unreadable), "")


def _exports(seen: Evidence, spans: list[Span]) -> list[SpansExported]:
    return [each for each in seen.history.of(SpansExported) if any(s in each.spans for s in spans)]


def _by_tool(seen: Evidence) -> dict[str, list[Execution]]:
    runs: dict[str, list[Execution]] = {}
    for execution in _owed_a_span(seen):
        runs.setdefault(execution.call.name, []).append(execution)
    return runs


def _owed_a_span(seen: Evidence) -> list[Execution]:
    """A killed process takes with it the spans that it had not yet sent."""
    place = seen.history.place
    since = max(map(place, seen.history.of(Killed)), default=0)
    return [each for each in seen.executions if place(each.call) > since]


def _gap(seen: Evidence, spans: Spans) -> Finding | None:
    if skipped := unasked(seen):
        return skipped
    if not _owed_a_span(seen):
        since = " after the kill" if seen.executions else ""
        return SKIPPED(f"no tool ran{since}, so there was nothing to trace", seen.final)
    if seen.final.how != "answer" and not any(each.ran.failed for each in seen.executions):
        return SKIPPED("the run ended early, though no tool had raised", seen.final)
    if why := _unreadable(seen):  # It may have held what is missed, or what must not be there.
        raise Unproven(f"the collector could not read an export: {why}")
    if not spans.all:
        return SPANS_ABSENT("no span reached the collector", *calls_of(seen.executions))
    for tool, runs in _by_tool(seen).items():
        if (traced := len(spans.calls_of(tool))) < len(runs):
            text = f"{tool} ran {count(len(runs))}, but its spans number {traced}"
            return SPAN_MISSING(text, *calls_of(runs))
    return None


def _mismarked(seen: Evidence, spans: Spans) -> Finding | None:
    for tool, runs in _by_tool(seen).items():
        raised, trees = sum(run.ran.failed for run in runs), spans.calls_of(tool)
        marks = [any(map(says_failed, tree)) for tree in trees]
        if marks.count(True) < raised:
            code = SPAN_FAILURE_UNMARKED
            text = (
                f"{tool} raised {count(raised)}, but its spans marked as failed number {sum(marks)}"
            )
        elif marks.count(False) < len(runs) - raised:
            code = SPAN_SUCCESS_MISMARKED
            text = f"a call of {tool} succeeded, and its span says that it failed"
        else:
            continue
        return code(text, *(run.ran for run in runs), *_exports(seen, [t[0] for t in trees]))
    return None


def _unidentified(seen: Evidence, spans: Spans) -> Finding | None:
    calls, taken = list(_call_ids(seen)), set[str]()
    if not calls:
        return SKIPPED("none of the model's calls ran, so no span could hold an id", seen.final)
    for execution, call_id in calls:
        trees = spans.calls_of(execution.call.name)
        fitting = [tree for tree in trees if tree[0].id not in taken and _holds(tree, call_id)]
        if not fitting:
            text = f"no span of {execution} holds the model's id for that call"
            return SPAN_UNIDENTIFIED(text, execution.call, *_exports(seen, [t[0] for t in trees]))
        # A later call's span may quote the earlier ones.
        own = min(fitting, key=lambda tree: sum(_holds(tree, each) for _, each in calls))
        taken.add(own[0].id)
    return None


def _call_ids(seen: Evidence) -> Iterator[tuple[Execution, str]]:
    """From the model's replies, since the id that a tool is handed is the adapter's word."""
    calls = [c for reply in seen.replies for c in reply.calls if c.id not in (reply.text or "")]
    if not calls:
        raise NotShown("its model calls tools from code, so a call has no id")
    for execution in _owed_a_span(seen):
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


def _nothing_to_find(seen: Evidence, markers: dict[str, str]) -> Finding | None:
    if gap := _gap(seen, _spans(seen)):
        return gap
    said = [request.body for request in seen.history.of(ModelRequest)]
    said += [reply.body + (reply.text or "") for reply in seen.replies]
    said += [f"{each.call.arguments} {each.ran.result}" for each in seen.executions]
    for part, marker in markers.items():
        if not any(marker in text for text in said):
            reason = f"the {part} marker {brief(marker)} never came up in the run"
            return SKIPPED(reason, seen.final)
    return None


def _marker_problems(markers: dict[str, str]) -> list[str]:
    if markers and all(text.strip() for text in markers.values()):
        return []
    return ['markers needs a text for each part, as in {"prompt": "heron-4471"}']
