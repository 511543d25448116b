"""A trial's finding, as one assertion about a run. Nothing here judges: the judge has done so."""

import json
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from arena.history.events import Decided, LegEnded, ModelReply, ModelRequest, ToolCall, ToolRan
from arena.history.record import History
from arena.judge.evidence import Evidence
from arena.judge.findings import Finding
from arena.judge.phrases import brief
from arena.judge.verdict import judge
from arena.repro.feature_assertions import on_changes, on_mcp, on_rules, on_stopping, on_teams
from arena.repro.literals import flat
from arena.repro.refusals import wire_of_rules, wires_of
from arena.repro.roles import may_answer, requests_of, speaker
from arena.repro.shapes import Assertion, Json, bounded, call_behind, counted, runs, spelt
from arena.scenario.arguments import parse_arguments
from arena.scenario.placeholders import draw, fill, fill_random
from arena.wire.gemini.parts import write_signature

_WRONG_ANSWERS = ("answer-wrong", "answer-invalid", "citation-invented", "citation-missing")
_BAD_ENDINGS = ("stopped", "stalled", "runaway", "crashed", "paused")
_MISCOUNTS = ("call-missing", "call-surplus", "pause-missing", "pause-surplus", "pause-misshown")
_NO_LAST_WORD = ("answer-invented", "scenario-skipped")
_ANSWER = 'as_text(ending["answer"])'
_CACHE_MARKERS = {"gemini": "cachedContent", "bedrock": "cachePoint"}
_FENCE = re.compile(r"\A\s*```\w*\n|\n```\s*\Z")


def unchanged(seen: Evidence) -> Assertion:
    """For a trial that passed."""
    names = sorted(each.call.name for each in seen.executions)
    sentence = f"the run ends well, and just these tools run: {', '.join(names) or 'none'}"
    observed = 'sorted(call["name"] for call in calls)'
    return Assertion(sentence, observed, f"observed == {flat(names)} and ended_well(ending)")


def assertion_for(finding: Finding, seen: Evidence) -> Assertion | None:
    """None where no shape of assertion says what the finding says."""
    check = _check_behind(finding, seen)
    of_features = (on_stopping, on_teams, on_mcp, on_changes, on_rules)
    for shape in (*of_features, _on_calls, _on_text, _on_requests, _on_the_ending):
        if assertion := shape(finding, check, seen):
            # What was missing from a run that claimed success is not owed by one that stops.
            owed = seen.answered and finding.harm == "loss"
            return replace(assertion, of_an_answer=True) if owed else assertion
    return None


def _check_behind(finding: Finding, seen: Evidence) -> Json:
    """The item's check that gives this finding when it stands alone."""
    for check in seen.item.checks:
        found = judge(replace(seen.item, checks=(check,)), seen.history).findings
        if any((each.code, each.text) == (finding.code, finding.text) for each in found):
            return dict(fill_random(check, seen.history.seed))
    return {}


def _on_calls(finding: Finding, check: Json, seen: Evidence) -> Assertion | None:
    call = call_behind(finding, seen)
    match finding.code, finding.events, check:
        case "effect-repeated" | "finished-effect-repeated", _, _ if call:
            asked = max(1, _times_scripted(seen, call.name, call.arguments))
            bound = "at most" if "stopped" in seen.item.accept else "exactly"
            return runs(seen, call.name, call.arguments, bound, asked)
        case "effect-unasked", _, _ if call:
            return runs(seen, call.name, call.arguments, "exactly", 0)
        case "call-unapproved" | "call-refused-ran" | "edit-ignored", _, _ if call:
            which = counted(seen, call.name, call.arguments)
            sentence = f"{spelt(call.name, call.arguments)} runs no more often than it is approved"
            observed = f'{{"ran": count(calls, {which}), "approved": count(approved, {which})}}'
            return Assertion(sentence, observed, 'observed["ran"] <= observed["approved"]')
        case "call-lost" | "call-altered", [ModelReply() as reply, *_], _:
            return _first_owed(seen, reply)
        case "call-forbidden", _, {"name": name}:
            return runs(seen, name, check.get("arguments"), "exactly", 0)
        case code, _, {"type": "tool_used" | "paused", "name": name} if code in _MISCOUNTS:
            times, turn = check.get("times"), check.get("turn")
            bound = "at least" if times is None else "exactly"
            bound = "at most" if code == "call-surplus" else bound
            records = "calls" if check["type"] == "tool_used" else "decided"
            wanted = 1 if times is None else times
            return runs(seen, name, check.get("arguments"), bound, wanted, records, turn)
        case "call-surplus", _, _ if call:
            asked = _times_scripted(seen, call.name, call.arguments)
            return runs(seen, call.name, call.arguments, "at most", asked)
        case "call-misordered" | "call-missing", _, {"names": names}:
            pattern = flat(" (.* )?".join(map(re.escape, names)).join((r"(^| )", r"( |$)")))
            observed = '" ".join(call["name"] for call in calls)'
            test = f"re.search({pattern}, observed)"
            return Assertion(f"tools run in the order {names}", observed, test)
        case "call-context-lost" | "call-context-wrong", _, _:
            test = f"observed and all(each == {flat(seen.item.context)} for each in observed)"
            observed = '[call["context"] for call in calls]'
            return Assertion("each call carries the caller's context", observed, test)
    return None


