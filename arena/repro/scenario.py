"""A trial as the values that fill the blanks of parts/scenario.py."""

import json
import re
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from arena import records
from arena.features.mcp.keys import McpSpec
from arena.features.teams.keys import TeamSpec
from arena.history.events import Held, LegEnded
from arena.judge.evidence import Evidence
from arena.judge.invariants.schedule import decisions
from arena.repro.mcp import as_served, mcp_blanks
from arena.repro.refusals import wire_of_rules, wires_of
from arena.repro.replies import replies_for
from arena.repro.shapes import Assertion
from arena.repro.task import only, tasks_of, tool_fields, without_url
from arena.run.plain_task import plain_task
from arena.run.plan import Trial
from arena.run.task import Models, model_fields
from arena.scenario.items import Item, ToolSpec
from arena.scenario.placeholders import PLACEHOLDER, draw, fill
from arena.subjects.containment import worker_variables

Json = dict[str, Any]
_SET_AT_RUN_TIME = re.compile(r"HOME|TMPDIR|PATH|LD_LIBRARY_PATH|SSL_CERT_\w+|\w+_BASE_URL")
_PATIENCE = 4
"""A reproduction cannot tell a busy machine from a stall, so its deadlines are longer."""


def scenario_of(
    trial: Trial, seen: Evidence, models: Models, assertion: Assertion, words: set[str]
) -> Json:
    """`words` are those of the framework code, which is given only the fields that it names."""
    item, schedule, asserted = trial.item, trial.item.schedule, assertion.observed + assertion.test
    gated = "approval" in trial.needs and any(tool.approval for tool in item.tools)
    legs = {"resume", "message"} if schedule.kills or item.messages else set()
    task, deployed = tasks_of(
        trial, models, words | legs | ({"resume", "decisions"} if gated else set())
    )
    replies = replies_for(seen, task["model"], "tokens_stated" in asserted)
    resumed = None
    if schedule.resume_wire:
        resumed = without_url(model_fields(trial, schedule.resume_wire, "", models))
        for reply, other in zip(replies, replies_for(seen, resumed, False), strict=False):
            reply["body_after_pause"] = other["body"]
    # For a model that takes no tools on Chat, a framework may turn to Responses by itself.
    may_leave = trial.wire == "chat" and not resumed
    may_leave &= bool(item.model) or "responses" in wires_of(seen).values()
    if may_leave:
        others = replies_for(seen, task["model"] | {"wire": "responses"}, False)
        for reply, other in zip(replies, others, strict=False):
            reply["body_on_responses"] = other["body"]
    plain, plain_replies = _plain(seen), []
    if any("error" in reply.get("may_end", ()) for reply in replies):
        plain_replies = replies_for(Evidence(plain, seen.history), task["model"], False)
    if item.messages:
        plain_replies = [each | {"turn": 0} for each in plain_replies]
    used = item.called | {each.call.name for each in seen.executions}
    tools = {tool.name: _tool(tool, seen) for tool in item.tools if tool.name in used}
    refusals = (
        {"about": "refuses the request", "status": each.status, "body": each.body}
        for each in seen.replies
        if each.rejected
    )
    rules, wires = wire_of_rules(seen), (trial.wire, schedule.resume_wire)
    held = [each.at for each in seen.history.of(Held)] or ["call"]
    variables = worker_variables(Path(), Path(), "") | trial.entry.manifest.env_of(*trial.modules)
    most_legs = 1 + len(schedule.kills) + len(schedule.turns) + gated * len(item.steps)
    most_legs += bool(schedule.cancel)
    team, after_error = TeamSpec.find(item), any(turn.after_error for turn in schedule.turns)
    cancel_at = schedule.cancel and schedule.cancel.at
    refused = [seen.sent_as(each.number) for each in seen.replies if each.rejected]
    slow = [tool for tool in item.tools if tool.seconds and tool.name in used]
    return {
        "EXPECTED": assertion.sentence,
        "TASK": task,
        "TOOL_FIELDS": tool_fields(words),
        "TOOLS": tools,
        "REPLIES": replies,
        "ROLES": team and {role.name: role.instructions for role in team.roles},
        **mcp_blanks(item),
        "PLAIN_REPLIES": plain_replies,
        "PLAIN_SCHEMA": plain.output_schema != item.output_schema and plain.output_schema,
        "OWED": _owed(seen),
        "REFUSAL": None if rules else next(refusals, None),
        "RULES": rules,
        "REFUSED_AFTER_PAUSE": rules == schedule.resume_wire,
        "KILLS": [records.plain(kill) for kill in schedule.kills],
        "CANCEL": schedule.cancel and records.plain(schedule.cancel),
        "DEPLOY": deployed,
        "RENAMED": schedule.deploy and {new: old for old, new in schedule.deploy.renames.items()},
        "TURNS": [records.plain(turn) for turn in schedule.turns],
        "APPROVALS": [records.plain(rule) for rule in schedule.approvals],
        "MODEL_AFTER_PAUSE": resumed,
        "RACE_AT": schedule.delivery == "race" and held[0],
        "ATTEMPTS": schedule.attempts > 1 and schedule.attempts,
        "MOST_REQUESTS": item.limits.model_calls * most_legs,
        "MOST_SECONDS": item.limits.seconds * _PATIENCE,
        "ENVIRONMENT": {k: v for k, v in variables.items() if not _SET_AT_RUN_TIME.fullmatch(k)},
        "DELIVERY": schedule.delivery,
        "GATED": gated,
        "ASKS_THE_MODEL": bool(seen.sent),
        "ASKS_THE_PERSON": gated and any(True for _ in decisions(seen)),
        "KILL_WAITS": any(kill.after for kill in schedule.kills),
        "HAS_TURNS": bool(schedule.turns),
        "REFUSED_AFTER_STORING": any("previous_response_id" in each.body for each in refused),
        "AFTER_ERROR": after_error,
        "CANCEL_AT": cancel_at,
        "CANCEL_RIDES": cancel_at == "result" and not item.tools_served,
        "DEPLOYS": bool(schedule.deploy),
        "TRIMS": bool(item.messages) and (bool(team) or "history_trimming" in item.needs),
        "CALLS_OUTLIVE": any(after_error or schedule.cancel or each.timeout for each in slow),
        "GROUPS_ERRORS": any("ExceptionGroup" in each.log for each in seen.history.of(LegEnded)),
        "LEAVES_AT_A_PAUSE": "durable_approval" in trial.needs or schedule.delivery == "message",
        "LEAVES_AFTER_A_TURN": any(turn.process == "new" for turn in schedule.turns),
        "MESSAGES": bool(item.messages),
        "RESPONSES": "responses" in wires or may_leave,
        "MAY_LEAVE_CHAT": may_leave,
        "GEMINI": "gemini" in wires,
        "BEDROCK": "bedrock" in wires,
        "BEDROCK_STREAMS": "bedrock" in wires and "vnd.amazon" in json.dumps(replies),
        "RESTARTED": trial.restarted,
        "TOOLS_FAIL": '"fails"' in json.dumps(tools),
        "TYPED": item.output_schema is not None,
        "COUNTS_TOKENS": "tokens_stated" in asserted,
        "COUNTS_TURNS": '["turn"]' in asserted,
        "TIMED": ".time" in asserted,
        "NOTES_WAITS": '"awaited"' in asserted,
        "given": {key for key, value in task.items() if value},
        "reply_keys": {key for reply in replies + plain_replies for key in reply},
        "tool_keys": {key for tool in tools.values() for key in tool},
        "words": words,
    }


