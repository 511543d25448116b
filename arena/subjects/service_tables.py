"""A `[[services]]` table of a manifest: a server that a framework needs beside its worker."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from arena.adapter.task import Wire
from arena.errors import suggest
from arena.scenario.needs import FEATURES

_PLACEHOLDER = re.compile(r"\{\{(.*?)\}\}")
_NAME = re.compile(r"[a-z][a-z0-9_]*")


@dataclass(frozen=True, slots=True)
class Service:
    name: str
    launcher: str
    """A module in the framework's folder whose `serve(port)` runs until it is killed."""
    installer: str | None = None
    """A script that runs first, with the user's environment. Its last line is `{{installed}}`."""
    requirements: str | None = None
    """The lock of an environment of its own. Without one it has the framework's."""
    preload: tuple[str, ...] = ()
    env: dict[str, str] = field(default_factory=dict)
    url: str = "http://127.0.0.1:{{port}}"
    ready_path: str | None = None
    """It is ready once this answers a GET with 200."""
    ready_output: str | None = None
    """It is ready once it has printed this. With neither, once its port takes a connection."""
    ready_seconds: float = 120
    killed: bool = False
    """A kill hits it as well as the worker, so a trial with kills has an instance of its own."""
    alone_on: tuple[Wire, ...] = ()
    """Wires on which a trial has its own instance too, since `own_env` must name its model."""
    alone_for: tuple[str, ...] = ()
    """Features for which a trial has its own instance too, with the feature's `env`."""
    own_env: dict[str, str] = field(default_factory=dict)
    """Added, after the imports, for an instance that serves one trial."""


def fill(template: str, values: Mapping[str, str]) -> str:
    return _PLACEHOLDER.sub(lambda match: values[match[1]], template)


def problems(
    service: Service, earlier: Sequence[Service], folder: Path
) -> Iterator[tuple[str, str]]:
    """The key of each fault that types alone do not show, and what is wrong with it."""
    if not _NAME.fullmatch(service.name):
        yield "name", "use lower-case letters, digits and underscores, starting with a letter"
    if any(other.name == service.name for other in earlier):
        yield "name", f"{service.name!r} is taken; give each service its own name"
    for key in ("launcher", "installer", "requirements"):
        file = getattr(service, key)
        if file is not None and (Path(file).name != file or not (folder / file).is_file()):
            yield key, f"{file!r} is not a file beside the manifest"
    if service.ready_path is not None and not service.ready_path.startswith("/"):
        yield "ready_path", "start it with a slash"
    for name in service.alone_for:
        if name not in FEATURES:
            yield "alone_for", f"unknown feature {name!r}; {suggest(name, FEATURES)}"
    if service.ready_seconds <= 0:
        yield "ready_seconds", "give a number above 0"
    # Instances share their imports, so `env` cannot name what differs between them.
    shared = [
        f"url.{other.name}"
        for other in earlier
        if not (other.killed or other.alone_on or other.alone_for)
    ]
    known = ["secret", "harness_url", *shared, *(["installed"] if service.installer else [])]
    templates = [
        ("url", service.url, ["port", "secret"]),
        *((f"env.{name}", text, known) for name, text in service.env.items()),
        *(
            (f"own_env.{name}", text, [*known, "model_url"])
            for name, text in service.own_env.items()
        ),
    ]
    for key, template, allowed in templates:
        for name in _PLACEHOLDER.findall(template):
            if name not in allowed:
                yield key, f"{name!r} is no placeholder here; use one of {', '.join(allowed)}"
