"""Whether an item's `approvals`, `delivery` and `resume_wire` have anything to act on."""

from collections.abc import Iterator

from arena.errors import suggest
from arena.scenario.items import Item
from arena.scenario.schedule import Approval
from arena.scenario.script import ScriptedCall
from arena.schema import same_json
from arena.schema.parameters import unknown_members


def approval_problems(item: Item) -> Iterator[str]:
    for number, rule in enumerate(item.schedule.approvals):
        yield from (f"approvals[{number}]: {problem}" for problem in _problems(rule, item))
    if not item.gated:
        for key, given in (
            ("delivery", item.schedule.delivery != "any"),
            ("resume_wire", item.schedule.resume_wire),
        ):
            if given:
                yield f"`{key}` needs a pause, and the script calls no gated tool; add such a call"
    if item.schedule.delivery == "message" and not item.schedule.turns:
        yield 'delivery "message" needs `turns`; add the message to send'


def may_run(call: ScriptedCall, item: Item) -> bool:
    """False if a sound agent can never run it, since it is forbidden or no rule approves it."""
    if any(each.forbids(call.name) for each in item.features):
        return False
    tool = item.tool(call.name)
    approving = (
        rule for rule in item.schedule.approvals if rule.approve and rule.tool in (None, call.name)
    )
    return not (tool and tool.approval) or any(_may_fit(rule, call) for rule in approving)


def _may_fit(rule: Approval, call: ScriptedCall) -> bool:
    """A member that the call leaves out may be shown with its default."""
    asked, wanted = call.parsed or {}, rule.arguments or {}
    return any(
        all(same_json(asked.get(key, value), value) for key, value in each.items())
        for each in (wanted, wanted | (rule.edit or {}))
    )


def _problems(rule: Approval, item: Item) -> Iterator[str]:
    if rule.edit is not None and not rule.approve:
        yield "a refused call is not edited; remove `edit`, or approve it"
    if rule.tool is not None and item.tool(rule.tool) is None:
        cure = suggest(rule.tool, (tool.name for tool in item.tools))
        yield f"{rule.tool!r} is not a tool of this item; {cure}"
        return
    gated = [tool for tool in item.tools if tool.approval and rule.tool in (None, tool.name)]
    if not gated:
        yield f"{rule.tool or 'the tool'} is not gated; set its `approval`"
        return
    # A real model may make a call that the script does not, and then the rule decides it.
    never_live = item.mock_only or item.schedule.kills or any(step.status for step in item.steps)
    if never_live and not any(tool.name in item.called for tool in gated):
        yield f"the script never calls {rule.tool or 'a gated tool'}; add the call, or drop this"
    for key, members in (("arguments", rule.arguments), ("edit", rule.edit)):
        unknown = {t.name: unknown_members(members, t.parameters, item.sent(t.name)) for t in gated}
        if all(unknown.values()):
            name = min(unknown, key=lambda name: (len(unknown[name]), name not in item.called))
            yield f"{key}: {name} has {unknown[name][0]}"
