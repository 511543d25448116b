"""An agent with a shell, on the local client. Skills, memory and code all need one."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from agents.sandbox import (
    LocalSnapshot,
    Manifest,
    MemoryGenerateConfig,
    MemoryReadConfig,
    SandboxAgent,
    SandboxPathGrant,
    SandboxRunConfig,
)
from agents.sandbox.capabilities import Capabilities, Capability, Memory, Shell, Skills
from agents.sandbox.entries import LocalDir
from agents.sandbox.sandboxes.unix_local import UnixLocalSandboxClient

from arena.adapter import Task

from .model import connect


def sandbox_agent(task: Task, **options: Any) -> SandboxAgent[Any]:
    # The defaults, and live updates of the memory, take a tool that only Responses can carry.
    on_responses = task.model.wire == "responses"
    capabilities: list[Capability] = Capabilities.default() if on_responses else [Shell()]
    if task.skills:
        grant = SandboxPathGrant(path=str(task.skills), read_only=True)
        options["default_manifest"] = Manifest(extra_path_grants=(grant,))
        capabilities.append(Skills(from_=LocalDir(src=task.skills)))
    if task.memory:
        # Two further agents write it when the session closes, with such tools too.
        responses = replace(task.model, wire="responses", base_url=f"{task.harness_url}/v1")
        writer = connect(replace(task, model=responses))
        writing = MemoryGenerateConfig(phase_one_model=writer, phase_two_model=writer)
        reading = MemoryReadConfig(live_update=on_responses)
        capabilities.append(Memory(read=reading, generate=writing))
    return SandboxAgent(capabilities=capabilities, **options)


@asynccontextmanager
async def workspace(task: Task) -> AsyncIterator[SandboxRunConfig]:
    client = UnixLocalSandboxClient()
    if task.tuned and "code_execution" in task.needs:
        client = UnixLocalSandboxClient(inherit_host_environment=False)
    if task.memory is None:
        yield SandboxRunConfig(client=client)
        return
    snapshot = LocalSnapshot(id=task.memory.user, base_path=task.state_dir)
    session = await client.create(snapshot=snapshot)
    try:
        async with session:
            yield SandboxRunConfig(session=session)
    finally:
        await client.delete(session)


async def records(config: SandboxRunConfig) -> list[str]:
    assert config.session
    files = await config.session.ls("memories/raw_memories")
    return [(await config.session.read(Path(each.path))).read().decode() for each in files]
