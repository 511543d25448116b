"""A tree of npm packages as pins, a line each, and back.

`a>b==1.0` is the copy of `b` that lies inside `a`. After a semicolon stand the platforms to which
a package is limited, and its real name where it is installed under another.
"""

import re
from typing import Any

from arena.errors import HarnessError
from arena.subjects.pins import lock_of, pins_in

Json = dict[str, Any]

_NESTED = "/node_modules/"
_PLATFORM = ("os", "cpu", "libc")
_NAME = r"(?:@\w[\w.-]*/)?\w[\w.-]*"
_PIN = re.compile(rf"({_NAME}(?:>{_NAME})*)==(\d[\w.+-]*)(?: ;((?: (?:os|cpu|libc|name)=\S+)+))?")


def package_name(requirement: str) -> str:
    """Of `zod`, `zod@^4` or `@scope/name@1.2`."""
    return requirement[:1] + requirement[1:].partition("@")[0]


def to_pins(package_lock: Json) -> str:
    pins = []
    for place, package in package_lock["packages"].items():
        if place and not package.get("inBundle"):
            names = place.removeprefix("node_modules/").replace(_NESTED, ">")
            notes = [f"{key}={','.join(package[key])}" for key in _PLATFORM if package.get(key)]
            notes += [f"name={package['name']}"] if "name" in package else []
            pins.append(" ".join([f"{names}=={package['version']}", *(notes and [";", *notes])]))
    return lock_of(sorted(pins))


def to_package_lock(lock: str) -> Json:
    """Each package is made a dependency of the one that holds it, so npm resolves nothing."""
    packages: dict[str, Json] = {"": {}}
    for pin in pins_in(lock):
        if not (match := _PIN.fullmatch(pin)):
            raise HarnessError(
                f"{pin!r} is no pin; write the lock with `arena refresh --lock-only`"
            )
        *holders, name = match[1].split(">")
        notes = dict(note.split("=", 1) for note in (match[3] or "").split())
        limits = {key: notes[key].split(",") for key in _PLATFORM if key in notes}
        package = packages.setdefault(_place([*holders, name]), {})
        package |= {"version": match[2], **limits, **({"optional": True} if limits else {})}
        wanted = match[2]
        if "name" in notes:
            package["name"], wanted = notes["name"], f"npm:{notes['name']}@{match[2]}"
        kind = "optionalDependencies" if limits else "dependencies"
        packages.setdefault(_place(holders), {}).setdefault(kind, {})[name] = wanted
    return {"lockfileVersion": 3, "requires": True, "packages": packages}


def _place(names: list[str]) -> str:
    return "/".join(f"node_modules/{name}" for name in names)
