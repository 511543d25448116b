"""A sandbox agent's Memory. Two further agents write it when the sandbox session closes."""

from dataclasses import replace
from pathlib import Path

from agents import RunConfig
from agents.sandbox import (
    LocalSnapshot,
    MemoryGenerateConfig,
    MemoryReadConfig,
    SandboxRunConfig,
)
from agents.sandbox.capabilities import Memory
from agents.sandbox.sandboxes.unix_local import UnixLocalSandboxClient

from arena.adapter import Answer, Task

from .adapter import answer, drive
from .model import connect
from .sandbox_agent import sandbox_agent


async def run(task: Task) -> Answer:
    assert task.memory
    # The writers have tools that only the Responses API can carry.
    responses = replace(task.model, wire="responses", base_url=f"{task.harness_url}/v1")
    writer = connect(replace(task, model=responses))
    memory = Memory(
        read=MemoryReadConfig(live_update=task.model.wire == "responses"),
        generate=MemoryGenerateConfig(phase_one_model=writer, phase_two_model=writer),
    )
    agent = sandbox_agent(task, memory)
    client = UnixLocalSandboxClient()
    snapshot = LocalSnapshot(id=task.memory.user, base_path=task.state_dir)
    sandbox = await client.create(snapshot=snapshot)
    try:
        async with sandbox:
            if task.memory.action == "inspect":
                files = await sandbox.ls("memories/raw_memories")
                return Answer([(await sandbox.read(Path(f.path))).read().decode() for f in files])
            config = RunConfig(sandbox=SandboxRunConfig(session=sandbox), group_id=task.session)
            return answer(await drive(agent, task.input, task, run_config=config))
    finally:
        await client.delete(sandbox)
