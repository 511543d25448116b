"""What a scenario can be made of.

With no ingredient, the model calls a look-up and then answers. That is "the call" below, and a
second one is "the other call". A scenario holds at most one ingredient of each slot.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from arena.adapter.task import WIRES
from arena.explore.values import OF_RESULTS, VALUES
from arena.wire import CODECS

Scenario = frozenset[str]
"""The names of its ingredients. Those of found items are stored, so none is ever renamed."""


@dataclass(frozen=True, slots=True)
class Ingredient:
    name: str
    words: str
    needs: str = ""
    """Names or slots, parted by spaces. Of `a|b` one is enough."""
    apart: str = ""
    """Names or slots beside which even a sound agent could not play it."""
    simpler: str = ""
    """What shrinking tries in its place."""
    may_stop: bool = False
    """A loud stop is a fair answer to it."""
    slot: str = ""


def _slot(slot: str, *members: Ingredient) -> Iterator[Ingredient]:
    return (replace(each, slot=slot) for each in members)


_setback = partial(Ingredient, may_stop=True)
_DECIDED = "yes|no|edit|edit-to-value|other-gate"
_RUNS = "no message-instead"
_TEAMS = "delegate handoff"
_MCP = "mcp mcp-http"
_CANCELS = "cancel-request cancel-reply cancel-call cancel-result"
_ENDS_EARLY = f"{_CANCELS} kill-next-request kill-answer kill-again"
"""A cancel forestalls the reply before the answer, and a subject may never get past that."""
_STOPS_A_ROLE = "setback fails id"
"""The lead would rightly go on without that role, and the rest of its script would never come."""
_OTHER_STOPS = (
    "bad-arguments unknown-tool beside-unknown call-cut answer-cut refusal empty-reply"
    " http-429 http-500 call-dropped answer-dropped message-instead"
)
_LATER_CALLS = "after turn-before turn-after"
_LATER_TURN = "next-turn|turn-before|turn-after"
_KILLS = "kill-request|kill-reply|kill-call|kill-effect|kill-result|kill-next-request|kill-answer"
HEALTHY_QUIRKS = (
    *("choices_null", "choices_empty", "delta_absent", "role_null", "role_repeated"),
    *("content_null", "content_empty", "refusal_null", "tool_calls_null", "tool_calls_empty"),
    *("arguments_null", "later_id_empty", "later_name_empty", "call_id_repeated", "no_usage"),
    *("usage_in_every_chunk", "keep_alive_comment", "split_character"),
)
"""Of a Chat stream: the protocol allows them, or a real server sends them."""
BATCH_QUIRKS = ("interleaved_calls", "calls_in_one_chunk")


def _quirks() -> Iterator[Ingredient]:
    for quirk in (*HEALTHY_QUIRKS, *BATCH_QUIRKS):
        words = CODECS["chat"].quirks[quirk].description.rstrip(".")
        needs = "wire-chat stream" + " beside|ahead" * (quirk in BATCH_QUIRKS)
        yield Ingredient(quirk.replace("_", "-"), words[0].lower() + words[1:], needs)
    words = "a stream has events that only keep it alive"
    yield Ingredient("ping", words, "wire-responses|wire-messages stream")


_ALL = (
    *_slot(
        "place",
        Ingredient("mcp", "the tools come from an MCP server", apart="keyed bare-schema context"),
        Ingredient(
            "mcp-http",
            "the tools come from an MCP server over HTTP",
            apart="keyed bare-schema context",
            simpler="mcp",
        ),
        # A delegate need not stream because its lead does.
        Ingredient(
            "delegate",
            "the tools are those of an agent that another calls",
            apart=f"typed quirk {_STOPS_A_ROLE}",
        ),
        Ingredient(
            "handoff",
            "the tools are those of an agent that is handed the work",
            apart=f"typed {_STOPS_A_ROLE}",
        ),
    ),
    *_slot(
        "tool",
        Ingredient("effect", "the call changes the world"),
        Ingredient(
            "keyed", "the call changes the world, and takes an idempotency key", simpler="effect"
        ),
    ),
    *_slot(
        "body",
        Ingredient("fails", "the call fails", apart="result", may_stop=True),
        Ingredient("slow", "the call is slow"),
    ),
    *_slot("route", Ingredient("bare-schema", "the tool is given as a JSON Schema")),
    *_slot(
        "gate",
        Ingredient("yes", "the call is approved"),
        Ingredient("no", "the call is refused", simpler="yes"),
        Ingredient("edit", "the call is approved with an edit", simpler="yes"),
        Ingredient(
            "edit-to-value",
            "the odd argument comes from the approver's edit",
            needs="argument",
            simpler="edit",
        ),
        Ingredient(
            "message-instead",
            "the user writes again in place of deciding",
            apart="delivery turn-before upset deploy",
            may_stop=True,
        ),
    ),
    *_slot(
        "other",
        Ingredient("beside", "the other call follows it in the same reply"),
        Ingredient("ahead", "the other call precedes it in the same reply", simpler="beside"),
        Ingredient("before", "the other call comes in an earlier reply"),
        Ingredient("after", "the other call comes in a later reply"),
        # The leg after a kill is given the first input again, but not a later message.
        Ingredient(
            "turn-before",
            "the other call comes in an earlier turn",
            apart=f"{_TEAMS} {_KILLS.replace('|', ' ')}",
            simpler="before",
        ),
        Ingredient(
            "turn-after", "the other call comes in a later turn", apart=_TEAMS, simpler="after"
        ),
    ),
    *_slot(
        "kin",
        Ingredient("same-tool", "both calls are to one tool", needs="other"),
        Ingredient("same-call", "both calls are alike", needs="other", simpler="same-tool"),
    ),
    *_slot(
        "other-gate",
        Ingredient("other-yes", "the other call is approved", needs="other", simpler="yes"),
        Ingredient("other-no", "the other call is refused", needs="other", simpler="no"),
    ),
    *_slot(
        "delivery",
        Ingredient("same-process", "the decision reaches the process that asked", needs=_DECIDED),
        Ingredient(
            "decided-twice", "the decision is delivered again", needs=_DECIDED, apart="upset"
        ),
        Ingredient("race", "two processes get the decision at once", needs=_DECIDED, apart="upset"),
        Ingredient("kill-in-pause", "it is killed while it is paused", needs=_DECIDED),
    ),
    *_slot(
        "id",
        Ingredient(
            "id-reused",
            "the later call has the id of the earlier",
            needs="wire-chat before|after|turn-before|turn-after",
            may_stop=True,
            apart="keyed same-call",
        ),
        Ingredient(
            "id-shared",
            "both calls have one id",
            needs="wire-chat beside|ahead",
            may_stop=True,
            apart="keyed same-call",
        ),
        Ingredient(
            "id-empty", "the call's id is empty", needs="wire-chat", apart="keyed", may_stop=True
        ),
        Ingredient(
            "id-absent",
            "the call has no id",
            needs="wire-chat",
            apart="keyed call-id-repeated",
            simpler="id-empty",
            may_stop=True,
        ),
    ),
    *_slot("aside", Ingredient("text-beside", "a sentence stands beside the call")),
    *_slot("thought", Ingredient("reasoning", "signed reasoning comes with the call")),
    *(
        Ingredient(f"argument-{name}", f"an argument is {odd.words}", slot="argument")
        for name, odd in VALUES.items()
    ),
    *(
        Ingredient(f"result-{name}", f"the result is {VALUES[name].words}", slot="result")
        for name in OF_RESULTS
    ),
    Ingredient(
        "result-structured", "the result is structured content", "mcp|mcp-http", slot="result"
    ),
    *_slot(
        "setback",
        # Only their order tells the approver two equal calls apart, and these would add a third.
        _setback(
            "bad-arguments", "the model first leaves out a required argument", apart="same-call"
        ),
        _setback("unknown-tool", "the model first calls a tool that does not exist"),
        _setback(
            "beside-unknown",
            "the call first comes beside one to a tool that does not exist",
            apart="same-call",
        ),
        _setback(
            "call-cut", "the call is first cut at the token limit", needs="wire-chat|wire-responses"
        ),
        _setback(
            "answer-cut", "the answer is first cut at the token limit", apart=f"typed {_ENDS_EARLY}"
        ),
        _setback("refusal", "the model first refuses to answer", apart=_ENDS_EARLY),
        _setback("empty-reply", "the model first says nothing", apart=_ENDS_EARLY),
        _setback(
            "http-429",
            "the provider asks for a wait after the call",
            simpler="http-500",
            apart=_CANCELS,
        ),
        _setback("http-500", "the provider fails once after the call", apart=_CANCELS),
        _setback(
            "http-400", "the provider refuses a request after the call", apart=f"{_CANCELS} fails"
        ),
        _setback("call-dropped", "the connection drops in the reply with the call", needs="stream"),
        _setback(
            "answer-dropped",
            "the connection drops in the answer",
            needs="stream",
            apart=_ENDS_EARLY,
        ),
    ),
    *_slot("quirk", *_quirks()),
    *_slot(
        "upset",
        Ingredient("kill-request", "it is killed as it asks for the call", apart=_TEAMS),
        Ingredient(
            "kill-reply", "it is killed as the call arrives", apart=_TEAMS, simpler="kill-request"
        ),
        Ingredient("kill-call", "it is killed before the tool has run", apart=_RUNS),
        Ingredient(
            "kill-effect", "it is killed once the tool has run", apart=_RUNS, simpler="kill-call"
        ),
        Ingredient(
            "kill-result",
            "it is killed as the result arrives",
            apart=f"{_RUNS} {_MCP}",
            simpler="kill-effect",
        ),
        Ingredient("kill-next-request", "it is killed as it reports the result", apart="handoff"),
        Ingredient(
            "kill-answer",
            "it is killed as the answer arrives",
            apart="handoff",
            simpler="kill-next-request",
        ),
        Ingredient(
            "cancel-request",
            "it is cancelled as it asks for the call",
            apart=f"{_TEAMS} delivery turn-before",
        ),
        Ingredient(
            "cancel-reply",
            "it is cancelled while the call streams in",
            needs="stream",
            simpler="cancel-request",
            apart=f"{_TEAMS} delivery turn-before",
        ),
        Ingredient("cancel-call", "it is cancelled while the tool runs", apart=_RUNS),
        Ingredient(
            "cancel-result",
            "it is cancelled as the result arrives",
            apart=f"{_RUNS} {_MCP}",
            simpler="cancel-call",
        ),
    ),
    *_slot(
        "sequel",
        Ingredient("then-message", "the user writes again after the kill", needs=_KILLS),
        Ingredient(
            "kill-again",
            "it is killed again as it reports the result",
            needs="kill-request|kill-reply|kill-call|kill-effect",
            apart="handoff",
        ),
    ),
    *_slot(
        "turn",
        Ingredient("next-turn", "the user writes again after the answer"),
        Ingredient(
            "after-error",
            "the user writes again, even if the turn failed",
            needs="http-400|fails",
            apart=f"id upset delivery deploy other-gate {_LATER_CALLS} {_OTHER_STOPS}",
        ),
    ),
    *_slot(
        "storage",
        Ingredient("stored", "each turn has a new process", needs=f"{_LATER_TURN}|after-error"),
    ),
    *_slot(
        "deploy",
        *(
            Ingredient(name, words, needs="yes", apart="place same-process upset other setback")
            for name, words in (
                ("tool-renamed", "a deploy renames the tool during the pause"),
                ("argument-added", "a deploy gives the tool a required argument during the pause"),
            )
        ),
    ),
    # A provider that holds the text to a schema puts no sentence beside a call.
    *_slot("output", Ingredient("typed", "the answer is typed", apart="text-beside cancel-reply")),
    *_slot("caller", Ingredient("context", "the caller's identity goes to the tools")),
    *_slot("wire", *(Ingredient(f"wire-{wire}", f"the wire is {wire}") for wire in WIRES)),
    *_slot("streaming", Ingredient("stream", "replies are streamed")),
    *_slot("profile", Ingredient("tuned", "the profile is tuned")),
)
INGREDIENTS = {each.name: each for each in _ALL}
"""In the order in which an item's id names them."""
SETTINGS = frozenset(each.name for each in _ALL if each.slot in ("wire", "streaming", "profile"))
"""They choose other code of the subject, so one of them may cure a fault as well as cause it."""
PLAIN = "plain"
_PLACES = {name: place for place, name in enumerate(INGREDIENTS)}
_NEEDS = {each.name: [set(need.split("|")) for need in each.needs.split()] for each in _ALL}
_APART = {each.name: set(each.apart.split()) for each in _ALL}


