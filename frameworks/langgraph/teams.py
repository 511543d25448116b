"""Teams in LangGraph: agents as the nodes of a graph, and Deep Agents' subagents."""

from collections.abc import Callable
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from deepagents.backends import StateBackend
from deepagents.middleware import SubAgentMiddleware
from langchain.tools import BaseTool, ToolRuntime, tool
from langchain_core.messages import ToolMessage
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command

from arena.adapter import Role, Task


def team(task: Task, assemble: Callable[..., Any], checkpointer: Any) -> Any:
    """Only the outermost graph has the checkpointer, which those inside it inherit."""
    assert task.team
    first, *others = roles = task.team.roles

    def agent(role: Role, **options: Any) -> Any:
        own = replace(task, system_prompt=role.instructions, tools=role.tools)
        return assemble(own, **options)

    if task.team.style == "agent_as_tool":
        subagents: list[Any] = [
            {"name": role.name, "description": role.description, "runnable": agent(role)}
            for role in others
        ]
        delegation = SubAgentMiddleware(backend=StateBackend(), subagents=subagents)
        return agent(first, extra=[delegation], checkpointer=checkpointer)
    graph = StateGraph(MessagesState)
    if task.team.style == "pipeline":
        graph.add_sequence([(role.name, agent(role)) for role in roles])
    else:
        for role, taker in zip_longest(roles, others):
            graph.add_node(role.name, agent(role, tools=[handoff(taker)] if taker else []))
    return graph.add_edge(START, first.name).compile(checkpointer)


def handoff(taker: Role) -> BaseTool:
    @tool(f"transfer_to_{taker.name}", description=taker.description)
    def transfer(runtime: ToolRuntime[Any]) -> Command[Any]:
        done = ToolMessage(f"Transferred to {taker.name}", tool_call_id=runtime.tool_call_id)
        messages = [*runtime.state["messages"], done]
        return Command(goto=taker.name, graph=Command.PARENT, update={"messages": messages})

    return transfer
