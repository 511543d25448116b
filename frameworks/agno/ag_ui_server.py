"""An AgentOS with the AGUI interface."""

from agno.agent import Agent
from agno.db.sqlite import SqliteDb
from agno.os import AgentOS
from agno.os.interfaces.agui import AGUI

from arena.adapter import Serving, Task
from frameworks.shared.asgi import Listener

from . import adapter


def run(task: Task) -> Serving:
    db = SqliteDb(db_file=str(task.state_dir / "agno.db"))
    agent = Agent(db=db, add_history_to_context=True, **adapter.settings(task))
    system = AgentOS(agents=[agent], interfaces=[AGUI(agent=agent)], telemetry=False)
    return Listener().serve(system.get_app(), "/agui")
