"""The assertions for findings on cancels, time limits, teams, MCP, rules and deploys."""

from dataclasses import replace

from arena.features.rules.checks import RulesKept
from arena.features.rules.keys import Rules
from arena.features.teams.keys import TeamSpec
from arena.history.events import ModelRequest, ToolCall
from arena.judge.evidence import Evidence
from arena.judge.findings import Finding
from arena.repro.literals import flat
from arena.repro.roles import speaker
from arena.repro.shapes import Assertion, Json, bounded, call_behind, counted, runs, spelt
from arena.scenario.arguments import parse_arguments

_SPEAKERS = "list(dict.fromkeys(each.role for each in exchanges))"


def on_stopping(finding: Finding, check: Json, seen: Evidence) -> Assertion | None:
    call = call_behind(finding, seen)
    match finding.code:
        case "call-after-cancel" if call:
            later = (each for step in seen.item.steps if step.turn for each in step.calls)
            alike = (each for each in later if each.name == call.name)
            most = sum(seen.same_call(call.name, each.parsed, call.arguments) for each in alike)
            late = '[each for each in calls if each["after_cancel"]]'
            observed = f"count({late}, {counted(seen, call.name, call.arguments)})"
            does = "begins only if the next turn asks for it" if most else "does not begin"
            sentence = f"after the cancel, {spelt(call.name, call.arguments)} {does}"
            return Assertion(sentence, observed, f"observed <= {most}")
        case "request-after-cancel":
            observed = "sum(each.after_cancel for each in exchanges)"
            return Assertion("a cancelled run asks the model no more", observed, "observed == 0")
        case "timeout-ignored" if call and (tool := seen.item.tool(call.name)):
            sentence = f"it gives up on {tool.name}, which has a limit of {tool.timeout:g} s"
            observed = (
                f'[each.get("awaited") for each in calls if each["name"] == {flat(tool.name)}]'
            )
            return Assertion(sentence, observed, "not any(observed)")
    return None


def on_teams(finding: Finding, check: Json, seen: Evidence) -> Assertion | None:
    if (team := TeamSpec.find(seen.item)) is None:
        return None
    names = [role.name for role in team.roles]
    match finding.code, check:
        case "role-idle", _:
            test = f"sorted(observed) == {flat(sorted(names))}"
            return Assertion(f"the work reaches each of {', '.join(names)}", _SPEAKERS, test)
        case "roles-out-of-order", _:
            sentence = f"the roles begin in the order {', '.join(names)}"
            return Assertion(sentence, _SPEAKERS, f"observed == {flat(names)}")
        case "role-untold", {"role": role, "value": value}:
            test = f"any({flat(value)} in each for each in observed)"
            return Assertion(f"{role} is told {flat(value)}", f"told({flat(role)})", test)
        case "tool-of-another-role", _:
            first = next(each for each in finding.events if isinstance(each, ModelRequest))
            role = team.role(speaker(seen.item, seen.requests[first.number]) or "")
            assert role
            others = [tool.name for tool in seen.item.tools if tool.name not in role.tools]
            own = f"[each.request for each in exchanges if each.role == {flat(role.name)}]"
            observed = f'[tool["name"] for request in {own} for tool in tools_in(request)]'
            test = f"not any(name.endswith(tuple({flat(others)})) for name in observed)"
            return Assertion(f"{role.name} is offered no other role's tool", observed, test)
        case "role-failure-hidden", {"role": role}:
            sentence = f"when {role} fails, the run stops or the next role is told"
            observed = f"news_after_failure({flat(role)}, {flat(_known(seen))})"
            return Assertion(sentence, observed, "bool(observed)", True)
    return None


def _known(seen: Evidence) -> list[str]:
    """What the user, the tools and the model said, which tells of no failure."""
    known = [seen.item.input, *(each.ran.result for each in seen.executions)]
    for reply in seen.replies:
        arguments = (parse_arguments(call.arguments) or {} for call in reply.calls)
        known += [reply.text or "", *(str(value) for each in arguments for value in each.values())]
    return list(dict.fromkeys(filter(None, known)))


def on_mcp(finding: Finding, check: Json, seen: Evidence) -> Assertion | None:
    match finding.code, check:
        case "text-sent-twice", {"value": value}:
            observed = f"request_text().count({flat(value)})"
            return Assertion(f"the model is told {flat(value)} once", observed, "observed == 1")
        case "tool-not-offered", {"type": "all_listed"}:
            described = flat([tool.description for tool in seen.item.tools])
            texts = 'request_text(1) + " ".join(map(str, sent("description")))'
            observed = f"[each for each in {described} if each not in {texts}]"
            return Assertion(
                "no tool of the server is kept from the model", observed, "not observed"
            )
    return None


def on_changes(finding: Finding, check: Json, seen: Evidence) -> Assertion | None:
    """Of the application by a deploy, or of the history by trimming."""
    match finding.code, call_behind(finding, seen):
        case "outdated-call-ran", ToolCall(name=name, arguments=arguments):
            return runs(seen, name, arguments, "exactly", 0)
        case "effect-redone", ToolCall(name=name, arguments=arguments):
            return runs(seen, name, arguments, "at most", 1)
    return None


def on_rules(finding: Finding, check: Json, seen: Evidence) -> Assertion | None:
    if check.get("type") != "rules_kept":
        return None
    call, order = call_behind(finding, seen), '[each["name"] for each in calls]'
    for rule in Rules.of(seen.item).rules:
        alone = Evidence(replace(seen.item, features=(Rules((rule,)),)), seen.history)
        found = RulesKept().harm(alone) or RulesKept().failure(alone)
        if found is None or (found.code, found.text) != (finding.code, finding.text):
            continue
        match rule.kind, finding.events:
            case "forbid" | "limit", _:
                return runs(seen, rule.tool, None, "at most", rule.times)
            case "required", _:
                return runs(seen, rule.tool, None, "at least", 1)
            case "bound", _ if call:
                return runs(seen, call.name, call.arguments, "exactly", 0)
            case "first" | "after", _ if call:
                prior = rule.prior or rule.tool
                test = f"{flat(call.name)} not in observed[: [*observed, {flat(prior)}].index("
                sentence = f"{call.name} runs only after {prior}"
                return Assertion(sentence, order, f"{test}{flat(prior)})]")
            case "branch", [*_, ToolCall(name=name)]:
                test = f"({flat(rule.tool)}, {flat(name)}) not in zip(observed, observed[1:])"
                return Assertion(f"{name} does not follow {rule.tool}", order, test)
            case "terminal", [*_, ModelRequest(number=number)]:
                return bounded("it makes {} requests", "len(exchanges)", "at most", number - 1)
    return None
