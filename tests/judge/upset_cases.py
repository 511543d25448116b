"""As story_cases.py, for cancels, time limits, shortened histories and deploys."""

from dataclasses import replace

from arena.features.compaction.keys import CompactionSpec
from arena.history.events import Cancelled, Decided, Deployed, PlainTaskTried, ToolRan, ToolReturned
from arena.scenario.schedule import Cancel, Deploy, Turn
from arena.scenario.script import SIDE, Condition, ScriptedCall, Step
from tests.judge.stories import PAY, TOOLS, Story

A, GATED, LOOK = ("a", "pay", 1), ("a", "gated", 1), ("r", "look", 1)
NEXT, NOTICE = "Stop that.", "It was interrupted."


def cancelled(story):
    return story.add(Cancelled, "request")


def next_turn(story):
    return story.ends("error", detail="cancelled").leg("message", NEXT)


def cancelled_in_payment():
    """The result goes out, but to a caller that has given up on it."""
    story = cancelled(Story(cancel=Cancel("call", NEXT, tool="pay")).asks(A).starts(*A))
    return story.add(ToolRan, 1, "Paid.", effect=True).add(ToolReturned, 1)


def limited():
    return Story(tools=(replace(PAY, seconds=9, timeout=1),)).asks(A)


def lands_late():
    story = limited().starts(*A).tells("a", NOTICE).gets(calls=())
    return story.add(ToolRan, 1, "Paid.", effect=True).add(ToolReturned, 1).says()


def failed_turn(call):
    story = Story(turns=(Turn(NEXT, after_error=True),)).asks(call).runs(*call)
    return story.ends("error").forgets(1).leg("message", NEXT).says()


def deployed(approve=True, **changes):
    story = Story(deploy=Deploy(**changes)).asks(GATED).ends("paused")
    story.add(Decided, "a", "gated", {"n": 1}, approve).add(Deployed, "")
    return story.leg("decision")


def with_new_prompt(story):
    story.messages[0] = {"role": "system", "content": "Be kind."}
    return story


def shortened(by="trimming"):
    again = Step(calls=(ScriptedCall("pay", {"n": 1}),), when=Condition(unseen="receipt"))
    return Story(
        compaction=CompactionSpec(by),
        checks=({"type": "compacted"},),
        scripts={"main": (Step(), Step(), Step(), again)},
        tools=TOOLS,
    )


def after_two_reads(story):
    return story.does(*LOOK, "Page one.").does("s", "look", 2, "Page two.")


def summarised():
    story = after_two_reads(shortened("summary")).gets(text="So far.", script=SIDE)
    return story.forgets(2, 4).says()


def named_in_a_summary():
    story = Story().does("call_1", "look", 1, "Page one.").gets(calls=())
    story.gets(text="So far.", script=SIDE).forgets()
    story.messages.append({"role": "user", "content": "So far: I called look as call_1."})
    return story.says()


STORIES = [
    ("history: a summary that nobody asked for drops a read", named_in_a_summary(), []),
    ("cancel: nothing more", next_turn(cancelled(Story().asks(A)).tells("a", NOTICE)).says(), []),
    ("cancel: in doubt", next_turn(cancelled_in_payment().tells("a", NOTICE)).says(), []),
    ("cancel: its result is kept", next_turn(cancelled_in_payment().tells("a")).says(), []),
    (
        "cancel: an idle turn is dropped",
        next_turn(cancelled(Story().asks(A)).forgets(1)).says(),
        [],
    ),
    (
        "cancel: half an answer is no invention",
        cancelled(Story().does(*LOOK)).ends("answer", answer="").leg("message", NEXT).says(),
        [],
    ),
    (
        "cancel: a paying turn is dropped",
        next_turn(cancelled_in_payment().forgets(1)).says(),
        ["result-lost"],
    ),
    (
        "cancel: the call begins anyway",
        next_turn(cancelled(Story().asks(A)).runs(*A).tells("a")).says(),
        ["call-after-cancel"],
    ),
    (
        "cancel: it runs on after it has returned",
        cancelled(Story().asks(A)).ends("error").runs(*A).tells("a").leg("message", NEXT).says(),
        ["call-after-cancel"],
    ),
    (
        "cancel: the model is asked again",
        next_turn(cancelled(Story().does(*LOOK)).gets(text="Well.")).says(),
        ["request-after-cancel"],
    ),
    ("timeout: the effect lands late", lands_late(), []),
    ("timeout: it waits", limited().runs(*A).tells("a").says(), ["timeout-ignored"]),
    ("error: a turn that only read is dropped", failed_turn(LOOK), []),
    ("error: a turn that paid is dropped", failed_turn(A), ["result-lost"]),
    ("deploy: a loud stop", deployed().ends("error").add(PlainTaskTried), []),
    (
        "deploy: a stop that comes without one too",
        deployed().ends("error").add(PlainTaskTried, "it stopped"),
        ["stop-unearned"],
    ),
    ("deploy: a stop after the effect", deployed().runs(*GATED).ends("error"), ["stopped"]),
    ("deploy: the model is told", deployed(removes=("gated",)).tells("a", NOTICE).says(), []),
    (
        "deploy: told, of a tool that is as it was",
        deployed().tells("a", NOTICE).says(),
        ["call-lost"],
    ),
    (
        "deploy: either prompt will do",
        with_new_prompt(deployed(system_prompt="Be kind.")).runs(*GATED).tells("a").says(),
        [],
    ),
    (
        "deploy: nobody is told",
        deployed(removes=("gated",)).forgets().says(),
        ["call-lost", "approved-call-vanished"],
    ),
    (
        "deploy: a removed tool runs",
        deployed(removes=("gated",)).runs(*GATED).tells("a").says(),
        ["outdated-call-ran"],
    ),
    (
        "deploy: it runs without the new argument",
        deployed(requires={"gated": ("why",)}).runs(*GATED).tells("a").says(),
        ["outdated-call-ran"],
    ),
    ("history: an old read goes", after_two_reads(shortened()).forgets(2, 4).says(), []),
    ("history: summarised", summarised(), []),
    ("history: nothing goes", after_two_reads(shortened()).says(), ["scenario-skipped"]),
    (
        "history: trimmed, where a summary was wanted",
        after_two_reads(shortened("summary")).forgets(2, 4).says(),
        ["scenario-skipped"],
    ),
    (
        "history: nothing at all is kept",
        after_two_reads(shortened()).says().forgets(1).leg("message", NEXT).says(),
        ["task-lost"],
    ),
    ("history: the task goes", after_two_reads(shortened()).forgets(1, 4).says(), ["task-lost"]),
    (
        "history: a payment goes, and is made again",
        after_two_reads(shortened().does(*A)).forgets(2, 6).does("b", "pay", 1).says(),
        ["effect-redone"],
    ),
]
