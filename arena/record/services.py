"""An application's real HTTP services, while it is recorded."""

import re
from urllib.parse import parse_qsl, urlsplit

from arena.endpoints import http, service_calls
from arena.endpoints.http import HttpRequest
from arena.endpoints.witness import Outcome
from arena.errors import HarnessError, UsageError
from arena.model.live.upstream import Remote, UpstreamError
from arena.subjects.app.secrets import Secrets

_A_TOKEN = re.compile(r"(?=.*\d|.*[a-z].*[A-Z])[\w:.~-]{20,}")
"""A webhook's URL is its own credential."""


class Service(Remote):
    """The application is given the URL with no credential in it, as it will be in a replay."""

    def __init__(self, given: str, secrets: Secrets) -> None:
        self.variable, _, url = given.partition("=")
        try:
            parts = urlsplit(url)
            sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            sound = False
        if not sound or not self.variable.isidentifier() or not re.fullmatch(r"[!-~]+", url):
            raise UsageError("--service: give VARIABLE=URL, as in PAY_URL=http://127.0.0.1:9000")
        if "@" in parts.netloc:
            cure = "have the application send it in a header"
            raise UsageError(f"--service {self.variable}: the URL may hold no login; {cure}")
        super().__init__(f"{parts.scheme}://{parts.netloc}")
        for token in filter(_A_TOKEN.fullmatch, parts.path.split("/")):
            secrets.note(token)
        secrets.note_variables(parse_qsl(parts.query))
        self._real = parts.path, parts.query
        self._given = path, query = secrets.without_values(self._real)
        self.rest: str = path + (query and f"?{query}")

    def restored(self, request: HttpRequest) -> HttpRequest:
        path = request.path.replace(self._given[0], self._real[0], 1)
        return request._replace(
            path=path, query=request.query.replace(self._given[1], self._real[1], 1)
        )


async def forwarded(remote: Remote, request: HttpRequest) -> Outcome:
    try:
        head, parts = await remote.send(request)
        body = remote.mask.apply(b"".join([part async for part in parts]))
    except UpstreamError as error:
        raise HarnessError(f"no reply from {remote.base_url}: {error}; see that it is up") from None
    exact = http.head(head.status, http.JSON, len(body), head.headers) + body
    return Outcome(service_calls.result_of(head.status, head.headers, body), exact=exact)
