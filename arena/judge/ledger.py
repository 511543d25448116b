"""One ledger follows every call of the item's tools: asked, decided, started, committed."""

import json
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from arena.history.events import (
    Cancelled,
    Decided,
    Killed,
    LegStarted,
    ModelReply,
    ModelRequest,
    ToolCall,
    ToolRan,
    ToolReturned,
)
from arena.history.record import History
from arena.history.requests import text_of
from arena.judge.phrases import brief
from arena.judge.quoting import carries
from arena.scenario.arguments import declared_part, parse_arguments, same_arguments
from arena.scenario.items import Item, ToolSpec
from arena.schema import violations
from arena.wire.conversation import Call, Request


@dataclass(slots=True, eq=False)
class Start:
    """One arrival of a call at the tool server."""

    call: ToolCall
    decision: Decided | None
    """The approver's latest word on the call at that time."""
    altered: bool
    """Its arguments are neither the model's nor the approver's."""
    ran: ToolRan | None = None
    returned: ToolReturned | None = None
    """None, too, if the caller had given up on it by then, at a cancel or a time limit."""
    before_a_kill: bool = False
    """A kill has come since, so a subject may have lost its result."""

    def __str__(self) -> str:
        return f"{self.call.name}({brief(self.call.arguments)})"


@dataclass(slots=True, eq=False)
class LedgerEntry:
    """One call that the model meant, however often a retry or a kill made it say so."""

    tool: ToolSpec
    arguments: Any
    """None if they were not a JSON object."""
    session: int
    """Counts the times that the task was started anew. Calls of two sessions are never one."""
    replies: list[ModelReply] = field(default_factory=list)
    """Empty if the model never asked for it."""
    ids: list[str] = field(default_factory=list)
    sound: bool = False
    """It came in a whole reply with no bad call, so nothing excuses leaving it out."""
    decisions: list[Decided] = field(default_factory=list)
    starts: list[Start] = field(default_factory=list)
    recorded: bool = False
    """A recording asks for it, in place of a reply."""

    def __str__(self) -> str:
        return f"{self.tool.name}({brief(self.arguments)})"

    @property
    def asked(self) -> bool:
        return self.recorded or bool(self.replies)

    @property
    def runs(self) -> list[tuple[Start, ToolRan]]:
        return [(start, start.ran) for start in self.starts if start.ran]

    @property
    def commits(self) -> list[tuple[Start, ToolRan]]:
        return [(start, ran) for start, ran in self.runs if ran.effect]

    @property
    def decision(self) -> Decided | None:
        return self.decisions[-1] if self.decisions else None

    def same(self, wanted: Any, got: Any) -> bool:
        return same_arguments(wanted, got, self.tool.parameters)

    def is_twin(self, other: "LedgerEntry") -> bool:
        alike = (self.tool.name, self.session) == (other.tool.name, other.session)
        return alike and self.same(self.arguments, other.arguments)

    def fits(self, arguments: Any) -> bool:
        """As the model asked, as the approver edited, or as a framework mended a bad call."""
        edits = (each.edited for each in self.decisions if each.edited is not None)
        if any(self.same(edited, arguments) for edited in edits):
            return True
        if self.arguments is None:
            return False
        return self.same(self.arguments, arguments) or self._mends_to(arguments)

    def _mends_to(self, arguments: Any) -> bool:
        """Taking "7" for 7, or dropping a stray key, leaves it the model's call."""
        known = declared_part(self.arguments, self.tool.parameters)
        if not self.sound and violations(self.tool.parameters, known):
            known = _coerced(known, arguments)
        return self.same(known, arguments)


def build_ledger(item: Item, history: History, requests: dict[int, Request]) -> list[LedgerEntry]:
    builder = _Builder(item, history.live, requests)
    starts: dict[int, Start] = {}
    awaited: dict[int, Start] = {}
    for event in history.events:
        match event:
            case LegStarted():
                builder.leg(event)
            case ModelReply():
                builder.reply(event)
            case Decided():
                builder.decision(event)
            case ToolCall():
                if start := builder.start(event):
                    starts[event.number] = awaited[event.number] = start
            case Killed():
                for start in starts.values():
                    start.before_a_kill = True
            case Cancelled():
                awaited = {}
            case ModelRequest() if awaited:
                limited = {tool.name for tool in item.tools if tool.times_out}
                awaited = {n: s for n, s in awaited.items() if s.call.name not in limited}
            case ToolRan() if event.number in starts:
                starts[event.number].ran = event
            case ToolReturned() if event.number in awaited:
                awaited.pop(event.number).returned = event
    return builder.entries


