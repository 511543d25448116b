"""A run folder: run.json, items.jsonl, trials.jsonl and histories.jsonl."""

import contextlib
import fcntl
import json
import os
import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from arena import outputs, paths, records
from arena.errors import UsageError, suggest
from arena.history.record import History
from arena.load.files import check_format, read_json
from arena.load.json_lines import usual_cause
from arena.run.description import mask_commands, with_command
from arena.run.plan import IDENTITY
from arena.run.redaction import Redaction
from arena.scenario.items import Item
from arena.scenario.written import read_item, written
from arena.subjects.credentials import MaskedCommand
from arena.subjects.entry import AGENT

FORMAT = 1
RUN, ITEMS, TRIALS, HISTORIES = "run.json", "items.jsonl", "trials.jsonl", "histories.jsonl"
TrialRecord = dict[str, Any]
_BEGUN: dict[str, Callable[[bytes], object]] = {
    ITEMS: re.compile(rb'\{"arena":"[^\n]*?","item":\{"id":"').match,
    f"{RUN}.part": re.compile(rb'\{\n "format": 1,\n "arena_version": ').match,
    TRIALS: lambda _: False,
}
"""What a run that was killed at its very start leaves, and how each opens unless it is empty."""


class RunFolder:
    """Opening one runs none of its arenas' code: the items are stored whole."""

    def __init__(self, path: Path, info: dict[str, Any]) -> None:
        self.path, self.info = path, info
        self._old_command = mask_commands(info)
        self._old_values = MaskedCommand(self._old_command).values

    @classmethod
    def create(
        cls,
        path: Path | None,
        info: dict[str, Any],
        items: Mapping[tuple[str, str], Item],
        trials: Iterable[tuple[TrialRecord, History]] = (),
    ) -> Self:
        try:
            folder = cls(_claim(path), {"format": FORMAT, **info})
            folder.save_items(items)
            (folder.path / TRIALS).touch()
            folder.save_info()
        except OSError as error:
            place = error.filename or path
            raise UsageError(
                f"{place}: cannot be written ({error.strerror}); choose another --out"
            ) from None
        if trials:
            with contextlib.closing(TrialWriter(folder)) as writer:
                for line, history in trials:
                    writer.add(line, history)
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
        if not info.keys() >= {"mode", "plan", "arenas", "frameworks"}:
            raise UsageError(f"{path / RUN}: not a run's; name a folder that `arena run` wrote")
        return cls(path, info)

    def save_items(self, items: Mapping[tuple[str, str], Item]) -> None:
        lines = (records.dumps({"arena": a, "item": written(i)}) for (a, _), i in items.items())
        outputs.write_atomically(self.path / ITEMS, "".join(f"{line}\n" for line in lines))

    def save_info(self) -> None:
        info = with_command(self.info, self._old_command) if self._holds_old_values else self.info
        outputs.write_atomically(self.path / RUN, json.dumps(info, indent=1) + "\n")

    def trials(self) -> Iterator[TrialRecord]:
        """A last line that a crash left torn is passed over."""
        for number, line in _lines(self.path / TRIALS):
            if not isinstance(line, dict) or not line.keys() >= {*IDENTITY, "verdict"}:
                raise UsageError(f"{self.path / TRIALS}:{number}: not a trial; delete that line")
            yield self.redaction(line).line(line) if self._old_values else line

    def find(self, **wanted: object) -> list[TrialRecord]:
        """The trials with these values, failures first. None stands for any value."""
        lines = list(self.trials())
        for key, value in wanted.items():
            present = {str(line[key]) for line in lines}
            if value is not None and not (lines := [line for line in lines if line[key] == value]):
                raise UsageError(
                    f"{self.path}: no trial with {key} {value!r}; {suggest(str(value), present)}"
                )
        lines.sort(key=lambda t: (t["verdict"] not in ("fail", "error"), t["profile"], t["repeat"]))
        return lines

    def check_finished(self, whole: bool = False) -> None:
        """With `whole`, a finished shard will not do either."""
        plan, held = self.info["plan"], sum(1 for _ in self.trials())
        if held != plan["trials"]:
            raise UsageError(
                f"{self.path}: unfinished: it holds {held} of {plan['trials']} trials; "
                f"finish it with --resume --out {self.path}, added to the command that began it"
            )
        index, shards = plan["shard"]
        if whole and shards > 1:
            raise UsageError(
                f"{self.path}: only shard {index}/{shards} of a run; "
                "join the shards with `arena merge`, and name the result"
            )

    def redaction(self, line: TrialRecord) -> Redaction:
        """For the values of a command that was stored whole."""
        values = self._old_values if line["framework"] == AGENT else ()
        item = self.items[line["arena"], line["item"]]
        return Redaction(values, item, self.info["models"].values())

    @cached_property
    def _holds_old_values(self) -> bool:
        """While its histories do, run.json must go on saying which they are."""
        lines = self.trials() if self._old_values else ()
        return any(self.history(line) != self.stored_history(line) for line in lines)

    @cached_property
    def items(self) -> dict[tuple[str, str], Item]:
        """By arena and id."""
        return {
            (line["arena"], line["item"]["id"]): read_item(line["item"], f"{self.path / ITEMS}:{n}")
            for n, line in _lines(self.path / ITEMS)
        }

    def plain_items(self) -> Iterator[tuple[tuple[str, str], Any]]:
        """As `items`, but as stored and unchecked."""
        for _, line in _lines(self.path / ITEMS):
            yield (line["arena"], line["item"]["id"]), line["item"]

    def history(self, line: TrialRecord, build: Callable[[Any], History] | None = None) -> History:
        stored = self.stored_history(line, build)
        return self.redaction(line).history(stored) if self._old_values else stored

    def stored_history(
        self, line: TrialRecord, build: Callable[[Any], History] | None = None
    ) -> History:
        """To be judged, and never shown."""
        path = self.path / HISTORIES
        try:
            offset, length = line["history"]
            with open(path, "rb") as file:
                file.seek(offset)
                data = json.loads(file.read(length))
            return build(data) if build else History.from_json(data, str(path))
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

    def add(self, line: TrialRecord, history: History) -> None:
        data = records.dumps(history.to_json()).encode() + b"\n"
        _write(self._histories, data)
        line["history"] = [self._offset, len(data)]
        self._offset += len(data)
        _write(self._trials, json.dumps(line).encode() + b"\n")

    def close(self) -> None:
        os.close(self._trials)
        os.close(self._histories)


