"""A package's releases, from the index that uv, or npm, would install it from."""

import base64
import contextlib
import json
import netrc
import re
import urllib.error
import urllib.request
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from html.parser import HTMLParser
from http.client import HTTPException
from typing import Any
from urllib.parse import unquote, urlsplit

from arena.errors import HarnessError, UsageError
from arena.subjects.manifest import Manifest
from arena.subjects.node import npm
from arena.subjects.pins import canonical
from arena.subjects.uv import pip_compile
from arena.subjects.versions import is_prerelease, is_version, rank, same_version

LATEST = "latest"
_ACCEPT = "application/vnd.pypi.simple.v1+json, text/html;q=0.1"
_FILE = re.compile(r"[\w.]+-([^-]+)-.+\.whl|.+-([^-]+)\.(?:tar\.gz|zip)")
_NEIGHBOURS = 3


@dataclass(frozen=True, slots=True)
class Release:
    version: str
    published: datetime | None
    """None where the index keeps no dates."""
    yanked: bool = False

    @property
    def ordinary(self) -> bool:
        return not self.yanked and not is_prerelease(self.version)


def find_release(manifest: Manifest, wanted: str) -> Release:
    package, known = manifest.package, releases(manifest)
    if wanted == LATEST:
        return max(known, key=lambda each: (each.ordinary, not each.yanked, rank(each.version)))
    if found := next((each for each in known if same_version(each.version, wanted)), None):
        return found
    place = len(known)
    if is_version(wanted):
        place = sum(rank(each.version) < rank(wanted) for each in known)
    near = ", ".join(e.version for e in known[max(0, place - _NEIGHBOURS) : place + _NEIGHBOURS])
    raise UsageError(f"{package} has no release {wanted!r}; choose `latest` or one such as {near}")


def releases(manifest: Manifest) -> tuple[Release, ...]:
    """Oldest first."""
    package = manifest.package or ""
    return _on_npm(package, manifest.node) if manifest.node else _on_an_index(package)


def sources(manifest: Manifest) -> tuple[str, ...]:
    return (npm.registry(manifest.node),) if manifest.node else indexes()


@cache
def _on_npm(package: str, node: str) -> tuple[Release, ...]:
    dates = npm.published(package, node)
    if versions := sorted(filter(is_version, dates), key=rank):
        return tuple(Release(each, _uploaded({"upload-time": dates[each]})) for each in versions)
    raise UsageError(
        f"no release of {package!r} is on npm's registry; mend `package` in framework.toml"
    )


@cache
def _on_an_index(package: str) -> tuple[Release, ...]:
    """As for uv, the first index that has the package is the only one."""
    for index in indexes():
        if found := _releases_of(_files(index, package)):
            return found
    raise UsageError(
        f"no release of {package!r} is on your package index; "
        "mend `package` in framework.toml, or set UV_DEFAULT_INDEX"
    )


@cache
def indexes() -> tuple[str, ...]:
    """In order of priority. uv is asked, since it has many places to be configured in."""
    settings = pip_compile("--emit-index-url", "--offline")
    listed = re.findall(r"^--(extra-)?index-url (\S+)", settings, re.MULTILINE)
    return tuple(url for _, url in sorted(listed, key=lambda pair: not pair[0]))


def _files(index: str, package: str) -> list[dict[str, Any]]:
    parts = urlsplit(index)
    shown = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl().rstrip("/")
    page = "index.html" if parts.scheme == "file" else ""
    request = urllib.request.Request(
        f"{shown}/{canonical(package)}/{page}", None, {"Accept": _ACCEPT}
    )
    if login := _login(index):
        request.add_unredirected_header("Authorization", f"Basic {login}")
    try:
        with urllib.request.urlopen(request, timeout=60) as response:
            text = response.read().decode(errors="replace")
            if "json" in response.headers.get_content_type():
                return [dict(file) for file in json.loads(text)["files"]]
    except (OSError, HTTPException, ValueError, LookupError, TypeError) as error:
        absent = isinstance(getattr(error, "reason", None), FileNotFoundError)
        if absent or (isinstance(error, urllib.error.HTTPError) and error.code == 404):
            return []
        raise HarnessError(
            f"cannot list the releases of {package} at {shown} ({error}); "
            "check the network, and the index that uv or pip is set to"
        ) from None
    links = _Links()
    links.feed(text)
    return links.files


def _login(index: str) -> str | None:
    parts, pair = urlsplit(index), None
    if parts.username:
        pair = f"{unquote(parts.username)}:{unquote(parts.password or '')}"
    elif parts.hostname:
        with contextlib.suppress(OSError, netrc.NetrcParseError):
            if stored := netrc.netrc().hosts.get(parts.hostname):
                pair = f"{stored[0]}:{stored[2]}"
    return base64.b64encode(pair.encode()).decode() if pair else None


def _releases_of(files: list[dict[str, Any]]) -> tuple[Release, ...]:
    by_version = defaultdict(list)
    for file in files:
        match = _FILE.fullmatch(str(file.get("filename")))
        if match and is_version(version := match[1] or match[2]):
            by_version[rank(version)].append((version, file))
    return tuple(
        Release(
            group[0][0],
            min(filter(None, (_uploaded(file) for _, file in group)), default=None),
            all(file.get("yanked") for _, file in group),
        )
        for _, group in sorted(by_version.items())
    )


def _uploaded(file: dict[str, Any]) -> datetime | None:
    try:
        moment = datetime.fromisoformat(file["upload-time"])
    except (KeyError, TypeError, ValueError):
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC)


class _Links(HTMLParser):
    """The HTML form of a package's page, read into the JSON form."""

    def __init__(self) -> None:
        super().__init__()
        self.files: list[dict[str, Any]] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "a" and (href := (given := dict(attrs)).get("href")):
            name = unquote(urlsplit(href).path.rpartition("/")[2])
            uploaded, yanked = given.get("data-upload-time"), "data-yanked" in given
            self.files.append({"filename": name, "upload-time": uploaded, "yanked": yanked})