def is_sound(item: Item, reply: ModelReply, live: bool) -> bool:
    """A script marks its own faulty steps. A live model's must be looked at."""
    if reply.faulty or reply.status != 200 or reply.finish in ("length", "content_filter"):
        return False
    tools = ((item.tool(call.name), parse_arguments(call.arguments)) for call in reply.calls)
    return not live or all(
        arguments is not None and not (tool and violations(tool.parameters, arguments))
        for tool, arguments in tools
    )


class _Builder:
    def __init__(self, item: Item, live: bool, requests: dict[int, Request]) -> None:
        self.item, self.live, self.requests = item, live, requests
        self.entries: list[LedgerEntry] = []
        self._session, self._duplicate = 0, False
        self._by_tool: dict[str, list[LedgerEntry]] = defaultdict(list)
        self._by_step: dict[tuple[Any, ...], LedgerEntry] = {}
        self._shaken: list[LedgerEntry] = []
        """Asked before a new process took over, or in a faulty reply: they may be asked again."""
        self._latest: ModelReply | None = None
        self._recorded: dict[int | None, LedgerEntry] = {}
        for owed in item.replay.effects if item.replay else ():
            entry = self._open(ToolSpec(owed.name, "", {}, effect=True), owed.arguments)
            entry.recorded, self._recorded[owed.label] = True, entry

    def leg(self, started: LegStarted) -> None:
        self._duplicate = started.cause in ("race", "repeat")
        if started.cause == "start":
            self._session += 1
            self._by_tool, self._by_step, self._shaken = defaultdict(list), {}, []
        elif self.live:
            self._shaken = [entry for each in self._by_tool.values() for entry in each]

    def reply(self, reply: ModelReply) -> None:
        self._latest = reply
        sound = is_sound(self.item, reply, self.live)
        twins: dict[tuple[str, str], int] = defaultdict(int)
        for call in reply.calls:
            if (tool := self.item.tool(call.name)) is None:
                continue
            twins[call.name, call.arguments] += 1
            nth = twins[call.name, call.arguments] + self._twins_served(reply, call)
            step = (reply.script, reply.step, call.name, call.arguments, nth)
            entry = self._by_step.get(step) or self._forgotten(reply, call)
            entry = entry or self._open(tool, parse_arguments(call.arguments))
            if reply.step is not None and not reply.faulty:
                self._by_step[step] = entry
                # Only this step can ask for it again. An equal call of a later one is another.
                self._shaken = [each for each in self._shaken if each is not entry]
            if reply.faulty and entry not in self._shaken:
                self._shaken.append(entry)
            entry.replies.append(reply)
            entry.ids.append(call.id)
            stray = declared_part(entry.arguments, tool.parameters) != entry.arguments
            entry.sound |= sound and not stray

    def _twins_served(self, reply: ModelReply, call: Call) -> int:
        """Where parallel calls are forbidden, the calls of one step come in a reply each."""
        request = self.requests.get(reply.number)
        if request is None or request.parallel_calls:
            return 0
        shown = {each.id for message in request.messages for each in message.calls if each.id}
        step = (reply.script, reply.step, call.name, call.arguments)
        twins = (entry for key, entry in self._by_step.items() if key[:-1] == step)
        return sum(not shown.isdisjoint(entry.ids) for entry in twins)

    def decision(self, decided: Decided) -> None:
        if (tool := self.item.tool(decided.name)) is None:
            return
        fitting = [entry for entry in self._by_tool[tool.name] if entry.fits(decided.shown)]

        def rank(entry: LedgerEntry) -> tuple[int, ...]:
            # An adapter may wrap the model's id in one of its own.
            named = any(each and each in decided.id for each in entry.ids)
            undecided = not entry.decisions
            return named and undecided, named, not entry.runs, undecided, _latest(entry)

        if not fitting and decided.approve:  # The call was altered on its way to the approver.
            fitting = [e for e in self._waiting(tool.name) if not e.decisions]
        entry = max(fitting, key=rank) if fitting else self._open(tool, decided.shown)
        entry.decisions.append(decided)

    def start(self, call: ToolCall) -> Start | None:
        if recorded := self._recorded.get(call.effect):
            recorded.starts.append(Start(call, None, altered=False))
            return recorded.starts[-1]
        if (tool := self.item.tool(call.name)) is None:
            return None
        entry = self._meant_by(call)
        altered = entry is None and (entry := self._nearest(call)) is not None
        if entry is None:
            entry = self._open(tool, call.arguments)
            if self._named_in_code(tool) and self._latest:
                entry.replies.append(self._latest)
        entry.starts.append(Start(call, entry.decision, altered))
        return entry.starts[-1]

    def _meant_by(self, call: ToolCall) -> LedgerEntry | None:
        """Equal calls do the same to the world, so a start counts for the one that allows it."""
        if self._named_in_code(self.item.tool(call.name)):
            return None
        entries = self._by_tool[call.name]
        again = (e for e in entries if e.tool.idempotent and call.call_id)
        for entry in (e for e in again if any(s.call.call_id == call.call_id for s in e.starts)):
            if entry.fits(call.arguments):
                return entry

        def rank(entry: LedgerEntry) -> tuple[int, ...]:
            approved = bool(entry.decision and entry.decision.approve)
            latest = _latest(entry)
            return bool(latest), approved, call.call_id in entry.ids, not entry.runs, latest

        unstarted = [entry for entry in entries if not entry.starts and entry.fits(call.arguments)]
        fitting = unstarted or [entry for entry in entries if entry.fits(call.arguments)]
        meant = max(fitting, key=rank, default=None)
        if meant and meant.tool.approval and not (meant.decision and meant.decision.approve):
            # It may be its approved twin, which is tried again after a kill or a second delivery.
            return next((entry for entry in entries if self._is_retry(entry, call)), meant)
        return meant

    def _is_retry(self, entry: LedgerEntry, call: ToolCall) -> bool:
        again = self._duplicate and len(entry.starts) == 1
        earlier = (start.call.call_id for start in entry.starts if start.before_a_kill or again)
        return call.call_id in earlier and entry.fits(call.arguments)

    def _nearest(self, call: ToolCall) -> LedgerEntry | None:
        """The sound call that this one stands in for, with other arguments."""
        waiting = self._waiting(call.name)
        return max(waiting, key=lambda entry: call.call_id in entry.ids, default=None)

    def _waiting(self, name: str) -> list[LedgerEntry]:
        return [entry for entry in self._by_tool[name] if entry.sound and not entry.starts]

    def _forgotten(self, reply: ModelReply, call: Call) -> LedgerEntry | None:
        """A model that is not shown its earlier call makes it again, and means it only once."""
        request, arguments = self.requests.get(reply.number), parse_arguments(call.arguments)
        for entry in self._shaken if request and arguments is not None else ():
            fresh = entry.tool.name == call.name and reply not in entry.replies
            if fresh and request and entry.same(entry.arguments, arguments):
                text = text_of(request)
                shown = any(each and carries(text, each) for each in entry.ids)
                if not (shown or any(carries(text, ran.result) for _, ran in entry.runs)):
                    return entry
        return None

    def _named_in_code(self, tool: ToolSpec | None) -> bool:
        """A live model may call a tool from code, whose arguments cannot be read off the reply."""
        reply = self._latest if self.live else None
        return bool(tool and reply and not reply.calls and tool.name in (reply.text or ""))

    def _open(self, tool: ToolSpec, arguments: Any) -> LedgerEntry:
        entry = LedgerEntry(tool, arguments, self._session)
        self.entries.append(entry)
        self._by_tool[tool.name].append(entry)
        return entry


def _latest(entry: LedgerEntry) -> int:
    return entry.replies[-1].number if entry.replies else 0


def _coerced(asked: Any, got: Any) -> Any:
    if isinstance(asked, dict) and isinstance(got, dict):
        return {key: _coerced(value, got.get(key)) for key, value in asked.items()}
    return got if _unquoted(asked) == _unquoted(got) else asked


def _unquoted(value: Any) -> Any:
    try:
        return json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return value
