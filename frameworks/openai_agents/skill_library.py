"""Skills from a folder. Only a sandbox agent has them, and it opens them with its shell."""

from agents import RunConfig
from agents.sandbox import Manifest, SandboxPathGrant, SandboxRunConfig
from agents.sandbox.capabilities import Skills
from agents.sandbox.entries import LocalDir
from agents.sandbox.sandboxes.unix_local import UnixLocalSandboxClient

from arena.adapter import Answer, Task

from .adapter import answer, drive
from .sandbox_agent import sandbox_agent


async def run(task: Task) -> Answer:
    grant = SandboxPathGrant(path=str(task.skills), read_only=True)
    skills = Skills(from_=LocalDir(src=task.skills))
    agent = sandbox_agent(task, skills, default_manifest=Manifest(extra_path_grants=(grant,)))
    config = RunConfig(sandbox=SandboxRunConfig(client=UnixLocalSandboxClient()))
    return answer(await drive(agent, task.input, task, run_config=config))
