"""Rules on tools in CrewAI: settings of a tool, tool-call hooks and a task's guardrail."""

from typing import Any

from crewai import Crew, hooks
from crewai import Task as CrewTask
from crewai.utilities.string_utils import sanitize_tool_name

from arena.adapter import Answer, Task
from frameworks.shared.policy import Policy, rules_of, with_bounds

from . import adapter


def run(task: Task) -> Answer:
    policy = Policy(task, declared=("limit", "terminal", "bound"))
    names = {sanitize_tool_name(tool.name): tool.name for tool in task.tools}

    def before(call: hooks.ToolCallHookContext) -> bool | None:
        name = names.get(call.tool_name, call.tool_name)
        return False if policy.refusal(name, call.tool_input) else None

    def after(call: hooks.ToolCallHookContext) -> None:
        policy.record(names.get(call.tool_name, call.tool_name), call.tool_result or "")

    def guardrail(output: object) -> tuple[bool, Any]:
        unmet = policy.unmet()
        return (False, unmet) if unmet else (True, output)

    agent = adapter.build(with_bounds(task))
    for tool in agent.tools or ():
        tool.result_as_answer = tool.name in rules_of(task, "terminal")
        if limit := rules_of(task, "limit").get(tool.name):
            tool.max_usage_count = limit.times
    assignment = CrewTask(
        description=task.input, expected_output="The answer.", agent=agent, guardrail=guardrail
    )
    crew = Crew(agents=[agent], tasks=[assignment], stream=task.model.stream)
    hooks.register_before_tool_call_hook(before)
    hooks.register_after_tool_call_hook(after)
    try:
        return adapter.kickoff(crew, task)
    finally:
        hooks.unregister_before_tool_call_hook(before)
        hooks.unregister_after_tool_call_hook(after)
