"""Keeps credentials out of what is stored of an application: by their names, values and shapes."""

import os
import re
from collections.abc import Iterable
from typing import Any

from arena.scenario.likeness import leaves, with_texts
from arena.scenario.recording import DUMMY_KEY
from arena.subjects.app.variables import is_secret
from arena.subjects.credentials import MaskedCommand, passwords_in, spellings

_SHORTEST = 6
"""A shorter value is masked where its name gives it away, and not wherever it occurs."""
_FIELD = re.compile(
    r"secret|passw|passphrase|credential|cookie|authorization|^(auth|sig|signature|pwd)$"
    r"|(api|access|private|app|client|subscription|signing)[-_]?key$"
    r"|(?<!page)(?<!page_)(?<!next)(?<!next_)token$",
    re.IGNORECASE,
)
"""Narrower than for variables, since data has many a `key` and `token` that is no credential."""
_SHAPES = re.compile(
    r"\b(?:sk|rk|pk)[-_](?:live|test|proj|ant|or)[-_][\w-]{8,}|\bsk-[\w-]{20,}|\bwhsec_\w{12,}"
    r"|\b(?:gh[pousr]|github_pat|hf|gsk|lsv2)_\w{20,}|\bxox[a-z]-[\w-]{10,}|\bAIza[\w-]{30,}"
    r"|\bA[KS]IA[A-Z0-9]{16}\b|\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]+|(?<=[Bb]earer )[\w.~+/=-]{16,}"
    r"|-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]*-----END [A-Z ]*PRIVATE KEY-----"
)
_HEADER = re.compile(r"([\w-]+): *(?:(?:Bearer|Basic|Token) +)?([^\s'\"]+)", re.IGNORECASE)


class Secrets:
    def __init__(self) -> None:
        self._values: set[str] = set()

    def note_variables(self, pairs: Iterable[tuple[str, str]]) -> None:
        """Headers, and the fields of a query, are named as variables are."""
        for name, value in pairs:
            if (is_secret(name) or _FIELD.search(name)) and not _is_harmless(name, value):
                self.note(value)
                self.note(value.rpartition(" ")[2] if name.lower() == "authorization" else "")
            for _, password in passwords_in(value):
                self.note(password)

    def note_command(self, command: str) -> None:
        self.note_variables([*MaskedCommand(command).values, *_HEADER.findall(command)])

    def note_fields(self, data: Any) -> None:
        for path, value in leaves(data):
            if isinstance(value, str) and _is_credential(path.split(".")):
                self.note(value)

    def note(self, value: str) -> None:
        if len(value) >= _SHORTEST and value not in DUMMY_KEY:
            self._values |= spellings(value)

    def masked(self, data: Any) -> Any:
        self.note_fields(data)
        return self.without_values(_without_fields(data, []))

    def without_values(self, data: Any) -> Any:
        known = map(re.escape, sorted(self._values, key=len, reverse=True))
        pattern = re.compile("|".join([*known, _SHAPES.pattern]))
        return with_texts(data, lambda text: pattern.sub(DUMMY_KEY, text))

    def file(self, content: bytes) -> bytes:
        """Of the same length, or a database would no longer open."""
        known = map(re.escape, sorted(self._values, key=len, reverse=True))
        pattern = os.fsencode("|".join([*known, _SHAPES.pattern]))
        return re.sub(pattern, lambda match: b"x" * len(match[0]), content)


def _is_credential(path: list[str]) -> bool:
    in_query = path[-2:-1] == ["query"] and path[-1].lower() == "key"
    names = [each for each in path if not each.isdigit() and each[:1] != "$"]
    return in_query or bool(names and _FIELD.search(names[-1]))


def _without_fields(data: Any, path: list[str]) -> Any:
    if isinstance(data, dict):
        return {key: _without_fields(value, [*path, key]) for key, value in data.items()}
    if isinstance(data, list):
        return [_without_fields(each, path) for each in data]
    own = bool(path) and path[-1][:1] == "$"
    return (
        DUMMY_KEY if isinstance(data, str) and data and not own and _is_credential(path) else data
    )


def _is_harmless(name: str, value: str) -> bool:
    return "idempotency" in name.lower() or (value[:1] == "/" and os.path.exists(value))
