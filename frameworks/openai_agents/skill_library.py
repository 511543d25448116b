"""Skills from a folder. Only a sandbox agent has them, and it opens them with its shell."""

from agents import RunConfig
from agents.sandbox import Manifest, SandboxAgent, SandboxPathGrant, SandboxRunConfig
from agents.sandbox.capabilities import Shell, Skills
from agents.sandbox.entries import LocalDir
from agents.sandbox.sandboxes.unix_local import UnixLocalSandboxClient

from arena.adapter import Answer, Task

from .adapter import answer, declare, drive
from .model import connect, settings


async def run(task: Task) -> Answer:
    grant = SandboxPathGrant(path=str(task.skills), read_only=True)
    agent: SandboxAgent[object] = SandboxAgent(
        name="Assistant",
        instructions=task.system_prompt,
        model=connect(task),
        model_settings=settings(task),
        tools=[declare(tool, task) for tool in task.tools],
        default_manifest=Manifest(extra_path_grants=(grant,)),
        capabilities=[Shell(), Skills(from_=LocalDir(src=task.skills))],
    )
    config = RunConfig(sandbox=SandboxRunConfig(client=UnixLocalSandboxClient()))
    return answer(await drive(agent, task.input, task, run_config=config))
