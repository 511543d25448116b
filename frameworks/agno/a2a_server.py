"""An AgentOS with the A2A interface."""

from agno.agent import Agent
from agno.db.sqlite import SqliteDb
from agno.os import AgentOS

from arena.adapter import Serving, Task
from frameworks.shared.asgi import Listener

from . import adapter


def run(task: Task) -> Serving:
    keeps = "a2a_context" in task.needs
    db = SqliteDb(db_file=str(task.state_dir / "agno.db")) if keeps else None
    agent = Agent(name="Assistant", db=db, add_history_to_context=keeps, **adapter.settings(task))
    system = AgentOS(agents=[agent], a2a_interface=True, telemetry=False)
    return Listener().serve(system.get_app(), f"/a2a/agents/{agent.id}")
