"""What answers an application while it is recorded: its provider, or the user's script."""

import json
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from arena import records
from arena.endpoints.http import HttpRequest, Response
from arena.endpoints.plugs import Outgoing, Pending, Position
from arena.endpoints.running_trial import RunningTrial
from arena.errors import HarnessError, UsageError
from arena.history.events import ModelRequest
from arena.history.requests import text_of
from arena.judge.phrases import brief
from arena.load.files import Problems, read_json
from arena.model.live.relay import Relay
from arena.model.live.upstream import Upstream, UpstreamError
from arena.model.mock import MockModel
from arena.model.scripted import Move, new_call_id, reads
from arena.scenario.script import MAIN, Step
from arena.wire.conversation import Call, Reasoning, Request

_KEYS = ("text", "calls", "finish_reason", "refusal", "reasoning", "when", "turn")
Upstreams = Callable[[str], Upstream]
"""By wire. It raises UsageError if that wire has no key."""


class ProviderModel:
    def __init__(self, trial: RunningTrial, upstreams: Upstreams) -> None:
        self._trial, self._upstreams = trial, upstreams

    def read(self, asked: ModelRequest, request: HttpRequest) -> Pending:
        return Pending(Position(), lambda: None, partial(self._forward, asked, request))

    async def _forward(
        self, asked: ModelRequest, request: HttpRequest, response: Response, held: bool
    ) -> Outgoing | None:
        try:
            upstream = self._upstreams(asked.wire)
            relay = Relay(self._trial, asked, upstream, response, held)
            await relay.receive(*await upstream.send(request))
        except UpstreamError as error:
            raise HarnessError(f"no reply from {upstream.url}: {error}; check --base-url") from None
        except UsageError as error:
            raise HarnessError(str(error)) from None
        relay.record_refusal()
        return relay.finish()


class Script:
    """Each request gets the first unused step whose calls it offers, and whose `when` holds."""

    def __init__(self, file: Path) -> None:
        self.file, problems = file, Problems()
        self.unused: dict[str, Step] = {}
        """By their places in the file."""
        for place, data in _listed(read_json(file), file):
            with problems.gathered():
                self.unused[place] = _step(data, f"{file}: {place}")
        problems.raise_if_any()

    def take(self, request: Request) -> Step:
        offered, text = {tool.name for tool in request.tools}, text_of(request)
        for place, step in self.unused.items():
            wanted, unwanted = (step.when.contains, step.when.lacks) if step.when else (None, None)
            holds = reads(text, wanted or "") and not (unwanted and reads(text, unwanted))
            if holds and step.called <= offered:
                return self.unused.pop(place)
        said = brief(request.messages[-1].text if request.messages else "", 100)
        raise HarnessError(
            f"{self.file} has no step left for a request that ends in {said} and offers the tools "
            f"{brief(sorted(offered), 200)}; add one"
        )


class ScriptModel(MockModel):
    def __init__(self, trial: RunningTrial, script: Script) -> None:
        super().__init__(trial)
        self._script = script

    def place(self, event: ModelRequest, request: Request) -> tuple[Position, Callable[[], Move]]:
        return Position(), lambda: _move(self._script.take(request))


def _move(step: Step) -> Move:
    calls = tuple(
        Call(new_call_id(), call.name, call.raw_arguments or json.dumps(call.arguments or {}))
        for call in step.calls
    )
    thought = None if step.reasoning is None else Reasoning(step.reasoning, new_call_id())
    return Move(MAIN, None, step, step.text, calls, calls, thought)


def _listed(data: Any, file: Path, name: str = "") -> Iterator[tuple[str, Any]]:
    """A list of steps, or such lists under any names, as in mock_script.json."""
    if isinstance(data, Mapping) and data and not data.keys() & _KEYS:
        for key, member in data.items():
            yield from _listed(member, file, f"{name}{key} ")
    elif isinstance(data, list) and data:
        yield from ((f"{name}step {number}", each) for number, each in enumerate(data, 1))
    else:
        raise UsageError(f'{file}: {name}must be a list of steps, such as [{{"text": "Done."}}]')


def _step(data: Any, place: str) -> Step:
    step = records.build(Step, data, place)
    if other := next((key for key in data if key not in _KEYS), None):
        raise UsageError(
            f"{place}: a recording is one good run, so `{other}` does nothing; remove it"
        )
    if step.when and (step.when.seen or step.when.unseen or step.when.model):
        raise UsageError(f"{place}: here `when` takes only `contains` and `lacks`; use those")
    if step.text is None and not step.calls and step.refusal is None:
        raise UsageError(f"{place}: it says nothing; give `text`, `calls` or `refusal`")
    return step
