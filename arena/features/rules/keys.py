"""Whether an item's `rules` make sense. arena.adapter.rule says what each kind means."""

from collections.abc import Iterator

from arena.adapter.rule import Rule
from arena.errors import suggest
from arena.scenario.items import Item

_KEYS = {
    "after": ("prior",),
    "branch": ("next",),
    "limit": ("times",),
    "bound": ("argument", "maximum"),
}


def rule_problems(item: Item) -> Iterator[str]:
    for number, rule in enumerate(item.rules):
        yield from (f"rules[{number}]: {problem}" for problem in _problems(rule, item))
    checked = any(check["type"] == "rules_kept" for check in item.checks)
    if item.rules and not checked:
        yield "nothing judges its `rules`; add the check rules_kept"
    if checked and not item.rules:
        yield "the check rules_kept has nothing to judge; add `rules`"


def _problems(rule: Rule, item: Item) -> Iterator[str]:
    blank = Rule(rule.kind, rule.tool)
    for kind, keys in _KEYS.items():
        for key in keys:
            given = getattr(rule, key) != getattr(blank, key)
            if kind == rule.kind and not given:
                yield f"a rule of the kind {kind} needs `{key}`; add it"
            if kind != rule.kind and given:
                yield f"`{key}` belongs to the kind {kind}; remove it"
    if rule.times < 0:
        yield "times must be at least 1"
    names = [tool.name for tool in item.tools]
    for name in (rule.tool, *filter(None, [rule.prior]), *rule.next.values()):
        if name not in names:
            yield f"{name!r} is not a tool of this item; {suggest(name, names)}"
    if rule.argument and (tool := item.tool(rule.tool)):
        declared = tool.parameters.get("properties", {})
        if rule.argument not in declared:
            cure = suggest(rule.argument, declared)
            yield f"{rule.tool} has no argument {rule.argument!r}; {cure}"