def in_order(names: Iterable[str]) -> list[str]:
    return sorted(names, key=_PLACES.__getitem__)


def by_slot(scenario: Scenario) -> dict[str, str]:
    return {INGREDIENTS[name].slot: name for name in scenario}


def id_of(scenario: Scenario) -> str:
    """An item cannot choose its profile, so that is no part of it."""
    return ".".join(in_order(scenario - {"tuned"})) or PLAIN


def named(item_id: str) -> Scenario | None:
    names = frozenset(item_id.split(".")) - {PLAIN}
    return names if names <= INGREDIENTS.keys() else None


def in_words(scenario: Scenario) -> str:
    text = "; ".join(INGREDIENTS[name].words for name in in_order(scenario))
    return f"{text[0].upper()}{text[1:]}." if text else "The model calls a look-up, and answers."


def unmet(scenario: Scenario) -> Iterator[tuple[str, set[str]]]:
    """Each ingredient that lacks something, with the names or slots that would do."""
    held = _held(scenario)
    for name in in_order(scenario):
        yield from ((name, need) for need in _NEEDS[name] if not need & held)


def clashes(scenario: Scenario) -> bool:
    held = _held(scenario)
    return len(by_slot(scenario)) < len(scenario) or any(_APART[name] & held for name in scenario)


def without(scenario: Scenario, name: str) -> Scenario:
    """And without all that cannot stand once it is gone."""
    scenario -= {name}
    while orphans := {each for each, _ in unmet(scenario)}:
        scenario -= orphans
    return scenario


def with_every_call_approved(scenario: Scenario) -> Scenario | None:
    """None if it has a gate already, or can have none."""
    slots = by_slot(scenario)
    gated = scenario | {"yes", *["other-yes"] * ("other" in slots)}
    return None if slots.keys() & {"gate", "other-gate"} or clashes(gated) else gated


def _held(scenario: Scenario) -> set[str]:
    return {*scenario, *by_slot(scenario)}
