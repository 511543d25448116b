"""Code in the host's shell, through a sandbox agent on the local client."""

from agents import RunConfig
from agents.sandbox import SandboxRunConfig
from agents.sandbox.sandboxes.unix_local import UnixLocalSandboxClient

from arena.adapter import Answer, Task

from .adapter import answer, drive
from .sandbox_agent import sandbox_agent


async def run(task: Task) -> Answer:
    agent = sandbox_agent(task)
    client = UnixLocalSandboxClient()
    if task.tuned:
        client = UnixLocalSandboxClient(inherit_host_environment=False)
    config = RunConfig(sandbox=SandboxRunConfig(client=client))
    return answer(await drive(agent, task.input, task, run_config=config))
