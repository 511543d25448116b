"""The app behind ag-ui-adk's endpoint."""

from ag_ui_adk import (  # type: ignore[import-untyped]
    ADKAgent,
    AGUIToolset,
    add_adk_fastapi_endpoint,
)
from fastapi import FastAPI
from google.adk.agents import LlmAgent

from arena.adapter import Serving, Task
from frameworks.shared.asgi import Listener

from . import adapter


def run(task: Task) -> Serving:
    app, server = adapter.app_for(task), FastAPI()
    if "ag_ui_client_tools" in task.needs:
        assert isinstance(app.root_agent, LlmAgent)
        app.root_agent.tools.append(AGUIToolset())
    add_adk_fastapi_endpoint(server, ADKAgent.from_app(app, user_id=adapter.USER), path="/")
    return Listener().serve(server)
