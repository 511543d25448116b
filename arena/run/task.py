"""The task as a worker or an agent is sent it."""

import uuid
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from arena import records
from arena.model.names import FALLBACK_MODELS
from arena.run.plan import Trial
from arena.scenario.items import Item
from arena.scenario.profiles import base_of
from arena.subjects.containment import DUMMY_KEY
from arena.wire import CODECS


@dataclass(frozen=True, slots=True)
class Models:
    """The model's name on each wire."""

    names: dict[str, str]
    time_scale: float = 1
    reasoning: dict[str, str] = field(default_factory=dict)
    """Replaces `names` for an item whose script reasons."""

    def name(self, item: Item, wire: str) -> str:
        if item.model and wire == item.wire:
            return item.model
        return (self.names | self.reasoning if item.reasons else self.names)[wire]


def first_task(trial: Trial, url: str, state_dir: Path, models: Models) -> dict[str, Any]:
    item, needs = trial.item, trial.needs
    task: dict[str, Any] = {
        "system_prompt": item.system_prompt,
        "input": item.input,
        "state_dir": str(state_dir),
        "resume": False,
        "model": model_fields(trial, trial.wire, url, models),
        "tools": [
            {
                "name": tool.name,
                "description": tool.description,
                "parameters": tool.parameters,
                "url": f"{url}/tools/{index}",
                "approval": tool.approval and "approval" in needs,
                "effect": tool.effect,
                "idempotent": tool.idempotent,
                "route": tool.route,
                "result": tool.result,
                **({"timeout": _limit(tool.timeout, item, models)} if tool.timeout else {}),
            }
            for index, tool in enumerate(() if item.tools_served else item.tools)
        ],
        "session": str(uuid.uuid4()),
        "step_limit": item.limits.steps or item.limits.model_calls,
        "profile": base_of(trial.profile),
        "needs": needs,
        "harness_url": url,
    }
    optional = {
        "settings": trial.entry.manifest.switches(trial.profile) or None,
        "output_schema": item.output_schema,
        "context": item.context,
        "cancel_url": f"{url}/cancel" if item.schedule.cancel else None,
        "variant": trial.entry.name if trial.entry.manifest.variant_of else None,
        "fallback": task["model"] | {"name": FALLBACK_MODELS[trial.wire]}
        if item.fallback
        else None,
        "reuse": item.reuse and records.plain(item.reuse) | {"concurrent": item.reuse.concurrent},
    }
    return task | {key: value for key, value in optional.items() if value is not None}


def model_fields(trial: Trial, wire: str, url: str, models: Models) -> dict[str, Any]:
    timeout = trial.item.limits.request_seconds
    return {
        "base_url": url + CODECS[wire].provider.base_path,
        "api_key": DUMMY_KEY,
        "name": models.name(trial.item, wire),
        "wire": wire,
        "stream": trial.stream,
        "temperature": trial.item.temperature,
        "timeout": timeout and _limit(timeout, trial.item, models),
    }


def _limit(seconds: float, item: Item, models: Models) -> float:
    """A scripted wait is not stretched, so neither is a limit that it is meant to test."""
    waits = [step.seconds or step.chunk_seconds for step in item.steps]
    waits += [fault.seconds or fault.chunk_seconds for fault in item.schedule.faults]
    waits += [tool.seconds for tool in item.tools]
    return seconds if any(waits) else seconds * models.time_scale