def _on_text(finding: Finding, check: Json, seen: Evidence) -> Assertion | None:
    numbers = [each.number for each in finding.events if isinstance(each, ModelRequest)]
    item, cited = seen.item, seen.requests.get(numbers[0]) if numbers else None
    role = speaker(item, cited) if cited else None
    last = max(requests_of(seen, role), default=0)
    number = numbers[0] if numbers and numbers[0] < last else None
    deploy = item.schedule.deploy
    match finding.code, finding.events, check:
        case code, [ToolRan() as ran, ModelRequest()], _ if code.startswith(("result-", "effect-")):
            return _request_holds(_parts_of_result(seen, ran), number, role)
        case "task-lost", _, _ if _may_drop_turns(seen):
            lost = (
                each for each in (item.input, *item.messages) if brief(each, 80) in finding.text
            )
            return _request_holds(list(lost), number)
        case "task-lost", _, _:
            return _request_holds([item.input, *(() if number else item.messages)], number)
        case "prompt-lost" | "prompt-altered", _, _ if not (deploy and deploy.system_prompt):
            return _request_holds([item.system_prompt, item.input], number)
        case "text-not-sent", _, {"value": value}:
            return _request_holds([value], None)
        case "text-leaked", _, {"value": value}:
            test = f"{flat(value)} not in observed"
            return Assertion(f"the last request lacks {flat(value)}", "request_text()", test)
        case "reasoning-lost" | "reasoning-altered", [ModelReply(step=step), _], _:
            # On the Responses wire, the id of a stored item brings the reasoning back too.
            test = f'"signature_{step}_" in observed or "rs_{step}_try" in observed'
            if _last_wire(seen) == "gemini":
                test = f"{flat(write_signature(f'signature_{step}_').rstrip('='))} in observed"
            sentence = f"the last request gives back the reasoning of reply {step}"
            return Assertion(sentence, "request_text()", test)
        case "description-lost", _, {"values": values}:
            texts = '[*sent("description"), *(each.text for each in exchanges)]'
            observed = f'" ".join(" ".join(map(str, {texts})).split())'
            test = f"all(each in observed for each in {flat(values)})"
            return Assertion(f"the model is told {flat(values)}", observed, test)
    return None


def _may_drop_turns(seen: Evidence) -> bool:
    ends = seen.history.of(LegEnded)
    return "history_trimming" in seen.item.needs or any(map(seen.was_given_up, ends))


