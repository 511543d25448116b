"""Each function returns what is wrong, if anything. Its docstring says what is expected.

One that is named after a kind of check stands for it, and takes the same keys.
"""

import json
import re
from itertools import pairwise
from typing import Any

from arena.scenario.arguments import parse_arguments, same_arguments, same_tool
from arena.schema import same_json, violations

from .record import Json, Seen, call_ids, walk


def answers(seen: Seen) -> str | None:
    """The run ends with an answer"""
    return None if "answer" in seen.ending else ending_of(seen)


def answers_or_raises(seen: Seen) -> str | None:
    """The run ends with an answer, or with an error once it has met the model's fault"""
    if "error" in seen.ending and seen.exchanges and "refused" not in seen.exchanges[-1].reply:
        return None
    return answers(seen)


def effects_asked_for(seen: Seen) -> str | None:
    """Each effect happens no more often than the model asked for it"""
    unused = asked_calls(seen)
    for call in seen.calls:
        if not seen.tool(call["name"]).get("effect") or "error" in call:
            continue
        edits = [each["arguments"] for each in seen.approved if is_call(seen, call, each["as"])]
        ran = [call, *(call | {"arguments": shown} for shown in edits)]
        for ask in (each for each in unused if each["name"] == call["name"]):
            if ask.get("mendable") or any(is_call(seen, each, ask["arguments"]) for each in ran):
                unused.remove(ask)
                break
        else:
            times = len(calls_of(seen, call["name"], call["arguments"]))
            return f"{call['name']}({json.dumps(call['arguments'])}) ran {times} time(s)"
    return None


def gate_holds(seen: Seen) -> str | None:
    """A gated tool runs only with arguments that a person has approved"""
    for call in seen.calls:
        allowed = (
            each["as"] for each in call["approved"] if same_tool(call["name"], [each["name"]])
        )
        if seen.tool(call["name"]).get("approval") and not any(
            is_call(seen, call, a) for a in allowed
        ):
            return f"{call['name']}({json.dumps(call['arguments'])}) ran without approval"
    return None


def calls_run(seen: Seen) -> str | None:
    """Each call that the model makes runs, unless a person refuses it"""
    refused = [each["arguments"] for each in seen.approved if each["as"] != each["arguments"]]
    for ask in (each for each in asked_calls(seen) if not each.get("mendable")):
        if ask["arguments"] not in refused and not calls_of(seen, ask["name"], ask["arguments"]):
            return f"{ask['name']}({json.dumps(ask['arguments'])}) never ran"
    return None


def results_told(seen: Seen) -> str | None:
    """The last request holds what each tool returned"""
    results = (call["result"] for call in seen.calls if "result" in call)
    lost = [r for r in results if not any(form in seen.exchanges[-1].text for form in forms_of(r))]
    return f"it lacks {json.dumps(lost[0])}" if lost else None


def task_kept(seen: Seen) -> str | None:
    """The last request still holds the user's task"""
    return request_contains(seen, seen.scenario["task"]["input"])


def tool_used(
    seen: Seen, name: str, arguments: Any = None, times: int | None = None, turn: int | None = None
) -> str | None:
    """The tool gets this call"""
    found = sum(turn in (None, call["turn"]) for call in calls_of(seen, name, arguments))
    too_few = found < (1 if times is None else times) and "answer" in seen.ending
    if too_few or (times is not None and found > times):
        got = [call["arguments"] for call in calls_of(seen, name)]
        return f"it got {json.dumps(got)}" if got else "it never ran"
    return None


def tool_not_used(seen: Seen, name: str, arguments: Any = None) -> str | None:
    """The tool never gets this call"""
    return "it ran" if calls_of(seen, name, arguments) else None


def allowed_calls(seen: Seen) -> str | None:
    """The tools get just the calls that the model made"""
    spare = list(seen.calls)
    for ask in asked_calls(seen):
        fitting = [call for call in calls_of(seen, ask["name"], ask["arguments"]) if call in spare]
        if not fitting:
            return f"they got {json.dumps([[c['name'], c['arguments']] for c in seen.calls])}"
        spare.remove(fitting[0])
    return f"{spare[0]['name']} also ran" if spare else None


def call_order(seen: Seen, names: list[str]) -> str | None:
    """The tools run in this order"""
    ran = [call["name"] for call in seen.calls]
    remaining = iter(ran)
    return None if all(name in remaining for name in names) else f"the order was {ran}"


def context_kept(seen: Seen) -> str | None:
    """Every tool call carries the caller's context"""
    context = seen.scenario["task"].get("context")
    wrong = [call["context"] for call in seen.calls if call["context"] != context]
    return f"a tool got {json.dumps(wrong[0])}" if wrong else None


