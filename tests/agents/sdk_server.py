"""An echo agent in the official a2a-sdk's server, of whichever version is installed."""

import socket
from importlib.metadata import version

import uvicorn
from a2a import types
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater

OLD = version("a2a-sdk").startswith("0.")
if OLD:
    from a2a.server.apps import A2AStarletteApplication
    from a2a.utils import new_task
else:
    from a2a.helpers import new_task_from_user_message as new_task
    from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
    from starlette.applications import Starlette

SAID = {}


def parts(text):
    return [types.Part(root=types.TextPart(text=text)) if OLD else types.Part(text=text)]


class Echo(AgentExecutor):
    async def execute(self, context, event_queue):
        task, text = new_task(context.message), context.get_user_input()
        await event_queue.enqueue_event(task)
        updater = TaskUpdater(event_queue, task.id, task.context_id)
        if text == "fail":
            return await updater.failed(updater.new_agent_message(parts("As asked.")))
        await updater.start_work()
        SAID.setdefault(task.context_id, []).append(text)
        for number, piece in enumerate(SAID[task.context_id]):
            await updater.add_artifact(parts(piece), "echo", append=number > 0)
        return await updater.complete()

    async def cancel(self, context, event_queue):
        raise NotImplementedError


def app(url):
    interface = {"url": url, "protocol_binding": "JSONRPC", "protocol_version": "1.0"}
    card = types.AgentCard(
        name="Echo",
        description="Repeats a context.",
        version="1",
        default_input_modes=["text/plain"],
        default_output_modes=["text/plain"],
        capabilities={"streaming": True},
        skills=[{"id": "echo", "name": "Echo", "description": "Repeats.", "tags": ["echo"]}],
        **({"url": url} if OLD else {"supported_interfaces": [interface]}),
    )
    if OLD:
        handler = DefaultRequestHandler(Echo(), InMemoryTaskStore())
        return A2AStarletteApplication(card, handler).build()
    calls = create_jsonrpc_routes(DefaultRequestHandler(Echo(), InMemoryTaskStore(), card), "/")
    return Starlette(routes=[*create_agent_card_routes(card), *calls])


if __name__ == "__main__":
    listener = socket.create_server(("127.0.0.1", 0))
    address = f"http://127.0.0.1:{listener.getsockname()[1]}/"
    print(address, flush=True)
    uvicorn.Server(uvicorn.Config(app(address), log_level="error")).run([listener])
