"""The process that runs the framework code."""

import asyncio
import inspect
import json
import os
import sys
import traceback
from dataclasses import asdict, is_dataclass
from typing import Any

from arena.adapter import Paused, Task
from arena.adapter.transport import post


def work(run: Any, build: Any = None) -> None:
    """Takes tasks from the replay server until it has no more."""
    report: dict[str, Any] = {"ready": True}
    with asyncio.Runner() as runner:
        while order := post(f"{sys.argv[2]}/next/{os.getpid()}", report):
            task = Task.from_json(order)
            try:
                if inspect.iscoroutinefunction(run):
                    result = runner.run(run_async(run, build, task))
                else:
                    result = run(build(task), task) if build else run(task)
                if isinstance(result, Paused):
                    report = {"paused": list(result.calls)}
                else:
                    report = {"answer": result.value, "usage": result.usage}
                report = json.loads(json.dumps(report, default=as_data))
            except (Exception, asyncio.CancelledError) as error:
                trace = traceback.format_exc(limit=-8)
                report = {"error": f"{type(error).__name__}: {error}", "trace": trace}


async def run_async(run: Any, build: Any, task: Task) -> Any:
    if build is None:
        return await run(task)
    agent = build(task)
    return await run(await agent if inspect.iscoroutine(agent) else agent, task)


def as_data(value: Any) -> Any:
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", exclude_unset=True)
    return asdict(value) if is_dataclass(value) and not isinstance(value, type) else str(value)
