"""A Flow behind ag-ui-crewai's endpoint."""

import asyncio
from typing import Any

from ag_ui_crewai import (  # type: ignore[import-untyped]
    CopilotKitState,
    add_crewai_flow_fastapi_endpoint,
    copilotkit_stream,
)
from crewai.flow.flow import Flow, start
from fastapi import FastAPI
from litellm import acompletion

from arena.adapter import Serving, Task
from frameworks.shared.asgi import Listener

from . import adapter

ROUTES = {"chat": "openai/", "responses": "openai/responses/", "messages": "anthropic/"}


def run(task: Task) -> Serving:
    class AgentFlow(Flow[CopilotKitState]):
        """The agent's own tools run on the server."""

        @start()
        async def reply(self) -> None:
            # CrewAI wants `content` even on a message that holds only calls.
            messages: Any = [{"content": None, **message} for message in self.state.messages]
            output: Any = await asyncio.to_thread(adapter.hire(task).kickoff, messages)
            self.state.messages.append({"role": "assistant", "content": output.raw})

    class ActionFlow(Flow[CopilotKitState]):
        """An Agent cannot take the client's tools, so the docs offer them to the model directly."""

        @start()
        async def reply(self) -> None:
            stream = await acompletion(
                model=ROUTES[task.model.wire] + task.model.name,
                base_url=task.model.base_url,
                api_key=task.model.api_key,
                temperature=task.model.temperature,
                messages=[{"role": "system", "content": task.system_prompt}, *self.state.messages],
                tools=self.state.copilotkit.actions,
                stream=True,
            )
            self.state.messages.append((await copilotkit_stream(stream)).choices[0].message)

    app = FastAPI()
    flow = ActionFlow() if "ag_ui_client_tools" in task.needs else AgentFlow()
    add_crewai_flow_fastapi_endpoint(app, flow, "/")
    return Listener().serve(app)