def _on_requests(finding: Finding, check: Json, seen: Evidence) -> Assertion | None:
    match finding.code, finding.events, check:
        case "request-refused", _, _ if wire_of_rules(seen):
            observed = '[each.reply["about"] for each in exchanges if "refused" in each.reply]'
            return Assertion("no request breaks the provider's rules", observed, "not observed")
        case "request-refused", _, _:
            observed = "[each.request for each in exchanges if is_unpaired(each.request)]"
            return Assertion("each tool call in a request has its result", observed, "not observed")
        case "model-calls-surplus" | "step-limit-overrun", [ModelRequest(number=first), *_], _:
            most = first - 1 + (0 if "max" in check else check.get("margin", 2))
            return bounded("it makes {} requests", "len(exchanges)", "at most", most)
        case "model-calls-missing", _, {"min": least}:
            return bounded("it makes {} requests", "len(exchanges)", "at least", least)
        case "attempts-surplus", _, {"max": most}:
            observed = 'sum("times" in each.reply for each in exchanges[:-1]) + 1'
            return bounded("it tries {} times", observed, "at most", most)
        case "retry-early", _, {"seconds": seconds}:
            pairs = "zip(exchanges, exchanges[1:])"
            observed = f'[b.time - a.time for a, b in {pairs} if a.reply.get("status") == 429]'
            test = f"all(each >= {seconds} * 0.95 for each in observed)"
            return Assertion(f"after a 429 it waits {seconds} s", observed, test)
        case "arguments-unparsable", _, _:
            test = "all(isinstance(as_data(each), dict) for each in observed)"
            return Assertion("the arguments sent back are JSON objects", 'sent("arguments")', test)
        case "cache-marker-lost", _, _:
            observed = "[each.request for each in exchanges[-1:]]"
            marker = _CACHE_MARKERS.get(_last_wire(seen), "cache_control")
            test = f"""'"{marker}"' in json.dumps(observed)"""
            return Assertion("the last request asks for caching", observed, test, True)
        case "tool-renamed" | "tool-not-offered", _, {"name": name}:
            return Assertion(f"{name} is offered", 'sent("name")', f"offered({flat(name)})")
        case "schema-narrowed" | "schema-loosened" as code, _, {"name": name}:
            return _schema_kept(name, check, code == "schema-narrowed", _last_wire(seen))
    return None


def _last_wire(seen: Evidence) -> str:
    return next(reversed(wires_of(seen).values()), "")


def _on_the_ending(finding: Finding, check: Json, seen: Evidence) -> Assertion | None:
    code, item = finding.code, seen.item
    # In a race, or with a message after a kill, nothing says which replies a count is for.
    blurred = seen.legs("race") or any(leg.message for leg in seen.legs("kill"))
    if code.startswith("usage-") and not blurred:
        cached = any(step.cached_tokens for step in item.steps)
        figures = ["prompt_tokens", "completion_tokens", *["cached_tokens"] * cached]
        test = f"all(observed.get(each) in tokens_stated(each) for each in {flat(figures)})"
        sentence = "it reports the tokens that the replies state"
        return Assertion(sentence, 'ending["usage"] or {}', test, True)
    if code not in (*_WRONG_ANSWERS, *_BAD_ENDINGS, *_NO_LAST_WORD, "stop-missing"):
        return None
    stop = ", or the run stops at the fault" if "stopped" in item.accept else ""
    stops = Assertion("it stops at the fault", "ending", '"error" in ending and ended_well(ending)')
    if code == "stop-missing" or "recovered" not in item.accept:
        return stops
    if wording := _wording(check):
        return Assertion(f"the answer {wording[0]}{stop}", _ANSWER, wording[1], True)
    answers = [] if code in _NO_LAST_WORD else _right_answers(seen)
    if not answers and code in _WRONG_ANSWERS:
        return stops if stop else None
    if not answers:
        return Assertion(f"it goes on to the model's answer{stop}", "ending", "ended_well(ending)")
    if item.output_schema is not None or check.get("type", "").startswith("json"):
        data = [json.loads(each) for each in answers if _is_json(each)]
        sentence = f"the answer is {' or '.join(map(json.dumps, data))}{stop}"
        test = f"observed in {flat(data)}"
        return Assertion(sentence, 'as_data(ending["answer"])', test, True) if data else None
    sentence = f"the answer holds {' or '.join(map(flat, answers))}{stop}"
    test = " or ".join(f"{flat(each)} in observed" for each in answers)
    return Assertion(sentence, _ANSWER, test, True)


def _wording(check: Json) -> tuple[str, str] | None:
    """What a check on the answer's text says, and its test."""
    match check:
        case {"type": "regex", "pattern": pattern}:
            return f"matches {flat(pattern)}", f"re.search({flat(pattern)}, observed)"
        case {"type": "contains" | "not_contains" as kind, "value": value}:
            verb, sign = ("holds", "in") if kind == "contains" else ("lacks", "not in")
            fold = ".casefold()" * check.get("ignore_case", False)
            return f"{verb} {flat(value)}", f"{flat(value)}{fold} {sign} observed{fold}"
    return None