def key_of(line: TrialRecord) -> tuple[Any, ...]:
    return tuple(line[name] for name in IDENTITY)


def check_unused(path: Path) -> None:
    """Whether a new run may go there. It creates nothing."""
    if os.path.lexists(path) and not path.is_dir():
        raise UsageError(f"{path}: cannot be written, as it is no folder; choose another --out")
    if path.is_dir() and not all(map(_is_begun, path.iterdir())):
        cure = "add --resume to finish it, or " if (path / RUN).exists() else ""
        raise UsageError(
            f"{path}: not empty, and nothing in it is overwritten; {cure}choose another --out"
        )


def _is_begun(file: Path) -> bool:
    if file.name in _BEGUN:
        return outputs.holds(file, _BEGUN[file.name])
    return bool(outputs.PARTIAL.fullmatch(file.name)) and file.is_file()


def _claim(path: Path | None) -> Path:
    if path is not None:
        check_unused(path)
        path.mkdir(parents=True, exist_ok=True)
        for left in filter(_is_begun, list(path.glob("*.part"))):
            left.unlink(missing_ok=True)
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
                        cause = usual_cause(
                            path.read_bytes().decode(errors="replace"), path, number
                        )
                        raise UsageError(
                            cause or f"{path}:{number}: not valid JSON; delete that line"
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
