"""Schema patterns are ECMAScript's; these are the places where Python reads them otherwise."""

import functools
import re

_SPACE = r"\t-\r \xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff"
_TOKEN = re.compile(r"\\.|\[(?:\\.|[^\]\\])*\]|\(\?<(?![=!])|.", re.DOTALL)
_IN_CLASS = re.compile(r"\\.|[\[&~|]", re.DOTALL)
_TRANSLATED = {
    "$": r"\Z",
    ".": r"[^\n\r\u2028\u2029]",
    r"\s": f"[{_SPACE}]",
    r"\S": f"[^{_SPACE}]",
    "(?<": "(?P<",
    "[]": "(?!)",
    "[^]": r"[\s\S]",
}
_TRANSLATED_IN_CLASS = {r"\s": _SPACE, "[": r"\[", "&": r"\&", "~": r"\~", "|": r"\|"}


@functools.lru_cache(maxsize=512)
def compiled(pattern: str) -> re.Pattern[str]:
    """Raises `re.error` for a pattern that is malformed or that Python cannot run."""
    try:
        return re.compile("".join(map(_translate, _TOKEN.findall(pattern))), re.ASCII)
    except (OverflowError, ValueError) as error:
        raise re.error(str(error)) from error


def _translate(token: str) -> str:
    if token in _TRANSLATED:
        return _TRANSLATED[token]
    if token.startswith("["):
        members = token[1:]
        return "[" + _IN_CLASS.sub(lambda m: _TRANSLATED_IN_CLASS.get(m[0], m[0]), members)
    return token
