"""Finds the values in a command line that must not be stored or shown."""

import json
import os
import re
import shlex
from collections.abc import Sequence
from urllib.parse import quote, quote_plus, unquote

MASK = "***"
ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)

_CREDENTIAL = re.compile(
    r"secret|passw|passphrase|(key|token|credentials?|auth|(?<![a-z])(pass|pwd|pin))$", re.I
)
_OPTION = re.compile(r"(-[\w.-]+)=(.*)", re.DOTALL)
_TAKES_SCRIPT = re.compile(r"-[a-z]*c|-S|--split-string")
_LOGIN = re.compile(r"(?<=://)[^\s/]+(?=@)")
_PARAMETER = re.compile(r"(?<=[?&])([\w.-]+)=([^\s&#]+)")
_SHELL_WORD = re.compile(r"""(?:[^\s;&|()<>'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+""", re.DOTALL)


class MaskedCommand:
    """A command as `text` that is fit to show, and the `values` that were taken out of it."""

    def __init__(self, command: str) -> None:
        self.values: list[tuple[str, str]] = []
        """Each with the name of its variable or option."""
        self.words: list[str] = []
        """Masked, and with those of a shell's script in place of the script."""
        self.text = self._script(command)

    def _script(self, script: str) -> str:
        before = ""

        def masked(match: re.Match[str]) -> str:
            nonlocal before
            word = "".join(shlex.split(match[0]))
            shown, before = self._word(word, before), word
            if shown == word:
                return match[0]
            return shown if re.fullmatch(r"[\w@%+=:,./*-]+", shown) else shlex.quote(shown)

        return _SHELL_WORD.sub(masked, script)

    def _word(self, word: str, before: str) -> str:
        assigned, option = ASSIGNMENT.fullmatch(word), _OPTION.fullmatch(word)
        if re.fullmatch(r"-[\w.-]+", before) and is_credential(before) and word[:1] != "-":
            shown = self._taken(before, word)
        elif option and not is_credential(option[1]):
            return f"{option[1]}={self._word(option[2], option[1])}"
        elif re.search(r"\s", word) and (
            _TAKES_SCRIPT.fullmatch(before) or not (assigned or option)
        ):
            return self._script(word)
        elif pair := assigned or option:
            shown = f"{pair[1]}={self._taken(pair[1], pair[2])}"
        else:
            shown = self._address(word)
        self.words.append(shown)
        return shown

    def _taken(self, name: str, value: str) -> str:
        if value not in ("", MASK):
            self.values += [(name, value), *passwords_in(value)]
        return value and MASK

    def _address(self, word: str) -> str:
        self.values += passwords_in(word)
        return without_logins(word)


def is_credential(name: str) -> bool:
    return bool(_CREDENTIAL.search(name))


def passwords_in(text: str) -> list[tuple[str, str]]:
    """Those of its URLs. A login with no password is a token."""
    found = [login.partition(":")[2] or login for login in _LOGIN.findall(text)]
    found += [value for name, value in _PARAMETER.findall(text) if is_credential(name)]
    forms = dict.fromkeys(form for each in found for form in (each, unquote(each)))
    return [("password", form) for form in forms if form != MASK]


def without_logins(text: str) -> str:
    """With no credential left in any URL."""
    text = _LOGIN.sub(MASK, text)
    return _PARAMETER.sub(lambda m: f"{m[1]}={MASK}" if is_credential(m[1]) else m[0], text)


def masked_arguments(words: Sequence[str]) -> list[str]:
    """Of Arena's own command line, where `chat=NAME` is no assignment."""

    def masked(word: str, before: str) -> str:
        if before == "--agent":
            return MaskedCommand(word).text
        option, equals, command = word.partition("=")
        if option == "--agent":
            return option + equals + MaskedCommand(command).text
        return without_logins(word)

    return list(map(masked, words, ["", *words]))


def spellings(secret: str) -> set[str]:
    """As it is, in a URL, as Python quotes it, and in JSON that may itself be in JSON."""
    data = os.fsencode(secret)
    forms = {secret, secret.strip(), repr(secret)[1:-1], quote(data), quote(data, safe="")}
    forms |= {quote_plus(data), json.dumps(secret)[1:-1].replace("/", "\\/")}
    for _ in range(2):
        forms |= {json.dumps(f, ensure_ascii=only)[1:-1] for f in forms for only in (True, False)}
    return forms
