"""The report's list of causes: an exploration's, a recorded application's, or any other run's."""

from collections.abc import Callable, Iterator
from typing import Any

from arena.compare.run_trials import Who
from arena.explore.summary import FOUND, SUMMARY, Exploration
from arena.report.causes import limits, ways_of_failing
from arena.report.failures import by_cause, known_cause
from arena.report.text import counted
from arena.run.folder import RunFolder, TrialRecord
from arena.subjects.entry import APP

Json = dict[str, Any]
Key = Callable[[TrialRecord], str]
_MOST_LINKS = 12
_STATUSES = {
    "new": "New",
    "unconfirmed": "Did not show again",
    "known": "Known",
    "ours": "Not held against it, since Arena's own control fails it too",
    "error": "Could not be judged",
    "unsupported": "Unsupported",
}


def causes_view(folder: RunFolder, lines: list[TrialRecord], key: Key) -> Json:
    """`leads` says that this is what the reader came for."""
    failures = [line for line in lines if line["verdict"] == "fail"]
    if (folder.path / SUMMARY).is_file():
        return _of_a_search(Exploration.open(folder.path), lines, key)
    if {each["name"] for each in folder.info["frameworks"]} == {APP}:
        listed = [
            _cause("", way.text, way.detail, "Remedy", f"{way.remedy}.", way.trials, key)
            for way in ways_of_failing(folder, failures)
        ]
        passed = sum(line["verdict"] == "pass" for line in lines)
        share = f"{passed} of {counted(len(lines), 'trial')}"
        told = f"It was replayed under kills and faults, and passed {share}."
        notes = [told, *limits(folder)]
        return {
            "title": "How your application fails",
            "leads": True,
            "notes": notes,
            "listed": listed,
        }
    return {"title": "Failures, by cause", "notes": [], "listed": [*_of_trials(failures, key)]}


def _of_trials(failures: list[TrialRecord], key: Key) -> Iterator[Json]:
    def name(line: TrialRecord) -> str:
        return str(Who.of(line))

    groups = by_cause(failures, name, lambda line: (name(line), known_cause(line)))
    for group in sorted(groups, key=lambda each: name(each.examples[0])):
        first = group.examples[0]
        title = f"{group.code or 'failed'} in {counted(group.count, 'trial')}"
        yield _cause(
            name(first), title, group.text, "Cause", known_cause(first), group.examples, key
        )


def _of_a_search(search: Exploration, lines: list[TrialRecord], key: Key) -> Json:
    names = ("framework", "version", "item", "profile", "wire")
    trials = {tuple(map(line.get, names)): [line] for line in lines if line["arena"] == FOUND}
    how = f"Arena made up scenarios from seed {search.seed}, and cut each failure to what it needs."
    notes = [how + " The search was not finished." * (not search.finished)]
    listed = []
    for subject in search.subjects:
        who, new = Who(subject.framework, subject.version), 0
        for cause in subject.causes:
            new += cause.status == "new"
            shown = trials.get(tuple(getattr(cause, name) for name in names), [])
            title = f"{cause.code} in {cause.item}" + " (varies)" * cause.varies
            group = f"{who}: {_STATUSES[cause.status]}"
            listed.append(_cause(group, title, cause.text, "Cause", cause.reason, shown, key))
        notes.append(
            f"{who}: {counted(new, 'new cause')} in {counted(subject.scenarios, 'scenario')}."
        )
    return {"title": "What the search found", "leads": True, "notes": notes, "listed": listed}


def _cause(
    group: str, title: str, text: str, kind: str, remark: str, trials: list[TrialRecord], key: Key
) -> Json:
    names = ("profile", "arena", "item", "wire", "repeat")
    links = [{"entry": key(t), **{name: t[name] for name in names}} for t in trials[:_MOST_LINKS]]
    said = {"group": group, "title": title, "text": text[:700]}
    return said | {"remark": remark and [kind, remark], "trials": links}