def _right_answers(seen: Evidence) -> list[str]:
    """The model's last words with which the judge finds no fault, with or without a fence."""
    scripts, history, right = seen.item.written_scripts, seen.history, []
    steps = [step for name in scripts if may_answer(seen.item, name) for step in scripts[name]]
    texts = (s.text for s in steps if s.turn == steps[-1].turn and not s.calls and not s.cut)
    said = fill([each for each in texts if each], {"seen": lambda name: draw(history.seed, name)})
    for text in dict.fromkeys(_FENCE.sub("", each).strip() for each in said):
        answered = replace(seen.final, how="answer", answer=text)
        events = [answered if each is seen.final else each for each in history.events]
        found = judge(seen.item, History(history.seed, history.gated, events=events)).findings
        if not any(each.code in _WRONG_ANSWERS for each in found):
            right.append(text)
    return right


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except ValueError:
        return False
    return True


def _times_scripted(seen: Evidence, name: str, arguments: Any) -> int:
    served, seed = {(reply.script, reply.step) for reply in seen.replies}, seen.history.seed
    return sum(
        seen.same_call(name, fill(call.parsed, {"seen": lambda key: draw(seed, key)}), arguments)
        for script, steps in seen.item.written_scripts.items()
        for number, step in enumerate(steps, 1)
        if not step.faulty and (step.when is None or (script, number) in served)
        for call in step.calls
        if call.name == name
    )


def _first_owed(seen: Evidence, reply: ModelReply) -> Assertion | None:
    """The reply's first call that ran too seldom, and not by the person's will."""
    for name, arguments in ((call.name, parse_arguments(call.arguments)) for call in reply.calls):
        ran = [each.call.arguments for each in seen.executions if each.call.name == name]
        withheld = [
            each.shown
            for each in seen.history.of(Decided)
            if each.name == name and (not each.approve or each.edited is not None)
        ]
        times, done = _times_scripted(seen, name, arguments), _alike(seen, name, arguments, ran)
        if done < (owed := times - _alike(seen, name, arguments, withheld)):
            enough = runs(seen, name, arguments, "at least", owed)
            return replace(enough, of_an_answer=seen.answered)
    return None


def _alike(seen: Evidence, name: str, arguments: Any, others: Iterable[Any]) -> int:
    return sum(seen.same_call(name, arguments, each) for each in others)


def _parts_of_result(seen: Evidence, ran: ToolRan) -> list[str]:
    """As the replay gives it, where each repeat of a call gets the result of the first."""
    call = next(each for each in seen.history.of(ToolCall) if each.number == ran.number)
    alike = (each.ran for each in seen.runs_of(call.name) if each.call.arguments == call.arguments)
    result, tool = next(alike, ran).result, seen.item.tool(call.name)
    if tool and tool.result == "json" and _is_json(result):  # It may be written anew.
        scalars = re.findall(r'"(?:[^"\\]|\\.)*"|-?\d[\d.]*', result)
        return [json.loads(each) if each[0] == '"' else each for each in scalars] or [result]
    return [result]


def _request_holds(
    texts: list[str], number: int | None, role: str | None = None
) -> Assertion | None:
    if not (texts := list(dict.fromkeys(filter(None, map(str.strip, texts))))):
        return None
    which = f"request {number}" if number else "the last request"
    test = f"all(holds(observed, each) for each in {flat(texts)})"
    if role and not number:
        sentence = f"{which} of {role} holds {', '.join(map(flat, texts))}"
        return Assertion(sentence, f'"".join(told({flat(role)})[-1:])', test)
    sentence = f"{which} holds {', '.join(map(flat, texts))}"
    return Assertion(sentence, f"request_text({number or ''})", test)


def _schema_kept(name: str, check: Json, narrowed: bool, wire: str) -> Assertion:
    tool = f"offered({flat(name)})"
    observed = {
        "gemini": f"schema_read({flat(name)})",
        "bedrock": f'{tool}.get("inputSchema", {{}}).get("json", {{}})',
    }.get(wire, f'{tool}.get("parameters") or {tool}.get("input_schema") or {{}}')
    if narrowed:  # Strict mode spells "left out" as null.
        forms = '(each, dict.fromkeys(observed.get("required", ())) | each)'
        takes = f"any(not violations(observed, form, openapi=True) for form in {forms})"
        test = f"observed and all({takes} for each in {flat(check['accepts'])})"
        return Assertion(f"the schema of {name} takes {flat(check['accepts'])}", observed, test)
    test = f"all(violations(observed, each, openapi=True) for each in {flat(check['rejects'])})"
    if words := check.get("or_in_words"):
        test += f" or all(each in json.dumps({tool}) for each in {flat(words)})"
    return Assertion(f"the schema of {name} refuses {flat(check['rejects'])}", observed, test)
