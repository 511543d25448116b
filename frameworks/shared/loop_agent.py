"""The controls' one agent. Each feature of the task adds its tools, or its side of the loop.

A part is imported only when it is needed, so that the plain loop starts as fast as it can.
"""

from contextlib import ExitStack
from dataclasses import replace
from functools import cache

from arena.adapter import Answer, Paused, Task
from frameworks.shared.loop import Loop
from frameworks.shared.loop_model import Ask
from frameworks.shared.loop_tuned import tuned_sides


def run_agent(task: Task, ask: Ask) -> Answer | Paused:
    if task.memory:
        from frameworks.shared.loop_memory import with_memory

        return with_memory(task, lambda noted: run_agent(replace(noted, memory=None), ask))
    with ExitStack() as stack:
        if task.mcp:
            from frameworks.shared.loop_mcp import with_mcp_tools

            task = stack.enter_context(with_mcp_tools(task))
        if task.skills:
            from frameworks.shared.loop_skills import with_skills

            task = with_skills(task)
        if any(need.startswith("code_") for need in task.needs):
            from frameworks.shared.loop_code import with_executor

            task = with_executor(task)
        return loop_for(task, ask).run()


def loop_for(task: Task, ask: Ask) -> Loop:
    return _joined((*_sides(task), *tuned_sides(task), Loop))(task, ask)


def _sides(task: Task) -> list[type[Loop]]:
    sides: list[type[Loop]] = []
    if task.tracing:
        from frameworks.shared.loop_spans import TracedLoop

        sides.append(TracedLoop)
    if task.rules:
        from frameworks.shared.loop_rules import RuledLoop

        sides.append(RuledLoop)
    if task.team:
        from frameworks.shared.loop_teams import STYLES

        sides.append(STYLES[task.team.style])
    if task.compaction:
        from frameworks.shared.loop_history import ShortenedLoop

        sides.append(ShortenedLoop)
    return sides


@cache
def _joined(sides: tuple[type[Loop], ...]) -> type[Loop]:
    return type("Agent", sides, {})
