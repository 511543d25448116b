"""The one place that knows which kinds of subject there are."""

from arena.subjects.adapter_subject import AdapterSubject
from arena.subjects.agent_subject import AgentSubject
from arena.subjects.entry import Entry
from arena.subjects.subject import Harness, Subject
from arena.subjects.upgrading import UpgradingSubject


def subject_for(entry: Entry, harness: Harness) -> Subject:
    """It starts nothing until it is used."""
    if entry.earlier:
        return UpgradingSubject(_plain(entry.earlier, harness), _plain(entry, harness))
    return _plain(entry, harness)


def _plain(entry: Entry, harness: Harness) -> Subject:
    if entry.applications:
        from arena.subjects.app.subject import AppSubject  # Its imports would slow other runs.

        return AppSubject(entry, harness)
    if entry.manifest.node:
        from arena.subjects.node.subject import NodeSubject

        return NodeSubject(entry, harness)
    return AgentSubject(entry, harness) if entry.command else AdapterSubject(entry, harness)
