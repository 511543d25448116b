"""A Starlette route that hands each request to `AGUIAdapter`."""

from pydantic_ai.ui.ag_ui import AGUIAdapter
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from arena.adapter import Serving, Task
from frameworks.shared.asgi import Listener

from . import adapter


def run(task: Task) -> Serving:
    agent = adapter.build(task)

    async def run_agent(request: Request) -> Response:
        return await AGUIAdapter.dispatch_request(request, agent=agent)

    return Listener().serve(Starlette(routes=[Route("/", run_agent, methods=["POST"])]))