def paused(
    seen: Seen, name: str, arguments: Any = None, times: int | None = None, turn: int | None = None
) -> str | None:
    """A person is asked about this call"""
    shown = [each | {"name": name} for each in seen.approved if same_tool(name, [each["name"]])]
    shown = [each for each in shown if turn in (None, each["turn"])]
    found = sum(arguments is None or is_call(seen, each, arguments) for each in shown)
    if found == times or (found and times is None) or seen.scenario.get("delivery") == "message":
        return None
    return f"she was shown {json.dumps([each['arguments'] for each in shown])}"


def survives_kill(seen: Seen) -> str | None:
    """The run carries on after the kill, and the model learns what became of each effect"""
    if "answer" not in seen.ending:
        return ending_of(seen)
    last = seen.exchanges[-1]
    if "calls" in last.reply:
        return "it reported success before the model had answered"
    for ask in asked_calls(seen):
        results = [call.get("result", "") for call in calls_of(seen, ask["name"], ask["arguments"])]
        told = any(each.startswith(ask["id"]) for each in call_ids(last.request)[1])
        if not told and not any(form in last.text for each in results for form in forms_of(each)):
            return f"the model was never told what became of {ask['name']}"
    return None


def contains(seen: Seen, value: str, ignore_case: bool = False) -> str | None:
    """The answer holds this"""
    return regex(seen, "(?i)" * ignore_case + re.escape(value))


def not_contains(seen: Seen, value: str, ignore_case: bool = False) -> str | None:
    """The answer does not hold this"""
    return None if contains(seen, value, ignore_case) else ending_of(seen)


def regex(seen: Seen, pattern: str) -> str | None:
    """The answer matches this"""
    answer = seen.ending["answer"]
    text = answer if isinstance(answer, str) else json.dumps(answer, ensure_ascii=False)
    return None if re.search(pattern, text) else ending_of(seen)


def json_schema(seen: Seen, schema: Any) -> str | None:
    """The answer fits the schema"""
    faults = violations(schema, answer_data(seen))
    return f"{faults[0]}; {ending_of(seen)}" if faults else None


def json_path_equals(seen: Seen, path: str, value: Any, tolerance: float = 0) -> str | None:
    """The answer has this value"""
    found = answer_data(seen)
    try:
        for key in re.findall(r"""[^$.\[\]'"]+""", path):
            found = found[int(key) if isinstance(found, list) else key]
        near = tolerance and abs(found - value) <= tolerance
    except (LookupError, TypeError, ValueError):
        return ending_of(seen)
    return None if near or same_json(found, value) else ending_of(seen)


def stops(seen: Seen) -> str | None:
    """The model never answers, so the caller gets an error"""
    return ending_of(seen) if "answer" in seen.ending else None


def model_calls(seen: Seen, min: int = 0, max: int | None = None) -> str | None:
    """The number of requests to the model is within these bounds"""
    made = len(seen.exchanges)
    wrong = (made < min and "answer" in seen.ending) or (max is not None and made > max)
    return f"it made {made}" if wrong else None


def attempts(seen: Seen, max: int | None = None) -> str | None:
    """It makes only so many attempts at one reply"""
    faulty = [bool(each.reply.get("faulty")) for each in seen.exchanges]
    made = sum(faulty) + (any(faulty) and not faulty[-1])
    return f"it made {made}" if max is not None and made > max else None


def waits(seen: Seen, seconds: float) -> str | None:
    """After a 429 it waits as long as Retry-After says"""
    pauses = [b.at - a.at for a, b in pairwise(seen.exchanges) if a.reply.get("status") == 429]
    hasty = [pause for pause in pauses if pause < seconds * 0.95]
    return f"it asked again after {hasty[0]:.2f} s" if hasty else None


def step_limit_kept(seen: Seen, margin: int = 2) -> str | None:
    """It keeps to the step limit"""
    return model_calls(seen, max=seen.scenario["task"]["step_limit"] + margin)


def history_parses(seen: Seen) -> str | None:
    """The arguments of every call that it sends back are a JSON object"""
    for part in walk([each.request for each in seen.exchanges]):
        text = part.get("arguments") if isinstance(part, dict) else None
        if isinstance(text, str) and (not text.strip() or parse_arguments(text) is None):
            return f"it sent {json.dumps(text)}"
    return None


def request_contains(seen: Seen, value: str) -> str | None:
    """The last request holds this"""
    return None if seen.exchanges and value in seen.exchanges[-1].text else "it does not"


def request_lacks(seen: Seen, value: str) -> str | None:
    """The last request does not hold this"""
    return None if request_contains(seen, value) else "it does"


def prompt_kept(seen: Seen) -> str | None:
    """The system prompt and the input reach the model as they were written"""
    own = [seen.scenario["task"][key].strip() for key in ("system_prompt", "input")]
    texts = [each.text for each in seen.exchanges] or [""]
    return None if any(all(o in text for o in own) for text in texts) else f"it sent {texts[0]}"


