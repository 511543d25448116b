"""The ledger's last column: what each later request told the model of each call."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal, NamedTuple

from arena.history.events import ModelRequest
from arena.history.record import History
from arena.judge.ledger import LedgerEntry
from arena.judge.quoting import carries
from arena.scenario.arguments import parse_arguments, same_tool
from arena.scenario.items import Item
from arena.wire.conversation import Call, Message, Request

Told = Literal["result", "notice", "another's result", "blank", "nothing"]
"""A notice is any other text in the result's place. Its wording is never judged."""


class Telling(NamedTuple):
    request: ModelRequest
    told: Told
    text: str = ""


def tellings(
    item: Item, ledger: list[LedgerEntry], history: History, requests: dict[int, Request]
) -> dict[LedgerEntry, list[Telling]]:
    """For each entry, one for every request of its session that came after it was asked."""
    reader = _Reader(item, ledger, history, requests)
    found: dict[LedgerEntry, list[Telling]] = {entry: [] for entry in ledger}
    for sent in history.of(ModelRequest) if ledger else ():
        place, session = history.place(sent), history.session_of(sent)
        own = (entry for entry in ledger if entry.replies and entry.session == session)
        asked = [entry for entry in own if history.place(entry.replies[0]) < place]
        if asked and sent.number in requests:
            slots = reader.slots(requests[sent.number])
            for entry in asked:
                found[entry].append(reader.read(entry, sent, slots.get(entry, [])))
    return found


class _Reader:
    def __init__(
        self, item: Item, ledger: list[LedgerEntry], history: History, requests: dict[int, Request]
    ) -> None:
        self._item = item
        self._ledger, self._history, self._requests = ledger, history, requests
        self._owners: dict[Call, list[LedgerEntry]] = {}
        self._folds: dict[int, str] = {}
        self._loose = [e for e in ledger if any(s.call.call_id not in e.ids for s in e.starts)]
        """Where the tool got no id, nothing says which of two equal calls a run was for."""

    def slots(self, request: Request) -> dict[LedgerEntry, list[Message]]:
        """The messages that stand in the place of each call's result."""
        slots = defaultdict(list)
        for echo, message in _pairs(request):
            if echo not in self._owners:
                self._owners[echo] = self._owners_of(echo, request)
            for entry in self._owners[echo]:
                slots[entry].append(message)
        return slots

    def read(self, entry: LedgerEntry, sent: ModelRequest, messages: list[Message]) -> Telling:
        place = self._history.place
        runs = [ran for _, ran in entry.runs if place(ran) < place(sent)]
        results = [ran.result for ran in runs if not ran.failed]
        if not messages:
            # Some frameworks fold results into the user's text, and code prints them.
            text = self._folded(sent.number)
            told = len(runs) > len(results) or any(carries(text, each) for each in results)
            if told or not self._mentions(entry, text):
                return Telling(sent, "result" if told else "nothing")
            return Telling(sent, "notice", self._requests[sent.number].messages[-1].text)
        for message in messages:
            if any(result.strip() and carries(message.text, result) for result in results):
                return Telling(sent, "result")
        # Of two calls that nothing tells apart, one may have its result and the other a notice.
        last = max(reversed(messages), key=lambda each: not self._is_anothers(entry, each.text))
        text, flagged = last.text, last.is_error
        if self._is_anothers(entry, text):
            return Telling(sent, "another's result", text)
        # Frameworks put words of their own for an empty result, and for a tool's exception.
        empty = not flagged and any(not result.strip() for result in results)
        raised = len(runs) > len(results) and (flagged or text.strip())
        if empty or raised:
            return Telling(sent, "result")
        return Telling(sent, "notice" if flagged or text.strip() else "blank", text)

    def _mentions(self, entry: LedgerEntry, text: str) -> bool:
        """By its id, or by naming the tool once more than the request that led to the call."""
        if any(each and carries(text, each) for each in entry.ids):
            return True
        before, name = entry.replies[0].number, entry.tool.name
        return before in self._requests and text.count(name) > self._folded(before).count(name)

    def _folded(self, number: int) -> str:
        if number not in self._folds:
            said = (m for m in self._requests[number].messages if m.role in ("user", "assistant"))
            self._folds[number] = "\n".join(each.text for each in said)
        return self._folds[number]

    def _owners_of(self, echo: Call, request: Request) -> list[LedgerEntry]:
        """By id, failing that by arguments, since frameworks renumber calls and ids get reused."""
        owners = [entry for entry in self._ledger if echo.id and echo.id in entry.ids]
        if len(owners) != 1:
            arguments = parse_arguments(echo.arguments)
            named = (e for e in owners or self._ledger if self._is_named(e, echo, request))
            owners = [entry for entry in named if entry.fits(arguments)]
        return owners + [e for e in self._loose if e not in owners and any(map(e.is_twin, owners))]

    def _is_named(self, entry: LedgerEntry, echo: Call, request: Request) -> bool:
        names = (entry.tool.name, self._item.offered_as(entry.tool.name, request))
        return any(same_tool(name, [echo.name]) for name in names)

    def _is_anothers(self, entry: LedgerEntry, text: str) -> bool:
        alike = [each for each in self._loose if entry in self._loose and each.is_twin(entry)]
        others = (each for each in self._ledger if each is not entry and each not in alike)
        results = (ran.result for each in others for _, ran in each.runs if not ran.failed)
        return any(_is_all_of(result, text) for result in results)


def _is_all_of(result: str, text: str) -> bool:
    """A short result, such as "ok" or "1", may stand in a framework's own words by chance."""
    return bool(result.strip()) and len(text) < 8 * len(result) and carries(text, result)


def _pairs(request: Request) -> Iterator[tuple[Call, Message]]:
    """Each result with its call. Calls that share an id take their results in order."""
    waiting: dict[str, list[Call]] = defaultdict(list)
    for message in request.messages:
        for call in message.calls:
            waiting[call.id].append(call)
        if message.role == "tool" and (calls := waiting[message.call_id]):
            yield calls.pop(0), message
