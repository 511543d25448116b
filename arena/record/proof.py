"""Whether a recording can prove anything: by what the real run showed, and by one replay of it."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from arena.endpoints.stand_in import service_of
from arena.history.events import LegEnded, ModelReply, ModelRequest, ToolCall, ToolRan
from arena.history.record import History
from arena.load.arenas import load_arena
from arena.model.live.replies import error_message
from arena.model.mock import Mock
from arena.model.names import MOCK_MODELS
from arena.record.models import Script
from arena.record.real_run import RealRun
from arena.record.transcription import Transcript
from arena.run.plan import Plan
from arena.run.runner import Listener, Runner
from arena.run.task import Models
from arena.scenario import likeness
from arena.scenario.recording import RecordedCall, Recording, Replay
from arena.subjects.app.installation import Installation
from arena.subjects.containment import model_variables
from arena.subjects.entry import app_entry


def faults_of(run: RealRun, recording: Recording) -> Iterator[str]:
    """Each with its cure. The first is the likeliest cause of the rest."""
    history, app = run.history, run.installation.app
    final, replies = history.of(LegEnded)[-1], history.of(ModelReply)
    if final.how == "broken":
        yield final.detail
    elif replies and not recording.replies:
        said = replies[-1].note or f"HTTP {replies[-1].status}: {error_message(replies[-1].body)}"
        yield f"the model gave no sound reply ({said}); check the key, the model and --base-url"
    elif final.how != "answer":
        cure = "mend that, or if this is how it ends when all is well, give --success REGEX"
        cure = "mend that, or correct --success" if app.success else cure
        yield f"the application failed in step {final.leg} ({final.detail}); {cure}"
    elif not history.of(ModelRequest):
        yield (
            "the application never reached Arena with a request to a model; have it take the "
            f"provider's address from one of {', '.join(model_variables(''))}"
        )
    elif not recording.replies:
        yield "the application ended before the model had answered; have it wait for its work"
    else:
        yield from _unseen(run, recording)


def _unseen(run: RealRun, recording: Recording) -> Iterator[str]:
    called = {call.name for call in recording.calls}
    committed = {call.name for call in recording.calls if call.effect}
    unused = list(run.source.unused) if isinstance(run.source, Script) else []
    cure = "check that it is the function that runs, or record a task that leads to it"
    cure = f"no request fitted the script's {unused[0]}, so check its calls" if unused else cure
    for name in dict.fromkeys(each.name for each in run.installation.functions):
        if name not in called:
            yield f"{name} was never called; {cure}"
        elif name not in committed:
            yield f"{name} raised an exception each time; record a run in which it succeeds"
    reached = set(map(service_of, recording.calls))
    for variable in (each for each in run.installation.app.services if f"${each}" not in reached):
        yield (
            f"the service in {variable} was never called; check that the application reads that "
            "variable, or record a task that leads to it"
        )


async def replay_once(folder: Path, learning: bool) -> tuple[dict[str, Any], History]:
    """The arena's first item, as `arena run` would play it."""
    arena = load_arena(folder)
    assert arena.app
    item = arena.items[0]
    item = replace(item, replay=replace(item.replay or Replay(), learning=learning))
    entry = app_entry({arena.name: Installation(arena.app, folder / arena.app.folder)}, ())
    ended: list[tuple[dict[str, Any], History]] = []
    listener = Listener(lambda _: None, lambda *trial: ended.append(trial), lambda *_: None)
    plan = Plan((entry,), (replace(arena, items=(item,)),))
    await Runner(plan, Mock(), Models(MOCK_MODELS), listener).run(jobs=1)
    return ended[0]


def learnt(transcript: Transcript, replay: History) -> Recording:
    """With the arguments that differed, and without what only an effect's own body did."""
    recording, calls = transcript.recording, {each.number: each for each in replay.of(ToolCall)}
    made = {calls[ran.number].effect: calls[ran.number] for ran in replay.of(ToolRan) if ran.effect}
    gone = transcript.inner_effects - made.keys()
    unasked = transcript.inner_requests - {reply.step for reply in replay.of(ModelReply)}

    def amended(call: RecordedCall) -> RecordedCall:
        present = made[call.effect].arguments if call.effect in made else call.arguments
        varies = tuple(path for path, _, _ in likeness.differences(call.arguments, present))
        checks_for = None if call.checks_for in gone else call.checks_for
        return replace(call, varies=varies, checks_for=checks_for)

    replies = tuple(reply for reply in recording.replies if reply.request not in unasked)
    last = replies[-1].request if replies else None
    return replace(
        recording,
        answer=last if recording.answer in unasked else recording.answer,
        replies=replies,
        calls=tuple(amended(call) for call in recording.calls if call.effect not in gone),
    )
