"""Tools from an MCP server, through a workbench."""

from autogen_agentchat.agents import AssistantAgent
from autogen_ext.tools.mcp import McpWorkbench, StdioServerParams, StreamableHttpServerParams

from arena.adapter import Answer, Task

from .adapter import complete
from .models import model_client


async def run(task: Task) -> Answer:
    assert task.mcp
    server = (
        StreamableHttpServerParams(url=task.mcp.url)
        if task.mcp.url
        else StdioServerParams(command=task.mcp.command, args=task.mcp.args)
    )
    async with McpWorkbench(server) as workbench:
        agent = AssistantAgent(
            "assistant",
            model_client(task.model),
            workbench=workbench,
            system_message=task.system_prompt or None,
            max_tool_iterations=task.step_limit,
            model_client_stream=task.model.stream,
        )
        return await complete(agent, task)
