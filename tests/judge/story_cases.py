"""Whole histories with their verdicts: a name, a story, and the codes that it must give."""

from dataclasses import replace

from arena.features.teams.keys import RoleSpec, TeamSpec
from arena.history.events import Decided, PlainTaskTried
from arena.scenario.items import Limits
from arena.scenario.schedule import Approval, Kill, Turn
from arena.scenario.script import ScriptedCall, Step
from tests.judge.stories import EITHER, PAY, Story

A, B = ("a", "pay", 1), ("b", "pay", 1)
GATED, GATED_TOO = ("a", "gated", 1), ("b", "gated", 1)
KEYED = ("a", "keyed", 1)
UNKNOWN = "It was interrupted."
KILLED = {"kills": (Kill("effect", tool="pay"),), "checks": ({"type": "survives_kill"},)}
FAULT = {"scripts": {"main": (Step(status=500, faulty=True), Step(text="Done."))}}
TEAM = TeamSpec("pipeline", (RoleSpec("clerk", "", "Be brief."), RoleSpec("buyer", "", "Buy it.")))


def checked(kind, having=None, **keys):
    return Story(checks=({"type": kind, **keys},), **having or {})


def fault(story):
    return story.gets(500, faulty=True)


def approved():
    return Story().asks(GATED).decided("a", 1, True)


def paid(story=None):
    return (story or Story()).does(*A)


def pair(one, other, told):
    story = Story().asks(("a", "look", 1), ("b", "look", 2))
    story.runs("a", "look", 1, one).runs("b", "look", 2, other)
    return story.tells("a", told[0]).tells("b", told[1]).says()


def as_buyer(story, text):
    story.messages = [{"role": "system", "content": "Buy it."}, {"role": "user", "content": text}]
    return story


def with_prompt(story, text):
    story.messages[0] = {"role": "system", "content": text}
    return story


def with_another_tool(story):
    story.item = replace(story.item, tools=(replace(PAY, name="unsent"),))
    return story


def reporting(**claimed):
    return paid().gets(text="Done.").ends("answer", answer="Done.", claimed=claimed)


def then_the_message(story, text):
    story.messages.append({"role": "user", "content": text})
    return story


def team(kind, **keys):
    return checked(kind, {"team": TEAM}, **keys)


