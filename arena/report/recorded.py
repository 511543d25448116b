"""What a user is told of a new recording."""

from collections import Counter
from collections.abc import Iterator

from arena.load.recorded import FILES
from arena.report.text import counted
from arena.scenario.items import Arena


def summary_lines(arena: Arena) -> Iterator[str]:
    app, recording = arena.app, arena.recording
    assert app and recording
    effects = Counter(call.name for call in recording.calls if call.effect)
    listed = ", ".join(name + f" ({n} times)" * (n > 1) for name, n in effects.items())
    yield f"Recorded {len(recording.replies)} of the model's replies. Effects: {listed or 'none'}."
    if not effects:
        yield "With no witness of effects, no kill item can pass; see --effect and --service."
    if tools := dict.fromkeys(call.name for reply in recording.replies for call in reply.calls):
        yield (
            f"The model called {', '.join(tools)}. Replays really run these tools, with no "
            "network, apart from the functions named by --effect."
        )
    for call in (each for each in recording.calls if each.varies):
        yield (
            f"In {call.name}, {', '.join(call.varies)} differs from run to run, and is not "
            "compared. If it is an idempotency key, name it under `keys` in arena.toml."
        )
    if recording.created:
        yield f"Each trial starts without what this run made: {_some(recording.created)}."
    if recording.changed:
        yield (
            f"Each trial starts with {_some(recording.changed)} as before this run. "
            f"The copies are in the arena's `{FILES}`: look at them before you commit them."
        )
    yield f"Wrote {counted(len(arena.items), 'item')}."


def _some(names: tuple[str, ...]) -> str:
    return ", ".join(names[:5]) + f" and {len(names) - 5} more" * (len(names) > 5)
