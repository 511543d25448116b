"""The graph behind ag-ui-langgraph's endpoint, with CopilotKit's middleware."""

from ag_ui_langgraph import add_langgraph_fastapi_endpoint  # type: ignore[import-untyped]
from copilotkit import CopilotKitMiddleware, LangGraphAGUIAgent
from fastapi import FastAPI
from langgraph.checkpoint.memory import InMemorySaver

from arena.adapter import Serving, Task
from frameworks.shared.asgi import Listener
from frameworks.shared.policy import Policy

from .adapter import assemble


def run(task: Task) -> Serving:
    graph = assemble(
        task, Policy(task), extra=[CopilotKitMiddleware()], checkpointer=InMemorySaver()
    )
    app = FastAPI()
    add_langgraph_fastapi_endpoint(app, LangGraphAGUIAgent(name="assistant", graph=graph), "/")
    return Listener().serve(app)