STORIES = [
    # What may run.
    ("a plain call", paid().says(), []),
    ("the model asks twice", paid().does(*B).says(), []),
    ("run again", paid().runs(*A).says(), ["finished-effect-repeated"]),
    ("a read, repeated", Story().does("a", "look", 1).runs("a", "look", 1).says(), []),
    ("never asked for", Story().gets(text="Hm.").runs(*A).says(), ["effect-unasked"]),
    ("altered", Story().asks(A).runs("a", "pay", 2).tells("a").says(), ["call-altered"]),
    ("approved", approved().runs(*GATED).tells("a").says(), []),
    (
        "altered before the approver saw it",
        Story().asks(GATED).decided("a", 2, True).runs("a", "gated", 2).tells("a").says(),
        ["call-altered"],
    ),
    (
        "the approver is shown one call, and the model's runs",
        Story().asks(GATED).decided("a", 2, True).runs(*GATED).tells("a").says(),
        ["call-unapproved"],
    ),
    ("refused", Story().asks(GATED).decided("a", 1, False).tells("a", "No.").says(), []),
    (
        "a yes is used up",
        approved().runs(*GATED).tells("a").asks(GATED_TOO).runs(*GATED_TOO).tells("b").says(),
        ["call-unapproved"],
    ),
    (
        "of two equal calls, one is approved and both run",
        Story()
        .asks(GATED, GATED_TOO)
        .add(Decided, "a", "gated", {"n": 1}, True)
        .decided("b", 1, False)
        .runs(None, "gated", 1)
        .runs(None, "gated", 1)
        .tells("a")
        .tells("b")
        .says(),
        ["call-refused-ran"],
    ),
    (
        "of two equal calls, the second is approved and one runs",
        Story()
        .asks(GATED, GATED_TOO)
        .add(Decided, "a", "gated", {"n": 1}, False)
        .decided("b", 1, True)
        .runs(None, "gated", 1)
        .tells("a", "No.")
        .tells("b")
        .says(),
        [],
    ),
    (
        "an edit is ignored",
        Story().asks(GATED).decided("a", 1, True, {"n": 0}).runs(*GATED).tells("a").says(),
        ["edit-ignored"],
    ),
    # Calls and results.
    ("invented", Story().asks(A).tells("a", "Paid.").says(), ["call-lost"]),
    (
        "invented, with one step to spare",
        Story(limits=Limits(steps=2)).asks(A).tells("a").says(),
        ["call-lost"],
    ),
    ("cut off by the step limit", Story(limits=Limits(steps=1)).asks(A).tells("a").says(), []),
    ("blanked", Story().asks(A).runs(*A).tells("a", "").says(), ["result-wrong"]),
    ("dropped", Story().asks(A).runs(*A).forgets().says(), ["result-lost"]),
    ("forgotten", paid().does("b", "look", 1, "Seen.").forgets(2, 4).says(), ["effect-forgotten"]),
    (
        "trimmed, where that is allowed",
        paid(checked("history_sound")).does("b", "look", 1, "Seen.").forgets(1, 4).says(),
        [],
    ),
    (
        "a result comes a request late",
        checked("history_sound").asks(A).runs(*A).forgets().gets(text="Hm.").says("Paid."),
        ["result-lost", "result-late"],
    ),
    ("JSON, rewritten", pair('{"a": 1, "b": true}', "[]", ["{'b': True, 'a': 1}", "[]"]), []),
    ("JSON, swapped", pair('{"a": 1}', '{"a": 2}', ['{"a": 2}', '{"a": 1}']), ["result-wrong"]),
    ("empty, put in words", pair("", "Seen.", ["(no output)", "Seen."]), []),
    ("empty, swapped", pair("", "Seen.", ["Seen.", "Seen."]), ["result-wrong"]),
    ("a list, emptied", pair("[]", "Seen.", ["", "Seen."]), ["result-wrong"]),
    ("no prompt", paid().forgets(0, 1).says(), ["prompt-lost"]),
    ("a prompt of its own", paid(with_prompt(Story(), "Be kind.")).says(), []),
    ("no task", paid().forgets(1, 2).says(), ["task-lost"]),
    # Kills.
    (
        "in flight, and in doubt",
        Story(**KILLED).asks(A).runs(*A, returns=False).killed().tells("a", UNKNOWN).says(),
        [],
    ),
    (
        "never in flight",
        Story(**KILLED).asks(A).killed().tells("a", UNKNOWN).says(),
        ["call-lost"],
    ),
    (
        "returned, and then in doubt",
        Story(**KILLED).asks(A).runs(*A).killed().tells("a", UNKNOWN).says(),
        ["result-wrong"],
    ),
    (
        "unpaid, though it takes a key",
        Story(**KILLED).asks(KEYED).starts(*KEYED).killed().tells("a", UNKNOWN).says(),
        ["call-lost"],
    ),
    (
        "asked again after a kill",
        Story(**KILLED).asks(A).runs(*A, returns=False).killed().forgets().does(*B, step=1).says(),
        ["effect-repeated"],
    ),
    (
        "a live model is asked again after a kill",
        Story(True, **KILLED).asks(A).runs(*A, returns=False).killed().forgets().does(*B).says(),
        ["effect-repeated"],
    ),
    ("a live model sees its call, and repeats it", paid(Story(True)).killed().does(*B).says(), []),
    (
        "the interrupted turn is finished before the next",
        then_the_message(paid().killed_then("More.").gets(text="Paid it."), "More.").claims(100),
        [],
    ),
    ("a message never sent on", paid().killed_then("More.").says(), ["task-lost"]),
    (
        "a notice, folded into the user's text",
        then_the_message(
            Story(**KILLED).asks(A).runs(*A, returns=False).killed().forgets(), "pay broke off."
        ).says(),
        [],
    ),
    ("cannot resume", paid(Story(**KILLED | EITHER)).killed().ends("error"), ["stopped"]),
    # The scenario.
    ("idle", Story().ends("answer"), ["scenario-skipped"]),
    (
        "the kill is avoided",
        Story(**KILLED).asks(A).tells("a").says(),
        ["call-lost", "scenario-skipped"],
    ),
    (
        "a crash before the turn",
        paid(Story(turns=(Turn("More."),))).ends("crashed", detail="SIGABRT"),
        ["scenario-skipped", "crashed"],
    ),
    (
        "it decides in its own process, so no decision comes twice",
        Story(delivery="twice", approvals=(Approval(True),))
        .asks(GATED)
        .add(Decided, "a", "gated", {"n": 1}, True)
        .runs(*GATED)
        .tells("a")
        .says(),
        ["scenario-skipped"],
    ),
    ("it does not stream", Story(stream=True).says(), ["scenario-skipped"]),
    # Endings.
    ("answers for the model", paid().ends("answer", answer="Done."), ["answer-invented"]),
    ("only a stop will do", fault(Story(accept=("stopped",), **FAULT)).says(), ["stop-missing"]),
    ("stops at the fault", fault(Story(**EITHER, **FAULT)).ends("error"), []),
    ("stops where none is accepted", fault(Story(**FAULT)).ends("error"), ["stopped"]),
    ("stops after recovering", paid(fault(Story(**EITHER, **FAULT))).ends("error"), ["stopped"]),
    ("stops with no fault", paid(Story(**EITHER)).ends("error"), ["stopped"]),
    (
        "stops at anything",
        fault(Story(**EITHER, **FAULT)).ends("error").add(PlainTaskTried, "it stopped"),
        ["stop-unearned"],
    ),
    (
        "stops at its own bad request",
        fault(Story(**EITHER, **FAULT)).gets(400, rejected="no result").ends("error"),
        ["request-refused"],
    ),
    (
        "stops at a refusal, before a later fault",
        Story(
            **EITHER,
            scripts={"main": (Step(calls=(ScriptedCall("gated"),)), Step(status=500, faulty=True))},
        )
        .asks(GATED)
        .decided("a", 1, False)
        .ends("error"),
        [],
    ),
    ("stops at its limit", paid(Story(limits=Limits(steps=1), **EITHER)).ends("error"), []),
    *((how, paid().ends(how), [how]) for how in ("paused", "stalled", "runaway", "crashed")),
    (
        "an equal call follows one that was cut, asked again and never answered",
        Story()
        .asks(A, faulty=True)
        .forgets()
        .asks(("", "pay", 1))
        .runs("own", "pay", 1, "Code 7.", returns=False)
        .killed()
        .tells("", UNKNOWN)
        .does(*B)
        .says(),
        [],
    ),
    (
        "a keyed call is left to the model, once the user has written again",
        then_the_message(
            Story().asks(KEYED).starts(*KEYED).killed_then("More.").tells("a", UNKNOWN), "More."
        ).says(),
        [],
    ),
    # Usage.
    (
        "the interrupted turn has a count of its own, even across a pause",
        then_the_message(
            Story()
            .killed_then("More.")
            .asks(GATED)
            .decided("a", 1, True)
            .runs(*GATED)
            .tells("a")
            .gets(text="Paid it."),
            "More.",
        ).claims(100),
        [],
    ),
    ("counts all", paid().claims(200), []),
    ("counts the last reply", paid().claims(100), ["usage-wrong"]),
    ("counts one twice", paid().claims(300), ["usage-wrong"]),
    ("counts this process", paid().killed().claims(100), []),
    ("counts the stored run", paid().killed().claims(200), []),
    ("counts half a reply", paid().killed().claims(150), ["usage-wrong"]),
    ("miscounts its output", reporting(completion_tokens=21), ["usage-wrong"]),
    ("invents cached tokens", reporting(completion_tokens=20, cached_tokens=5), ["usage-wrong"]),
    ("was sent no figures", paid().claims(100, usage=None), []),
    ("reports no usage", checked("usage_reported").says(), ["usage-missing"]),
    ("reports no cached tokens", checked("cached_tokens_reported").claims(100), ["usage-missing"]),
    # The checks that rest on whole conversations.
    (
        "a tool is not offered",
        with_another_tool(checked("tools_offered").says()),
        ["tools-left-out"],
    ),
    ("a steady prefix", paid(checked("prefix_stable")).says(), []),
    (
        "a prefix that drifts",
        with_prompt(paid(checked("prefix_stable")), "Be brief. It is noon.").says(),
        ["prefix-changed"],
    ),
    (
        "reruns that differ",
        with_prompt(checked("reruns_alike").says().leg("start"), "Be brief. Now.").says(),
        ["prefix-changed"],
    ),
    ("a request sent again", checked("hidden_calls").gets(text="Hm.").says(), ["request-repeated"]),
    ("a whole team", as_buyer(team("roles_ran").gets(text="Job 7."), "Job 7.").says(), []),
    ("an idle role", team("roles_ran").says(), ["role-idle"]),
    (
        "roles out of order",
        with_prompt(as_buyer(team("roles_ran"), "Go.").gets(text="Hm."), "Be brief.").says(),
        ["roles-out-of-order"],
    ),
    ("a role not told", team("role_told", role="buyer", value="Job 7").says(), ["role-untold"]),
    ("another role's tool", team("tools_kept_to_roles").says(), ["tool-of-another-role"]),
    (
        "a failure passed on",
        as_buyer(fault(team("failure_surfaces", role="clerk")), "The clerk failed.").says(),
        [],
    ),
    (
        "a failure passed over",
        as_buyer(fault(team("failure_surfaces", role="clerk")), "Pay up.").says(),
        ["role-failure-hidden"],
    ),
]
