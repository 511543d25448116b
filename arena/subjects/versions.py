"""The order of version numbers, as PEP 440 gives it."""

import math
import re

_VERSION = re.compile(
    r"v?(?:(?P<epoch>\d+)!)?(?P<release>\d+(?:\.\d+)*)"
    r"(?:[-_.]?(?P<stage>alpha|a|beta|b|preview|pre|c|rc)[-_.]?(?P<pre>\d*))?"
    r"(?:(?:-(?=\d)|[-_.]?(?:post|rev|r)[-_.]?)(?P<post>\d*))?"
    r"(?:[-_.]?dev[-_.]?(?P<dev>\d*))?"
    r"(?:\+[a-z0-9]+(?:[-_.][a-z0-9]+)*)?",
    re.ASCII | re.IGNORECASE,
)
_STAGES = {"a": 0, "alpha": 0, "b": 1, "beta": 1, "c": 2, "rc": 2, "pre": 2, "preview": 2}
_BEFORE_ALPHA, _FINAL = -1, 3

Rank = tuple[int, tuple[int, ...], int, int, int, float]


def is_version(text: str) -> bool:
    return len(text) < 200 and bool(_VERSION.fullmatch(text))


def is_prerelease(version: str) -> bool:
    parts = _parts(version)
    return parts["stage"] is not None or parts["dev"] is not None


def rank(version: str) -> Rank:
    """Equal for two spellings of one version, such as 1.2 and 1.2.0."""
    parts = _parts(version)
    release = [int(number) for number in parts["release"].split(".")]
    while release and not release[-1]:
        release.pop()
    post = -1 if parts["post"] is None else int(parts["post"] or 0)
    dev = math.inf if parts["dev"] is None else int(parts["dev"] or 0)
    if parts["stage"]:
        stage = _STAGES[parts["stage"].lower()]
    else:
        stage = _BEFORE_ALPHA if parts["dev"] is not None and post < 0 else _FINAL
    return int(parts["epoch"] or 0), tuple(release), stage, int(parts["pre"] or 0), post, dev


def same_version(one: str, other: str) -> bool:
    return rank(one) == rank(other) if is_version(one) and is_version(other) else one == other


def _parts(version: str) -> re.Match[str]:
    if match := _VERSION.fullmatch(version):
        return match
    raise ValueError(f"{version!r} is no version")
