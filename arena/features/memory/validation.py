"""Whether an item's conversations and its checks on memory fit together."""

from collections.abc import Iterator

from arena.features.memory.keys import conversation_problems
from arena.scenario.items import Item

_CHECKS = {"remembered": "chat", "not_remembered": "chat", "source_told": "inspect"}
"""Each with the action of the conversation that it looks at."""
_APART = (
    *("answer", "faults", "kills", "turns", "reuse", "reruns", "team"),
    *("mcp", "skills", "sandbox", "tracing", "served"),
    *("rules", "output_schema", "approvals", "fallback"),
)


def memory_problems(item: Item) -> Iterator[str]:
    checks = [check for check in item.checks if str(check.get("type")) in _CHECKS]
    if not item.conversations:
        if checks or any(need.startswith("memory") for need in item.needs):
            yield "it tests memory, but has no `conversations`; add them"
        return
    yield from conversation_problems(item.conversations, item.input)
    for key in _APART:
        if getattr(item, key):
            yield f"`conversations` do not go with `{key}`; remove one"
    if all(check["type"] == "not_remembered" for check in checks):
        yield "a memory that keeps nothing would pass; add a check `remembered`"
    for check in checks:
        kind, number, value = check["type"], check.get("conversation"), check.get("value")
        if type(number) is not int or not isinstance(value, str):
            continue  # Reported where the check is read.
        numbered = dict(enumerate(item.conversations, 1))
        if number not in numbered or numbered[number].action != _CHECKS[kind]:
            yield f"the check {kind} needs the number, from 1, of a conversation to {_CHECKS[kind]}"
            continue
        earlier = item.conversations[: number - 1]
        said = [item.input, *(each.message + each.reply for each in earlier)] if earlier else []
        if not any(value in text for text in said) or value in numbered[number].message:
            yield f"the check {kind} needs a value said before conversation {number}, and not in it"
        elif kind == "remembered" and not any(
            each.remember.get(subject) == value
            for each in earlier
            for subject in numbered[number].recall
        ):
            yield f"conversation {number} never asks for {value}; add its subject to `recall`"
