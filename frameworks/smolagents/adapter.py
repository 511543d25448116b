"""smolagents' `ToolCallingAgent`, or its `CodeAgent` in the variant `smolagents_code`."""

from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from smolagents import CodeAgent, MultiStepAgent, PythonInterpreterTool, Tool, ToolCallingAgent  # type: ignore[import-untyped]

from arena.adapter import Answer, Role, Task

from .models import connect
from .runs import complete
from .tools import TypedAnswer, declare

KINDS = {"": ToolCallingAgent, "smolagents_code": CodeAgent}


def build(task: Task, *served: Tool) -> MultiStepAgent:
    options: dict[str, Any] = {}
    if task.tracing:
        from .traced import instrument

        instrument(task)
    if task.rules:
        from .governance import required_calls

        options["final_answer_checks"] = [required_calls(task)]
    if task.team is None:
        return _agent(task, *served, **options)
    first, *others = task.team.roles
    managed = [_member(role, replace(task, output_schema=None)) for role in others]
    return _member(first, task, managed_agents=managed, **options)


def run(agent: MultiStepAgent, task: Task) -> Answer:
    with ExitStack() as stack:
        if task.mcp:
            from .mcp_tools import client

            # A server's tools exist only while its client is open.
            agent = build(task, *stack.enter_context(client(task.mcp)))
        if "conversation" in task.needs:
            from .sessions import continued

            stack.enter_context(continued(agent, task))
        with task.on_cancel(agent.interrupt):
            answer = complete(agent, task)
    # Each agent counts only its own steps, and nothing totals a team's.
    return Answer(answer.value) if task.team else answer


def _member(role: Role, task: Task, **options: Any) -> MultiStepAgent:
    own = replace(task, system_prompt=role.instructions, tools=role.tools)
    return _agent(own, name=role.name, description=role.description, **options)


def _agent(task: Task, *served: Tool, **options: Any) -> MultiStepAgent:
    kind, tools = KINDS[task.variant], [*map(declare, task.tools), *served]
    limit = {"timeout_seconds": task.code_seconds} if task.code_seconds else {}
    if kind is CodeAgent:
        options["executor_kwargs"] = limit
        if task.tuned:
            options["max_print_outputs_length"] = 1_000_000
    elif any(need.startswith("code_") for need in task.needs):
        tools.append(PythonInterpreterTool(**limit))
    if task.output_schema:
        tools.append(TypedAnswer(task.output_schema))
    return kind(
        tools=tools,
        model=connect(task),
        instructions=task.system_prompt,
        max_steps=task.step_limit,
        stream_outputs=task.model.stream,
        **options,
    )
