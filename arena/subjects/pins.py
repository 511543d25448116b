"""Reading and writing the text of a lock."""

import re
from collections.abc import Iterable


def canonical(package: str) -> str:
    return re.sub(r"[-_.]+", "-", package).lower()


def pins_in(lock: str) -> list[str]:
    """Its lines, without blanks and comments."""
    lines = (line.partition(" #")[0].strip() for line in lock.splitlines())
    return [line for line in lines if line[:1] not in ("", "#")]


def lock_of(pins: Iterable[str]) -> str:
    return "".join(f"{pin}\n" for pin in pins)


def pinned_versions(pins: Iterable[str]) -> dict[str, str]:
    """By package. One that is pinned once for each range of Pythons has "1.0/2.0"."""
    versions: dict[str, list[str]] = {}
    for pin in pins:
        if match := re.match(r"([\w.@/>-]+)(?:\[.*?\])?==([^\s;]+)", pin):
            versions.setdefault(match[1], []).append(match[2])
    return {package: "/".join(each) for package, each in versions.items()}
