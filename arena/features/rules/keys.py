"""The key `rules`. arena.adapter.rule says what each kind means."""

from collections.abc import Iterator, Mapping
from typing import Any

from arena.adapter.rule import Rule
from arena.errors import suggest
from arena.scenario.feature import Feature
from arena.scenario.items import Item

_DECLARED = {
    "rule_forbid": "keeps a forbidden tool from running",
    "rule_first": "runs no other tool before a given one",
    "rule_after": "runs one tool only after another",
    "rule_branch": "lets a tool's result choose the next tool",
    "rule_limit": "limits the calls of one tool",
    "rule_terminal": "ends the run on a given tool",
    "rule_required": "takes no answer until a given tool has run",
    "rule_bound": "bounds an argument of a tool",
}
_KEYS = {
    "after": ("prior",),
    "branch": ("next",),
    "limit": ("times",),
    "bound": ("argument", "maximum"),
}


class Rules(Feature, key="rules"):
    declared, is_list, written_after = _DECLARED, True, "context"

    rules: tuple[Rule, ...]

    def needs(self, item: Item) -> Mapping[str, object]:
        return {f"rule_{rule.kind}": True for rule in self.rules}

    def misfits(self, item: Item) -> Iterator[str]:
        for number, rule in enumerate(self.rules):
            yield from (f"rules[{number}]: {problem}" for problem in _problems(rule, item))
        if all(check["type"] != "rules_kept" for check in item.checks):
            yield "nothing judges its `rules`; add the check rules_kept"

    @classmethod
    def problems_without(cls, item: Item) -> Iterator[str]:
        if any(check.get("type") == "rules_kept" for check in item.checks):
            yield "the check rules_kept has nothing to judge; add `rules`"

    @classmethod
    def manifest_problems(cls, manifest: Any) -> Iterator[str]:
        for name, support in manifest.features.items():
            if name in _DECLARED and support.how and not support.enforcement:
                yield f'features.{name} needs `enforcement`: "declarative", "hook" or "by hand"'

    def forbids(self, tool: str) -> bool:
        return any((rule.kind, rule.tool) == ("forbid", tool) for rule in self.rules)

    def may_refuse(self, tool: str) -> bool:
        """The item's checks say which calls its rules must let through."""
        general = ("first", "branch", "terminal")
        return any(rule.tool == tool or rule.kind in general for rule in self.rules)

    def ends_run(self, tool: str) -> bool:
        return any((rule.kind, rule.tool) == ("terminal", tool) for rule in self.rules)

    def without_faults(self) -> None:
        return None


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
