"""Finding stored trials from the command line."""

import argparse
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path

from arena.errors import UsageError, suggest
from arena.load.arenas import BUNDLED
from arena.run.folder import RUN, RunFolder, TrialRecord
from arena.subjects.frameworks import MANIFEST, split_version

_NAMES = ("framework", "arena", "item")
_OPTIONS = ("profile", "wire", "stream", "version", "repeat")
_WORDS = {
    "run": "a run folder; default: `latest`",
    "framework": "NAME, NAME@VERSION or its folder",
    "arena": "NAME, bundled:NAME or its folder",
    "item": "an id. Any of the three may be left out, and the rest then stand in any order",
}
_MOST_LISTED = 5

Reading = dict[str, str]
"""What a word asks of a trial's line, if it is taken for one of the three names."""


@dataclass(frozen=True, slots=True)
class Matches:
    folder: RunFolder
    lines: list[TrialRecord]
    """At least one, and failures first."""
    words: list[str]
    """As typed, less the run."""

    @property
    def open_names(self) -> list[str]:
        """Those of framework, arena and item in which the trials differ."""
        return self._differing(_NAMES)

    def how_to_narrow(self) -> str:
        ways = [f"the {name}" for name in self.open_names]
        options = [f"--{name}" for name in self._differing(_OPTIONS)]
        if not ways:
            return f"Choose with {_either(options)}."
        return f"Choose by adding {_either(ways + options)}, as in: {self.choices()[1]}"

    def choices(self) -> list[str]:
        """The words that select each item of each framework, failures first."""
        found = dict.fromkeys(tuple(line[name] for name in _NAMES) for line in self.lines)
        return [shlex.join(names) for names in found]

    def check_one_item(self) -> None:
        if self.open_names:
            choices = self.choices()
            listed = "; ".join(choices[:_MOST_LISTED]) + "; ..." * (len(choices) > _MOST_LISTED)
            raise UsageError(
                f"{self.folder.path}: which trial? {len(self.lines)} match, and they differ in "
                f"{' and '.join(self.open_names)}; name one (failures first): {listed}"
            )

    def framework_folder(self) -> Path | None:
        """If that is how the framework was named."""
        places = (Path(split_version(word)[0]) for word in self.words if _is_path(word))
        name = self.lines[0]["framework"]
        named = (place for place in places if place.resolve().name == name)
        return next((place for place in named if (place / MANIFEST).is_file()), None)

    def _differing(self, keys: Sequence[str]) -> list[str]:
        return [key for key in keys if len({line[key] for line in self.lines}) > 1]


def add_trial_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [RUN] [FRAMEWORK] [ARENA] [ITEM] [options]"
    for name, meaning in _WORDS.items():
        # With nargs="?", argparse would refuse any word that follows an option.
        parser.add_argument(name, metavar=name.upper(), help=meaning).required = False
    narrow = parser.add_argument_group(
        "where several trials match (by default, the first that failed)"
    )
    narrow.add_argument("--version")
    narrow.add_argument("--profile")
    narrow.add_argument("--wire")
    narrow.add_argument("--stream", action=argparse.BooleanOptionalAction)
    narrow.add_argument("--repeat", type=int)


def find_trials(options: argparse.Namespace) -> Matches:
    words = [word for name in _WORDS if (word := getattr(options, name)) is not None]
    named = len(words) == len(_WORDS) or (bool(words) and _is_run(words[0]))
    folder = RunFolder.open(words.pop(0)) if named else _latest(words)
    everything = folder.find()
    if not everything:
        raise UsageError(f"{folder.path}: holds no trial yet; finish the run, or name another")
    held = {name: {line[name] for line in everything} for name in _NAMES}
    readings = [_readings(word, held) for word in words]
    if words and not named:
        _check_held(folder, words[0], readings[0], held, "is no run folder, and ")
    wanted = {key: value for key in _OPTIONS if (value := getattr(options, key)) is not None}
    if len(words) == len(_NAMES):
        framework, arena, item = (each[name] for name, each in zip(_NAMES, readings, strict=True))
        return Matches(folder, folder.find(**framework | arena | item | wanted), words)
    for word, reading in zip(words, readings, strict=True):
        _check_held(folder, word, reading, held)
        if reading["framework"]["framework"] in held["framework"]:
            wanted = _version_in(reading["framework"]) | wanted
    candidates = folder.find(**wanted) if wanted else everything
    if lines := [line for line in candidates if _fits(line, readings)]:
        return Matches(folder, lines, words)
    asked = [*map(repr, words), *(f"{key} {value!r}" for key, value in wanted.items())]
    raise UsageError(f"{folder.path}: no one trial has {' and '.join(asked)}; leave one out")


def _is_run(word: str) -> bool:
    return word == "latest" or (Path(word) / RUN).is_file()


def _is_path(word: str) -> bool:
    return "/" in word or word in (".", "..")


def _latest(words: list[str]) -> RunFolder:
    try:
        return RunFolder.open(None)
    except UsageError as error:
        if not words:
            raise
        raise UsageError(f"{words[0]}: not a run folder, since it has no {RUN}; {error}") from None


def _readings(word: str, held: dict[str, set[str]]) -> dict[str, Reading]:
    name, version = (word, None) if word in held["framework"] else split_version(word)
    framework = {"framework": _stored_name(name, held["framework"])}
    return {
        "framework": framework | ({"version": version} if version else {}),
        "arena": {"arena": _stored_name(word, held["arena"])},
        "item": {"item": word},
    }


def _stored_name(word: str, held: set[str]) -> str:
    """A run knows an arena or a framework by the name of its folder, which may since have gone."""
    if word in held:
        return word
    if _is_path(word) or (word and Path(word).is_dir()):
        return Path(word).resolve().name
    return word.removeprefix(BUNDLED)


def _version_in(reading: Reading) -> Reading:
    return {key: value for key, value in reading.items() if key == "version"}


def _check_held(
    folder: RunFolder,
    word: str,
    readings: dict[str, Reading],
    held: dict[str, set[str]],
    besides: str = "",
) -> None:
    if not any(readings[name][name] in held[name] for name in _NAMES):
        cure = suggest(readings["framework"]["framework"], set().union(*held.values()))
        raise UsageError(
            f"{word!r} {besides}names no framework, arena or item of {folder.path}; {cure}"
        )


def _fits(line: TrialRecord, words: list[dict[str, Reading]]) -> bool:
    """No two words may stand for the same name. An arena and an item may be namesakes."""
    return any(
        all(word[name][name] == line[name] for word, name in zip(words, names, strict=True))
        for names in permutations(_NAMES, len(words))
    )


def _either(ways: list[str]) -> str:
    return " or ".join(filter(None, [", ".join(ways[:-1]), *ways[-1:]]))