def _plain(seen: Evidence) -> Item:
    """The judge's own control for a stop, cut down to one call that needs no decision."""
    item, plain = seen.item, plain_task(seen.item, seen.history)
    gated, scripts = {tool.name for tool in item.tools if tool.approval}, {}
    for name, (*calls, answer) in plain.scripts.items():
        # A team's calls also pass the work on.
        most = None if TeamSpec.find(item) else 1
        scripts[name] = (*[step for step in calls if not step.called & gated][:most], answer)
    plain = plain.with_scripts(scripts)
    if item.output_schema and plain.output_schema and plain.output_schema != item.output_schema:
        # The answer may go out through a tool that is named after the schema.
        title = item.output_schema.get("title", "Output")
        plain = replace(plain, output_schema=plain.output_schema | {"title": title})
    return plain


def _owed(seen: Evidence) -> list[str]:
    """The tools that no run which answers can do without."""
    item = seen.item
    expected = {c["name"] for c in item.checks if c["type"] == "tool_used" and c.get("times") != 0}
    schedule, steps = item.schedule, [s for s in item.steps if not (s.faulty or s.when)]
    # What a cancel or an error has cut off is not owed, though it ran in the trial.
    cut_off = {turn for turn, each in enumerate(schedule.turns) if each.after_error}
    cut_off |= {0} if schedule.cancel else set()
    sound = {name for step in steps if (step.turn or 0) not in cut_off for name in step.called}
    # A person or a rule may refuse a call, and a kill may leave one in doubt.
    excused = {tool.name for tool in item.tools if tool.approval}
    excused |= {kill.tool or "" for kill in item.schedule.kills if kill.at == "call"}
    excused |= {name for name in sound for each in item.features if each.may_refuse(name)}
    excused |= set(schedule.deploy.removes if schedule.deploy else ())
    excused |= {check["name"] for check in item.checks if check["type"] == "tool_not_used"}
    return sorted(expected | ((sound - excused) & {each.call.name for each in seen.executions}))


