"""The task as a worker or an agent is sent it."""

import sys
import uuid
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from arena import paths, records
from arena.features.tracing import otlp
from arena.model.names import FALLBACK_MODELS
from arena.run import skills
from arena.run.plan import Trial
from arena.scenario.items import Item
from arena.subjects.containment import DUMMY_KEY


@dataclass(frozen=True, slots=True)
class Models:
    """The model's name on each wire."""

    names: dict[str, str]
    time_scale: float = 1
    reasoning: dict[str, str] = field(default_factory=dict)
    """Replaces `names` for an item whose script reasons."""

    def name(self, item: Item, wire: str) -> str:
        reasons = any(step.reasoning for steps in item.scripts.values() for step in steps)
        return (self.names | self.reasoning if reasons else self.names)[wire]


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
            }
            for index, tool in enumerate(() if item.mcp else item.tools)
            if not (item.served and tool.name in item.served.client_tools)
        ],
        "session": str(uuid.uuid4()),
        "step_limit": item.limits.steps or item.limits.model_calls,
        "profile": trial.profile,
        "needs": needs,
        "harness_url": url,
    }
    optional = {
        "output_schema": item.output_schema,
        "skills": str(state_dir / skills.FOLDER) if item.skills else None,
        "mcp": item.mcp and _mcp_server(item.mcp.transport, f"{url}/mcp"),
        "rules": [asdict(rule) for rule in item.rules] or None,
        "tracing": item.tracing and {"endpoint": url + otlp.PATH, "redact": item.tracing.redact},
        "context": item.context,
        "variant": trial.entry.name if trial.entry.manifest.variant_of else None,
        "team": item.team and asdict(item.team),
        "fallback": task["model"] | {"name": FALLBACK_MODELS[trial.wire]}
        if item.fallback
        else None,
        "reuse": item.reuse and records.plain(item.reuse) | {"concurrent": item.reuse.concurrent},
    }
    return task | {key: value for key, value in optional.items() if value is not None}


def memory_fields(item: Item, index: int, url: str) -> dict[str, Any]:
    now = item.conversations[index]
    own = (each for each in item.conversations[:index] if each.user == now.user)
    subjects = dict.fromkeys(subject for each in own for subject in each.remember)
    return {
        "user": now.user,
        "embedding_url": f"{url}/v1",
        "action": now.action,
        "query": ", ".join(subjects) if now.action == "inspect" else "",
        "lifetime": now.lifetime,
    }


def _mcp_server(transport: str, url: str) -> dict[str, Any]:
    if transport == "http":
        return {"url": url}
    relay = paths.PACKAGE / "host" / "mcp_stdio.py"
    return {"command": sys.executable, "args": ["-I", "-S", str(relay), url]}


def model_fields(trial: Trial, wire: str, url: str, models: Models) -> dict[str, Any]:
    timeout = trial.item.limits.request_seconds
    return {
        "base_url": url if wire == "messages" else f"{url}/v1",
        "api_key": DUMMY_KEY,
        "name": models.name(trial.item, wire),
        "wire": wire,
        "stream": trial.stream,
        "temperature": trial.item.temperature,
        "timeout": timeout and timeout * models.time_scale,
    }
