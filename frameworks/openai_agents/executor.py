"""Code in the host's shell, through a sandbox agent on the local client."""

from agents import RunConfig
from agents.sandbox import SandboxAgent, SandboxRunConfig
from agents.sandbox.capabilities import Shell
from agents.sandbox.sandboxes.unix_local import UnixLocalSandboxClient

from arena.adapter import Answer, Task

from .adapter import answer, drive
from .model import connect, settings


async def run(task: Task) -> Answer:
    agent: SandboxAgent[object] = SandboxAgent(
        name="Assistant",
        instructions=task.system_prompt,
        model=connect(task),
        model_settings=settings(task),
        capabilities=[Shell()],
    )
    client = UnixLocalSandboxClient()
    if task.tuned:
        client = UnixLocalSandboxClient(inherit_host_environment=False)
    config = RunConfig(sandbox=SandboxRunConfig(client=client))
    return answer(await drive(agent, task.input, task, run_config=config))
