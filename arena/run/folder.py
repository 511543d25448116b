"""A run folder: run.json, items.jsonl, trials.jsonl and histories.jsonl."""

import fcntl
import json
import os
import time
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from arena import paths
from arena.errors import UsageError
from arena.history.record import History
from arena.load.files import check_format, read_json
from arena.run.plan import IDENTITY
from arena.spec import records
from arena.spec.items import Item

FORMAT = 1
RUN, ITEMS, TRIALS, HISTORIES = "run.json", "items.jsonl", "trials.jsonl", "histories.jsonl"
Line = dict[str, Any]


class RunFolder:
    """Opening one runs none of its arenas' code: the items are stored whole."""

    def __init__(self, path: Path, info: dict[str, Any]) -> None:
        self.path, self.info = path, info

    @classmethod
    def create(
        cls, path: Path | None, info: dict[str, Any], items: Iterable[tuple[str, Item]]
    ) -> Self:
        try:
            folder = cls(_claim(path), {"format": FORMAT, **info})
            with open(folder.path / ITEMS, "w", encoding="ascii") as file:
                file.writelines(records.dumps({"arena": a, "item": i}) + "\n" for a, i in items)
            (folder.path / TRIALS).touch()
            folder.save_info()
        except OSError as error:
            place = error.filename or path
            raise UsageError(
                f"{place}: cannot be written ({error.strerror}); choose another --out"
            ) from None
        return folder

    @classmethod
    def open(cls, name: str | Path | None) -> Self:
        """No name, or `latest`, means the newest run below ./runs."""
        if name is None or (name == "latest" and not Path(name).exists()):
            found = sorted(paths.RUNS.glob(f"*/{RUN}"), key=lambda file: file.stat().st_mtime_ns)
            if not found:
                raise UsageError(
                    f"no run in {paths.RUNS}/; name a run folder, or start one with `arena run`"
                )
            name = found[-1].parent
        path = Path(name)
        if not (path / RUN).is_file():
            raise UsageError(
                f"{path}: not a run folder, since it has no {RUN}; name one that `arena run` wrote"
            )
        info = read_json(path / RUN)
        if not isinstance(info, dict):
            raise UsageError(f"{path / RUN}: must be a JSON object; restore it")
        check_format(info, path / RUN)
        return cls(path, info)

    def save_info(self) -> None:
        partial = self.path / f"{RUN}.part"
        partial.write_text(json.dumps(self.info, indent=1) + "\n", encoding="ascii")
        partial.replace(self.path / RUN)

    def trials(self) -> Iterator[Line]:
        """A last line that a crash left torn is passed over."""
        for number, line in _lines(self.path / TRIALS):
            if not isinstance(line, dict) or not line.keys() >= {*IDENTITY, "verdict"}:
                raise UsageError(f"{self.path / TRIALS}:{number}: not a trial; delete that line")
            yield line

    @cached_property
    def items(self) -> dict[tuple[str, str], Item]:
        """By arena and id."""
        return {
            (line["arena"], line["item"]["id"]): records.build(
                Item, line["item"], f"{self.path / ITEMS}:{n}"
            )
            for n, line in _lines(self.path / ITEMS)
        }

    def history(self, line: Line) -> History:
        path = self.path / HISTORIES
        try:
            offset, length = line["history"]
            with open(path, "rb") as file:
                file.seek(offset)
                return History.from_json(json.loads(file.read(length)), str(path))
        except (OSError, ValueError, LookupError, TypeError):
            raise UsageError(
                f"{path}: the history of {line['item']!r} is missing or damaged; restore the file"
            ) from None


class TrialWriter:
    """Appends. The history goes first, so a trial's line never points at nothing."""

    def __init__(self, folder: RunFolder) -> None:
        flags = os.O_RDWR | os.O_CREAT | os.O_APPEND
        self._trials = os.open(folder.path / TRIALS, flags, 0o666)
        self._histories = os.open(folder.path / HISTORIES, flags, 0o666)
        _lock(self._trials, folder.path)
        _drop_torn_line(self._trials)
        self._offset = _drop_torn_line(self._histories)

    def add(self, line: Line, history: History) -> None:
        data = records.dumps(history.to_json()).encode() + b"\n"
        _write(self._histories, data)
        line["history"] = [self._offset, len(data)]
        self._offset += len(data)
        _write(self._trials, json.dumps(line).encode() + b"\n")

    def close(self) -> None:
        os.close(self._trials)
        os.close(self._histories)


def key_of(line: Line) -> tuple[Any, ...]:
    return tuple(line[name] for name in IDENTITY)


def _claim(path: Path | None) -> Path:
    if path is not None:
        path.mkdir(parents=True, exist_ok=True)
        # With no run.json, only what a run killed at its very start would leave is overwritten.
        left = [each for each in path.iterdir() if each.name not in (ITEMS, f"{RUN}.part")]
        if any(each.name != TRIALS or each.stat().st_size for each in left):
            cure = "add --resume to finish it, or " if (path / RUN).exists() else ""
            raise UsageError(
                f"{path}: not empty, and a run is never overwritten; {cure}choose another --out"
            )
        return path
    stamp, number = time.strftime("%Y%m%d-%H%M%S"), 1
    while True:
        path = paths.RUNS / (stamp if number == 1 else f"{stamp}-{number}")
        try:
            path.mkdir(parents=True)
            return path
        except FileExistsError:
            if not paths.RUNS.is_dir():
                raise
            number += 1


def _lines(path: Path) -> Iterator[tuple[int, Any]]:
    try:
        with open(path, "rb") as file:
            for number, data in enumerate(file, 1):
                if data.endswith(b"\n") and data.strip():
                    try:
                        yield number, json.loads(data)
                    except ValueError:
                        raise UsageError(
                            f"{path}:{number}: not valid JSON; delete that line"
                        ) from None
    except OSError as error:
        raise UsageError(f"{path}: cannot be read ({error.strerror}); restore it") from None


def _lock(descriptor: int, path: Path) -> None:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise UsageError(f"{path}: another run is writing it; wait for that to end") from None


def _drop_torn_line(descriptor: int) -> int:
    """Returns the size that is left."""
    size = end = os.fstat(descriptor).st_size
    while end:
        start = max(0, end - 65536)
        if (newline := os.pread(descriptor, end - start, start).rfind(b"\n")) >= 0:
            end = start + newline + 1
            break
        end = start
    if end != size:
        os.ftruncate(descriptor, end)
    return end


def _write(descriptor: int, data: bytes) -> None:
    while data:
        data = data[os.write(descriptor, data) :]
