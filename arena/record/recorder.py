"""Lets an application's requests and calls through to the real world, and notes each of them."""

from collections.abc import Sequence
from dataclasses import dataclass

from arena.endpoints.http import HttpRequest
from arena.endpoints.nemesis import Nemesis
from arena.endpoints.plugs import Model, Pending
from arena.endpoints.stand_in import ran
from arena.endpoints.witness import Attempt, Outcome
from arena.errors import HarnessError, UsageError
from arena.history.events import ModelRequest, ToolCall
from arena.record.models import Upstreams
from arena.record.services import Service, forwarded
from arena.subjects.app.secrets import Secrets
from arena.wire import CODECS


@dataclass(frozen=True, slots=True)
class SeenCall:
    event: ToolCall
    attempt: Attempt
    outcome: Outcome
    failed: bool


class Recorder:
    """It is both the `Model` and the `World` of the real run."""

    def __init__(
        self,
        nemesis: Nemesis,
        model: Model,
        services: Sequence[Service],
        upstreams: Upstreams | None,
        secrets: Secrets,
    ) -> None:
        self._nemesis, self._history, self._model = nemesis, nemesis.trial.history, model
        self._services = {f"${each.variable}": each for each in services}
        self._upstreams, self._secrets = upstreams, secrets
        self._effects_running = 0
        self.calls: list[SeenCall] = []
        self.inner: set[tuple[str, int]] = set()
        """Each `call` and `request` that came while an effect ran, perhaps from its body."""
        self.timeouts: dict[int, str] = {}
        """What each request said of how long its client would wait."""

    def read(self, asked: ModelRequest, request: HttpRequest) -> Pending:
        self._secrets.note_variables(request.headers.items())
        self.inner |= {("request", asked.number)} if self._effects_running else set()
        stated = (request.headers.get(f"x-stainless-{each}timeout") for each in ("read-", ""))
        self.timeouts[asked.number] = next(filter(None, stated), "")
        return self._model.read(asked, request)

    def knows(self, attempt: Attempt) -> bool:
        return bool(self._upstreams and attempt.request and _provider_of(attempt.request))

    async def answer(self, attempt: Attempt) -> None:
        call = self._nemesis.note_call(attempt.name, attempt.arguments, attempt.key)
        self.inner |= {("call", call.number)} if self._effects_running else set()
        with self._nemesis.trial.flight():
            outcome = await self._perform(attempt)
        self._history.add(event := ran(self._history.now(), call, outcome))
        self.calls.append(SeenCall(call, attempt, outcome, event.failed))
        attempt.send(outcome)

    async def _perform(self, attempt: Attempt) -> Outcome:
        if attempt.run_body:
            self._effects_running += not attempt.watched
            try:
                return await attempt.run_body()
            finally:
                self._effects_running -= not attempt.watched
        assert attempt.request and attempt.service
        request = attempt.request
        self._secrets.note_variables(request.headers.items())
        if service := self._services.get(attempt.service):
            return await forwarded(service, service.restored(request))
        assert self._upstreams
        try:
            return await forwarded(self._upstreams(_provider_of(request) or "chat"), request)
        except UsageError as error:
            raise HarnessError(str(error)) from None


def _provider_of(request: HttpRequest) -> str | None:
    """A wire of the provider to which a request belongs that is not for its model."""
    own = [w for w, codec in CODECS.items() if request.path.startswith(codec.provider.own_paths)]
    marked = (w for w in own if CODECS[w].provider.headers.keys() & request.headers.keys())
    return next(marked, own[0] if own else None)
