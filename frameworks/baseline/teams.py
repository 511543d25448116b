"""A hand-written pipeline: one loop for each role, on what the role before it said."""

from dataclasses import replace

from arena.adapter import Answer, Task, Usage

from . import adapter


def run(task: Task) -> Answer:
    assert task.team
    text, prompt_tokens, completion_tokens = task.input, 0, 0
    for role in task.team.roles:
        part = replace(task, system_prompt=role.instructions, input=text, tools=role.tools)
        answer = adapter.run(part)
        assert isinstance(answer, Answer) and answer.usage
        text = answer.value
        prompt_tokens += answer.usage.prompt_tokens
        completion_tokens += answer.usage.completion_tokens
    return Answer(text, Usage(prompt_tokens, completion_tokens))
