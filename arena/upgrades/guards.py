"""A snapshot that is fit to commit, and to hold later runs against."""

import re
from pathlib import Path

from arena.compare.snapshot import Snapshot, open_snapshot, split_side
from arena.errors import UsageError
from arena.outputs import Kind
from arena.run.folder import RunFolder

_OPENING = rb'\s*\{\s*"format":\s*\d+,\s*"mode":\s*"\w+",.*?"columns":\s*\[\s*"arena",\s*"item",'
SNAPSHOT = Kind("a snapshot", re.compile(_OPENING, re.DOTALL).match)


def guarding_snapshot(name: str) -> Snapshot:
    snapshot = open_snapshot(name)
    place = split_side(name)[0]
    if not Path(place).is_file():
        RunFolder.open(place).check_finished(whole=True)
    verdicts = [each for side in snapshot.sides.values() for each in side.verdicts.values()]
    if errors := verdicts.count("error"):
        raise UsageError(
            f"{name}: {errors} of its trials are errors, which would guard nothing; "
            "mend their cause and run again"
        )
    if not {"pass", "fail"} & set(verdicts):
        raise UsageError(
            f"{name}: no trial was judged, so it would guard nothing; "
            "run items that the subject supports"
        )
    return snapshot
