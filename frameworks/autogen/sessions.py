"""Several user turns: AutoGen hands over the agent's state, and the caller keeps it."""

import json

from arena.adapter import Answer, Task

from . import adapter


async def run(task: Task) -> Answer:
    agent = adapter.build(task)
    saved = task.state_dir / "agent.json"
    if saved.exists():
        await agent.load_state(json.loads(saved.read_text()))
    answer = await adapter.run(agent, task)
    saved.write_text(json.dumps(await agent.save_state()))
    return answer
