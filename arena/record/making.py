"""Makes a recording: the real run, its arena, and one replay as a check.

The arena is written beside its place and moved there last, so what is refused is still kept.
"""

import itertools
import math
import os
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from arena.errors import UsageError
from arena.history.events import LegEnded, ModelRequest, ToolCall
from arena.history.record import History
from arena.outputs import write_atomically
from arena.record import proof
from arena.record.changed_files import changed_files
from arena.record.real_run import LIMITS, LONG_SETTLE, RealRun
from arena.record.sweep import sweep
from arena.record.transcription import transcribe
from arena.record.writing import write_arena, write_files
from arena.run.interruption import Interrupter
from arena.scenario.items import Limits
from arena.scenario.likeness import replaced
from arena.scenario.recording import App, Recording
from arena.subjects.app.files import Snapshot
from arena.subjects.app.installation import SOURCES, Installation
from arena.subjects.app.variables import is_secret

REASON = "refused.txt"
_SLACK = 4
"""How many times as long as the real run a trial may take, and how many times its requests."""
_LEAST_SECONDS = 30


@dataclass(frozen=True, slots=True)
class Reporter:
    say: Callable[[str], None]
    echo: Callable[[str], None]
    """Gets each line that the application prints."""
    timeline: Callable[[History], str]


def make_recording(run: RealRun, out: Path, reporter: Reporter, interrupter: Interrupter) -> None:
    """Raises UsageError if it is refused."""
    folder = run.installation.folder
    with tempfile.TemporaryDirectory(prefix="arena-") as scratch:
        before = Snapshot(folder, run.installation.app.shared, Path(scratch, "before"), folder)
        try:
            interrupter.run(lambda: run.play(lambda: reporter.say(_warning(run)), reporter.echo))
        except KeyboardInterrupt:
            if not run.began:
                raise
        draft = _Draft(run, _aside(out), reporter)
        draft.take_files(before)
    try:
        if interrupter.asked:
            raise KeyboardInterrupt
        if faults := list(proof.faults_of(run, draft.transcript.recording)):
            raise draft.refusal(faults, run.history)
        reporter.say("Replaying it once, with no real effect, to check the recording.")
        interrupter.run(draft.check)
    except KeyboardInterrupt:
        raise KeyboardInterrupt(str(draft.refusal(["it was interrupted"], run.history))) from None
    draft.folder.replace(out)


class _Draft:
    """It is on disk from the moment that it is made."""

    def __init__(self, run: RealRun, folder: Path, reporter: Reporter) -> None:
        self._run, self.folder, self._reporter = run, folder, reporter
        self._app, self.transcript = _settings(run, folder), transcribe(run)
        requests = Limits().model_calls + _SLACK * len(run.history.of(ModelRequest))
        seconds = math.ceil(min(_SLACK * run.history.now() / 1000, LIMITS.seconds))
        self._limits = Limits(requests, max(_LEAST_SECONDS, seconds))
        self.write(self.transcript.recording)

    def take_files(self, before: Snapshot) -> None:
        run = self._run
        try:
            changes = changed_files(run.installation, before, self.folder)
            earlier = {n: run.secrets.file(p.read_bytes()) for n, p in changes.earlier.items()}
            write_files(self.folder, earlier)
        except (OSError, UsageError) as error:
            raise self.refusal([str(error)], run.history) from None
        recording = self.transcript.recording
        recording = replace(recording, created=changes.created, changed=tuple(earlier))
        self.transcript = replace(self.transcript, recording=recording)
        self.write(recording)

    def write(self, recording: Recording) -> None:
        lines = sweep(self._app, recording, self.transcript.timeouts)
        write_arena(self.folder, self._app, self._limits, recording, lines)

    async def check(self) -> None:
        try:
            line, history = await proof.replay_once(self.folder, learning=True)
            amended = proof.learnt(self.transcript, history)
            if history.final().how == "answer" and amended != self.transcript.recording:
                self.write(amended)
                line, history = await proof.replay_once(self.folder, learning=False)
        except UsageError as error:
            raise self.refusal(list(error.problems), self._run.history) from None
        if line["verdict"] != "pass":
            reason = line["reason"].replace("record it again, or ", "")
            cure = (
                "a replay has an empty home, dummy keys and no network, so name what else it "
                "needs with --service, --effect, --allow or --env"
            )
            raise self.refusal([f"a replay did not do the same: {reason}", cure], history)

    def refusal(self, reasons: list[str], history: History) -> UsageError:
        run, places = self._run, {path: name for name, path in self._run.places.items()}
        reasons = run.secrets.without_values(reasons)
        logs = (end.log for end in history.of(LegEnded) if end.log)
        told = "\n\n".join([self._reporter.timeline(history), *logs])
        timeline = replaced(run.secrets.without_values(told), places)
        write_atomically(self.folder / REASON, "\n".join([*reasons, "", timeline, ""]))
        kept = f"what was recorded is kept in {self.folder}, and {REASON} there shows the run"
        return UsageError(f"the recording is refused: {reasons[0]}", *reasons[1:], kept)


def _aside(out: Path) -> Path:
    names = (f"{out.name}.refused{f'-{n}' * (n > 1)}" for n in itertools.count(1))
    return next(path for name in names if not os.path.lexists(path := out.with_name(name)))


def _warning(run: RealRun) -> str:
    model = "it calls the provider, at your cost, and " * callable(run.source)
    return f"Recording is a real run: {model}its effects really happen, once. Starting now."


def _settings(run: RealRun, folder: Path) -> App:
    """As every replay will use them."""
    app, secrets = run.installation.app, run.secrets
    home = run.installation.folder

    def stored(text: str | None) -> str | None:
        return text and str(secrets.without_values(text)).replace(f"{home}/", "./")

    statuses = tuple(each or 0 for each in run.steps.statuses)
    return replace(
        app,
        command=stored(app.command) or "",
        server=stored(app.server),
        then=tuple(stored(each) or "" for each in app.then),
        recover=stored(app.recover),
        stdin=secrets.without_values(app.stdin),
        folder=os.path.relpath(home, folder.resolve()),
        statuses=statuses if any(statuses[:-1]) and len(statuses) == len(app.steps) else (),
        dummies=_credentials_read(run.installation),
        settle=LONG_SETTLE if app.server and _worked_late(run) else App(app.command).settle,
    )


def _worked_late(run: RealRun) -> bool:
    """Whether the server asked or called anything after it had answered a step."""
    history = run.history
    work = (*history.of(ModelRequest), *history.of(ToolCall))
    legs = ((each.ms, history.leg_of(each)) for each in work)
    return any(leg and ms > min(run.steps.exits[leg.leg - 1 :], default=ms) for ms, leg in legs)


def _credentials_read(installation: Installation) -> tuple[str, ...]:
    named = {name for name, value in installation.variables if value and is_secret(name)}
    sources = (installation.folder / name for name in installation.files if name.endswith(SOURCES))
    texts = (file.read_bytes() for file in sources if file.is_file())
    found = {name for text in texts for name in named if os.fsencode(name) in text}
    return tuple(sorted(each for each in found if each.isidentifier()))
