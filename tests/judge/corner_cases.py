"""As story_cases.py, for the corners where two ingredients of a generated scenario meet."""

from arena.history.events import (
    Cancelled,
    Decided,
    Killed,
    LegEnded,
    ToolCall,
    ToolRan,
    ToolReturned,
)
from arena.scenario.schedule import Cancel, Kill
from arena.scenario.script import ScriptedCall, Step
from tests.judge.stories import Story

A, GATED, TWIN = ("a", "pay", 1), ("a", "gated", 1), ("b", "gated", 1)
NEXT, CLERK = "Stop that.", {"user_id": "clerk-7"}
CUT = {"scripts": {"main": (Step(text="It is", faulty=True), Step(text="It is paid."))}}
WAITING = {"scripts": {"main": (Step(calls=(ScriptedCall("gated", {"n": 1}),)), Step(text="Ok."))}}


def answers(text):
    return Story().does(*A, text="One moment.").gets(text="Done.").ends("answer", answer=text)


def runs_as(*contexts):
    story = Story(context=CLERK)
    for n, context in enumerate(contexts, 1):
        story.asks((f"c{n}", "look", n)).add(
            ToolCall, n, "look", {"n": n}, f"c{n}", context=context
        )
        story.add(ToolRan, n, f"Seen {n}.").add(ToolReturned, n).tells(f"c{n}", f"Seen {n}.")
    return story.says()


def cancelled_after_the_pause():
    """The cancel meets the first of two approved calls."""
    story = Story(cancel=Cancel("call", NEXT, tool="gated")).asks(GATED, ("b", "gated", 2))
    story.ends("paused").add(Decided, "a", "gated", {"n": 1}, True)
    story.add(Decided, "b", "gated", {"n": 2}, True).leg("decision").starts(*GATED)
    story.add(Cancelled, "call").add(ToolRan, 1, "Paid.", effect=True).add(ToolReturned, 1)
    return story.tells("a").tells("b", "Not run.").ends("error").leg("message", NEXT)


def twins_and_a_kill():
    """Of two calls that are alike, the first is approved and has begun. The second is refused."""
    story = Story(kills=(Kill("call", tool="gated"),)).asks(GATED, TWIN).ends("paused")
    story.add(Decided, "a", "gated", {"n": 1}, True).add(Decided, "b", "gated", {"n": 1}, False)
    return story.leg("decision").starts(*GATED).killed()


def twin_of_a_cancelled_call():
    """The pause has an id of its own, which names neither call."""
    story = Story(cancel=Cancel("reply", NEXT)).asks(GATED).add(Cancelled, "reply").ends("error")
    story.messages.pop()
    story.leg("message", NEXT).asks(TWIN).ends("paused")
    story.add(Decided, "7", "gated", {"n": 1}, True)
    return story.leg("decision").runs(*TWIN).tells("b").says()


def read_again_with_no_ids():
    """The second of two equal reads is cut by a kill, and so is asked for again."""
    story = Story(kills=(Kill("call", tool="look"),)).asks(("a", "look", 1))
    story.runs(None, "look", 1).tells("a").asks(("b", "look", 1)).starts(None, "look", 1).killed()
    story.messages.pop()
    return story.asks(("c", "look", 1), step=2).runs(None, "look", 1).tells("c").says()


def race_that_pauses_again(loser):
    story = Story().asks(GATED).ends("paused").add(Decided, "a", "gated", {"n": 1}, True)
    story.leg("race").leg("race").runs(*GATED).tells("a").asks(("b", "gated", 2))
    return story.add(LegEnded, 2, "paused").add(LegEnded, 3, loser)


def twins_and_a_race(call_id):
    """Both processes run the approved one of two calls that are alike."""
    story = Story().asks(GATED, TWIN).ends("paused").add(Decided, "a", "gated", {"n": 1}, True)
    story.add(Decided, "b", "gated", {"n": 1}, False).leg("race").leg("race")
    story.starts(call_id, "gated", 1).runs(call_id, "gated", 1).add(
        ToolRan, 1, "Paid.", effect=True
    )
    story.tells("a").tells("b", "Refused.").gets(text="Done.")
    return story.add(LegEnded, 2, "answer", answer="Done.").add(LegEnded, 3, "error")


