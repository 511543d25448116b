"""What checks share in telling `validate` why they cannot be judged."""

from collections.abc import Sequence

from arena.errors import suggest
from arena.scenario.items import Item

UNREACHABLE = "it can never be reached"


def empty(**texts: str | Sequence[str]) -> list[str]:
    """Takes, by key, each text or list of texts that is looked for. An empty one is anywhere."""
    return [
        f"`{key}` is empty, or holds an empty text; give something to look for"
        for key, text in texts.items()
        if not text or not all(text)
    ]


def negative(**numbers: float | None) -> list[str]:
    return [f"{key} cannot be negative" for key, number in numbers.items() if (number or 0) < 0]


def lacking(*pairs: tuple[object, str]) -> list[str]:
    """Takes what the check judges: each part of the item, with its name in words.

    Without one, the verdict would be the same for every subject, and other misfits are moot.
    """
    lacks = " and ".join(words for part, words in pairs if not part)
    if not lacks:
        return []
    return [f"it has nothing to judge; give the item {lacks}, or remove the check"]


def unknown_tool(item: Item, name: str) -> list[str]:
    if item.tool(name):
        return []
    return [f"{name!r} is not a tool of this item; {suggest(name, (t.name for t in item.tools))}"]


def called(item: Item, name: str) -> list[str]:
    """For a check that waits for a call of this tool."""
    if item.tool(name) and name not in item.called:
        return [f"{UNREACHABLE}: the script never calls {name!r}; add that call"]
    return unknown_tool(item, name)


def calls_a_tool(item: Item) -> bool:
    """A real model may make a call that the script does not."""
    return any(tool.name in item.called or not item.scripted_only for tool in item.tools)
