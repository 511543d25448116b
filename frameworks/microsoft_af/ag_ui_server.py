"""The agent behind an AG-UI endpoint on FastAPI."""

from agent_framework.ag_ui import add_agent_framework_fastapi_endpoint
from fastapi import FastAPI

from arena.adapter import Serving, Task
from frameworks.shared.asgi import Listener

from . import adapter


def run(task: Task) -> Serving:
    app = FastAPI()
    add_agent_framework_fastapi_endpoint(app, adapter.agent_for(task), "/", single_user=True)
    return Listener().serve(app)