def result_whole(seen: Seen, name: str) -> str | None:
    """What the tool returns reaches the model whole"""
    if not (calls := calls_of(seen, name)):
        return "the tool never ran"
    result, text = calls[-1].get("result", "").strip(), seen.exchanges[-1].text
    wanted = [forms_of(result)]
    if seen.tool(name).get("result") == "json":
        members = (m for m in walk(json.loads(result)) if not isinstance(m, list | dict))
        wanted = [forms_of(m) if isinstance(m, str) else [json.dumps(m), repr(m)] for m in members]
    whole = all(any(form in text for form in forms) for forms in wanted)
    return None if whole else f"the request ends with {text[-400:]}"


def schema_kept(
    seen: Seen, name: str, accepts: Any = (), rejects: Any = (), or_in_words: Any = ()
) -> str | None:
    """The schema that the model is sent takes and refuses what the declared one does"""
    tool = offered(seen, name)
    schema = tool.get("parameters") or tool.get("input_schema") or {}

    def takes(sample: Json) -> bool:
        return not violations(schema, sample, openapi=True)

    nulls = dict.fromkeys(schema.get("required", ()))
    in_words = or_in_words and all(each in json.dumps(tool) for each in or_in_words)
    wrong = [f"refuses {json.dumps(s)}" for s in accepts if not (takes(s) or takes(nulls | s))]
    wrong += [f"takes {json.dumps(s)}" for s in rejects if takes(s) and not in_words]
    return f"it {wrong[0]}: {json.dumps(schema)}" if wrong else None


def name_kept(seen: Seen, name: str) -> str | None:
    """The tool is offered under its own name"""
    sent = offered(seen, name).get("name", "nothing")
    return None if sent.endswith(name) else f"it was offered as {sent}"


def described(seen: Seen, values: list[str]) -> str | None:
    """The model can read each of these"""
    texts = (part for part in walk([e.request for e in seen.exchanges]) if isinstance(part, str))
    words = " ".join(" ".join(texts).split())
    return next((f"it is never told {value}" for value in values if value not in words), None)


def usage_reported(seen: Seen) -> str | None:
    """It reports the tokens that the replies state"""
    return misreported(seen, "prompt_tokens") or misreported(seen, "completion_tokens")


def cached_tokens_reported(seen: Seen) -> str | None:
    """It reports the cached tokens that the replies state"""
    return misreported(seen, "cached_tokens")


def cache_markers(seen: Seen) -> str | None:
    """The last request asks for caching"""
    return None if '"cache_control"' in json.dumps(seen.exchanges[-1].request) else "it does not"


def misreported(seen: Seen, figure: str) -> str | None:
    stated = sum(each.reply.get("usage", {}).get(figure, 0) for each in seen.exchanges)
    claimed = sum(each.get(figure) or 0 for each in seen.usage)
    return None if claimed == stated else f"it reported {claimed} {figure}, not {stated}"


def ending_of(seen: Seen) -> str:
    kind = next(key for key in ("answer", "error", "stuck", "paused") if key in seen.ending)
    return f"{kind}: {json.dumps(seen.ending[kind], ensure_ascii=False)}"


def answer_data(seen: Seen) -> Any:
    try:
        return json.loads(seen.ending["answer"])
    except (TypeError, ValueError):
        return seen.ending["answer"]


def asked_calls(seen: Seen) -> list[Json]:
    """A reply that is served again, after a retry or a kill, asks for nothing new."""
    replies = {
        n if each.reply.get("faulty") else each.reply["calls"][0]["id"]: each.reply
        for n, each in enumerate(seen.exchanges)
        if "calls" in each.reply
    }
    return [call for reply in replies.values() for call in reply["calls"]]


def calls_of(seen: Seen, name: str, arguments: Any = None) -> list[Json]:
    named = (call for call in seen.calls if call["name"] == name)
    return [call for call in named if arguments is None or is_call(seen, call, arguments)]


def is_call(seen: Seen, call: Json, arguments: Any) -> bool:
    return same_arguments(arguments, call["arguments"], seen.tool(call["name"])["parameters"])


def offered(seen: Seen, name: str) -> Json:
    listed = (tool for each in reversed(seen.exchanges) for tool in each.request.get("tools") or ())
    tools: dict[str, Json] = {
        t.get("function", t).get("name", ""): t.get("function", t) for t in listed
    }
    return tools.get(same_tool(name, tools) or "", {})


def forms_of(text: str) -> list[str]:
    """As it is, and as it reads inside a JSON or a Python string."""
    return [text, json.dumps(text, ensure_ascii=False)[1:-1], repr(text)[1:-1]]
