"""From the options of live mode to each wire's model, address and key."""

import contextlib
import os
import re
import threading
from collections.abc import Iterable, Iterator, Sequence
from urllib.parse import urlsplit

from arena.adapter.task import WIRES
from arena.api.options import RunOptions
from arena.errors import UsageError
from arena.model.live.masking import SHORTEST_SECRET
from arena.model.live.upstream import Upstream
from arena.model.prices import default_models
from arena.wire import CODECS

_BASE_URLS = {wire: c.provider.origin + c.provider.base_path for wire, c in CODECS.items()}
_VARIABLES = {wire: codec.provider.key_variable for wire, codec in CODECS.items()}
_ENVIRONMENT = threading.Lock()
"""Live runs in one process take turns, or the second would find no key."""


@contextlib.contextmanager
def keys_withheld(options: RunOptions) -> Iterator[dict[str, str]]:
    """By variable. They are out of the environment meanwhile, so that no process inherits one."""
    named = _by_wire("--api-key-env", options.api_key_env).values()
    if not all(re.fullmatch(r"[A-Z_][A-Z0-9_]*", name) for name in named):
        raise UsageError("--api-key-env: give a variable's name, in capitals, and not its value")
    with _ENVIRONMENT:
        keys = {name: os.environ.get(name, "").strip() for name in {*_VARIABLES.values(), *named}}
        secrets = [key for key in keys.values() if len(key) >= SHORTEST_SECRET]
        taken = {
            name: os.environ.pop(name)
            for name, value in list(os.environ.items())
            if name in keys or value.strip().removeprefix("Bearer ") in secrets
        }
        try:
            yield keys
        finally:
            os.environ.update(taken)


class Providers:
    def __init__(self, options: RunOptions) -> None:
        self.models = default_models() | _by_wire("--model", options.model)
        urls = _BASE_URLS | _by_wire("--base-url", options.base_url)
        self.urls = {wire: _checked(url) for wire, url in urls.items()}
        self.remote_wires = frozenset(w for w, url in self.urls.items() if not _is_loopback(url))
        self.named_variables = _by_wire("--api-key-env", options.api_key_env)

    def upstreams(
        self, wires: Iterable[str], keys: dict[str, str], time_scale: float
    ) -> dict[str, Upstream]:
        found, named = {}, self.named_variables
        for wire in wires:
            url, variable = self.urls[wire], named.get(wire, _VARIABLES[wire])
            shared = url == self.urls["chat"] and not _is_official(url)
            if shared and wire not in named and keys[_VARIABLES["chat"]]:
                variable = _VARIABLES["chat"]  # One server speaks every wire, and so has one key.
            _check_key(keys[variable], variable, wire, url, wire in named)
            found[wire] = Upstream(wire, url, keys[variable], variable, time_scale)
        return found


def _by_wire(option: str, values: Sequence[str]) -> dict[str, str]:
    general: dict[str, str] = {}
    particular: dict[str, str] = {}
    for value in values:
        wire, _, rest = value.partition("=")
        if not (rest if wire in WIRES else value).strip():
            raise UsageError(f"{option}: the value is empty; give one")
        if wire in WIRES:
            particular[wire] = rest
        else:
            general = dict.fromkeys(WIRES, value)
    return general | particular


def _checked(url: str) -> str:
    """An address is stored with the run, so a bad one, which may hold a secret, is not quoted."""
    try:
        parts = urlsplit(url)
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        sound = False
    if not sound or not re.fullmatch(r"[!-~]+", url):
        raise UsageError("--base-url: not an HTTP address; give one like http://127.0.0.1:8080/v1")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise UsageError(
            "--base-url: it may hold no password or query; put the key in OPENAI_API_KEY"
        )
    return parts.geturl().rstrip("/")


def _check_key(key: str, variable: str, wire: str, url: str, named: bool) -> None:
    parts = urlsplit(url)
    if not key and (named or _is_official(url)):
        others = (
            ", or leave that wire out with --wire chat" if wire not in ("chat", "responses") else ""
        )
        raise UsageError(
            f"{variable} is not set, and the {wire} wire needs it for {url}; "
            f"set it, or name a server of your own with --base-url{others}"
        )
    if not re.fullmatch(r"[!-~]*", key):
        raise UsageError(f"{variable} holds a space or an odd character; set it to the key alone")
    if key and parts.scheme == "http" and not _is_loopback(url) and not named:
        raise UsageError(
            f"{url} is not encrypted, so {variable} is not sent there; use https, "
            f"unset the variable, or insist with --api-key-env {variable}"
        )


def _is_loopback(url: str) -> bool:
    return bool(re.fullmatch(r"localhost|::1|127(\.\d+){3}", urlsplit(url).hostname or ""))


def _is_official(url: str) -> bool:
    return urlsplit(url).hostname in {urlsplit(each).hostname for each in _BASE_URLS.values()}