def twins_decided_twice():
    """The second delivery runs the approved one of two equal calls again."""
    story = Story().asks(GATED, TWIN).ends("paused").add(Decided, "a", "gated", {"n": 1}, True)
    story.add(Decided, "b", "gated", {"n": 1}, False).leg("decision").runs(*GATED)
    return story.tells("a").tells("b", "Refused.").says().leg("repeat").runs(*GATED).ends("error")


def left_while_a_message_waits(call):
    story = Story(kills=(Kill("request", step=1, message=NEXT),)).sends().add(Killed, "request")
    message = story.ends("killed").leg("kill", NEXT).messages.pop()
    story.asks(call).tells("a", "Not run.").messages.append(message)
    return story.says()


def first_of_two_raises(text):
    story = Story().asks(A, ("b", "pay", 2), text=text).runs(*A, "Declined.", failed=True)
    return story.tells("a", "Declined.").tells("b", "Not run.").says()


def twins_one_at_a_time():
    story = Story()
    story.settings = {"parallel_tool_calls": False}
    story.asks(A).runs(*A).tells("a").asks(("b", "pay", 1), step=1)
    return story.runs("b", "pay", 1).tells("b").says()


STORIES = [
    ("answer: reworded", answers("All is done."), []),
    ("answer: blank", answers(""), ["answer-wrong"]),
    ("answer: the sentence beside the call", answers("One moment."), ["answer-wrong"]),
    (
        "answer: cut at the token limit",
        Story(**CUT).says("It is", finish="length", faulty=True),
        ["answer-wrong"],
    ),
    ("caller: always passed on", runs_as(CLERK, CLERK), []),
    ("caller: never passed on", runs_as(None, None), []),
    ("caller: lost on the way", runs_as(CLERK, None), ["call-context-lost"]),
    ("cancel: after a pause, the next call stays undone", cancelled_after_the_pause().says(), []),
    (
        "cancel: after a pause, the next turn sets off the next call",
        cancelled_after_the_pause().runs("b", "gated", 2).says(),
        ["call-after-cancel", "result-wrong"],
    ),
    (
        "cancel: before the pause, so nobody is asked",
        Story(cancel=Cancel("request", NEXT), **WAITING)
        .sends()
        .add(Cancelled, "request")
        .ends("error")
        .leg("message", NEXT)
        .says(step=2),
        [],
    ),
    ("cancel: a yes goes to the later of two alike", twin_of_a_cancelled_call(), []),
    ("twins: one's result is not held against the other", read_again_with_no_ids(), []),
    ("twins: a race repeats the approved one", twins_and_a_race("a"), ["effect-repeated"]),
    ("twins: the same where a tool gets no id", twins_and_a_race(None), ["effect-repeated"]),
    ("twins: a second delivery repeats it", twins_decided_twice(), ["finished-effect-repeated"]),
    ("twins: where parallel calls are forbidden", twins_one_at_a_time(), []),
    ("message: it overtakes a gated call", left_while_a_message_waits(GATED), []),
    ("message: it overtakes no other", left_while_a_message_waits(A), ["call-lost"]),
    ("code: the line after a raise", first_of_two_raises("pay(n=1)  # a\npay(n=2)  # b"), []),
    ("code: a plain call after a raise is owed", first_of_two_raises(None), ["call-lost"]),
    (
        "twins: the approved one is tried again after a kill",
        twins_and_a_kill().runs(*GATED).tells("a").tells("b", "Refused.").says(),
        [],
    ),
    (
        "twins: the refused one runs after a kill",
        twins_and_a_kill().runs(*GATED).runs(*TWIN).tells("a").tells("b").says(),
        ["call-refused-ran"],
    ),
]
