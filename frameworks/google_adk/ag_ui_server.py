"""The app behind ag-ui-adk's endpoint."""

from ag_ui_adk import (  # type: ignore[import-untyped]
    ADKAgent,
    AGUIToolset,
    add_adk_fastapi_endpoint,
)
from fastapi import FastAPI

from arena.adapter import Serving, Task
from frameworks.shared.asgi import Listener

from . import adapter


def run(task: Task) -> Serving:
    agent = adapter.llm_agent(task, task.system_prompt, task.tools, name="assistant")
    if "ag_ui_client_tools" in task.needs:
        agent.tools.append(AGUIToolset())
    app = FastAPI()
    served = ADKAgent.from_app(adapter.app_for(agent, task), user_id=adapter.USER)
    add_adk_fastapi_endpoint(app, served, path="/")
    return Listener().serve(app)
