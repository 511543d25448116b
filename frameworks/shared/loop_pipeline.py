"""A hand-written pipeline: one loop for each role, on what the role before it said."""

from collections.abc import Callable
from dataclasses import replace

from arena.adapter import Answer, Paused, Task, Usage


def run_pipeline(task: Task, run_role: Callable[[Task], Answer | Paused]) -> Answer:
    assert task.team
    text, prompt_tokens, completion_tokens = task.input, 0, 0
    for role in task.team.roles:
        part = replace(task, system_prompt=role.instructions, input=text, tools=role.tools)
        answer = run_role(part)
        assert isinstance(answer, Answer) and answer.usage
        text = answer.value
        prompt_tokens += answer.usage.prompt_tokens
        completion_tokens += answer.usage.completion_tokens
    return Answer(text, Usage(prompt_tokens, completion_tokens))