def _tool(tool: ToolSpec, seen: Evidence) -> Json:
    """A handler is the arena's own code, which stays behind. Its results stand in for it."""
    seed, template = seen.history.seed, tool.returns if tool.raises is None else tool.raises
    value_of = partial(draw, seed)

    def case(arguments: Json) -> Json:
        words = {k: v if isinstance(v, str) else json.dumps(v) for k, v in arguments.items()}
        result = fill(template, {"random": value_of, "args": lambda name: words.get(name, "")})
        return {"for": arguments, "result": result, "fails": tool.raises is not None}

    ran = [
        {"for": each.call.arguments, "result": each.ran.result, "fails": each.ran.failed}
        for each in seen.executions
        if each.call.name == tool.name and isinstance(each.call.arguments, dict)
    ]
    if tool.handler is None:
        asked = [fill(each, {"seen": value_of}) for each in seen.item.sent(tool.name) if each]
        edits = [rule.edit for rule in seen.item.schedule.approvals if rule.edit]
        edited = [each | edit for each in asked for edit in edits]
        cases = [*ran, *map(case, asked + edited or [{}])]
    else:
        names = {n for _, n in PLACEHOLDER.findall(records.dumps(replace(seen.item, tools=())))}
        results = " ".join(each.ran.result for each in seen.executions)
        owed = [value for value in map(value_of, sorted(names)) if value not in results]
        made_up = {"for": {}, "result": records.dumps({"done": owed}), "fails": False}
        cases = [*ran, *([each for each in ran if not each["fails"]] or [made_up])[-1:]]
    if spec := McpSpec.find(seen.item):
        cases = [as_served(spec, each) for each in cases]
    elif tool.result == "json":
        cases = [c if c["fails"] else c | {"result": json.loads(c["result"])} for c in cases]
    usual = {"result": cases[-1]["result"], "fails": cases[-1]["fails"]}
    # The first case whose arguments a call has decides, so the most particular come first.
    distinct = {json.dumps(each["for"]): each for each in reversed(cases)}.values()
    cases = sorted(distinct, key=lambda each: -len(each["for"]))
    if not any(each["fails"] for each in (usual, *cases)):
        cases = [only(each, {"for", "result"}) for each in cases]
    traits = {
        "fails": usual["fails"],
        "cases": any(each | usual != usual | each for each in cases) and cases,
        "effect": tool.effect,
        "idempotent": tool.idempotent,
        "seconds": tool.seconds,
    }
    return {"result": usual["result"]} | {key: value for key, value in traits.items() if value}
