"""Skills from a folder, as a toolset."""

from google.adk.runners import InMemoryRunner
from google.adk.skills import load_skills_from_dir
from google.adk.tools.skill_toolset import SkillDiscoveryMode, SkillToolset

from arena.adapter import Answer, Task

from . import adapter


async def run(task: Task) -> Answer:
    assert task.skills
    mode = SkillDiscoveryMode.EAGER if task.tuned else SkillDiscoveryMode.LAZY
    agent = adapter.llm_agent(task, task.system_prompt, task.tools, name="assistant")
    agent.tools.append(SkillToolset(load_skills_from_dir(task.skills), discovery_mode=mode))
    return await adapter.run(InMemoryRunner(app=adapter.app_for(agent, task)), task)
