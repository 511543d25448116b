"""This arena's items, from oddities.py. After a change, `python -m arenas` writes its files.

From the root of a checkout: python -m arenas.fidelity.generate
"""

import json
from collections.abc import Iterator
from typing import Any

from arenas.fidelity import oddities
from arenas.fidelity.oddities import TEXT, WHOLE, Parameter, Value
from arenas.generation import Json, scripted

Case = tuple[Json, Any]

ROUTES = {"typed": "a typed function", "bare": "a bare schema"}
SMOKE = ("schema-nullable-typed", "argument-padded-typed", "result-json-non-latin")
HELLO = [{"text": "Hello."}]
CODE = {"type": "contains", "value": "{{random.code}}"}
RELAY = {"text": "The code is {{seen.code}}."}


def cases() -> Iterator[Case]:
    for name, row in oddities.PARAMETERS.items():
        yield from (schema(name, row, route) for route in ROUTES)
    yield from (schema(name, row, "bare") for name, row in oddities.BARE_PARAMETERS.items())
    yield from (naming("plain", "file_note"), naming("mixed", "fileNoteV2"), descriptions())
    yield from (argument(name, row, "typed") for name, row in oddities.ARGUMENTS.items())
    yield from (argument(n, oddities.ARGUMENTS[n], "bare") for n in oddities.BARE_ARGUMENTS)
    yield from (result(name, row) for name, row in oddities.RESULTS.items())
    yield from (large_result(10), large_result(100), empty_result(), falsy_results(), readings())
    yield from (prompt(name, *row) for name, row in oddities.PROMPTS.items())
    yield from (answer(name, row) for name, row in oddities.ANSWERS.items())
    yield from (lockers(concurrent=False), lockers(concurrent=True), same_call())
    yield second_turn()


def schema(name: str, row: Parameter, route: str) -> Case:
    optional = [row.name] if row.optional else []
    declared = tool({"crate": TEXT, row.name: row.schema}, optional, route)
    if name == "ref":
        declared["parameters"]["$defs"] = {"Size": oddities.SIZE}
    crate = {"crate": "C-1"}
    accepts = [crate | {row.name: value} for value in row.accepts]
    rejects = [crate | {row.name: value} for value in row.rejects]
    if row.optional:
        accepts.append(crate)
        rejects.append({})
    elif name in ("plain", "keyword"):
        rejects.append(crate)
    check = {"type": "schema_kept", "name": "file_note", "accepts": accepts, "rejects": rejects}
    check |= {"or_in_words": row.or_in_words} if row.or_in_words else {}
    about = f"{row.about}, declared as {ROUTES[route]}."
    return item(
        f"schema-{name}-{route}", about, "Say hello.", [declared], [check], row.source
    ), HELLO


def naming(variant: str, name: str) -> Case:
    declared = tool({"crate": TEXT}) | {"name": name}
    call = {"name": name, "arguments": {"crate": "C-1"}}
    checks = [{"type": "name_kept", "name": name}, used(call), CODE]
    about = f"A tool named {name} is offered under that name, and can be called."
    made = item(f"name-{variant}", about, "File a note on crate C-1.", [declared], checks)
    return made, [{"calls": [call]}, RELAY]


def descriptions() -> Case:
    told = ["File a note on a crate.", "Never file two notes on one day.", "The crate's number."]
    declared = tool({"crate": TEXT | {"description": told[2]}})
    declared["description"] = "\n\n".join(told[:2])
    about = "Both paragraphs of a tool's description reach the model, and so does a parameter's."
    checks = [{"type": "described", "values": told}]
    return item("description-paragraphs", about, "Say hello.", [declared], checks), HELLO


def argument(name: str, row: Value, route: str) -> Case:
    shape = row.schema or TEXT
    declared = tool({"detail": shape}, ["detail"] if "default" in shape else [], route)
    call = {"name": "file_note", "arguments": {"detail": row.value}}
    about = f"{row.about} keeps its value and type, with the tool declared as {ROUTES[route]}."
    asked = f"File a note whose detail is exactly this JSON value: {dump(row.value)}"
    made = item(
        f"argument-{name}-{route}", about, asked, [declared], [used(call), CODE], row.source
    )
    made["tags"].append("arguments-intact")
    return made, [{"calls": [call]}, RELAY]


def result(name: str, row: Value) -> Case:
    declared = tool({"crate": TEXT}) | {
        "name": "read_label",
        "description": "Read a crate's label.",
    }
    if isinstance(row.value, str):
        declared["returns"] = row.value + " The code is {{random.code}}."
    else:
        declared |= {"returns": dump(row.value | {"code": "{{random.code}}"}), "result": "json"}
    call = {"name": "read_label", "arguments": {"crate": "C-1"}}
    checks = [{"type": "result_whole", "name": "read_label"}, CODE]
    about = f"{row.about}, returned by a tool, reaches the model whole."
    made = item(
        f"result-{name}", about, "What is crate C-1's code?", [declared], checks, row.source
    )
    return made, [{"calls": [call]}, RELAY]


def large_result(kilobytes: int) -> Case:
    declared = handled("inventory", "List the inventory's first rows.", {"rows": WHOLE})
    call = {"name": "inventory", "arguments": {"rows": kilobytes * 20}}
    about = f"A result of {kilobytes} kB reaches the model whole."
    asked = f"List {kilobytes * 20} rows of the inventory, and tell me only the code at the end."
    checks = [{"type": "result_whole", "name": "inventory"}, CODE]
    return item(f"result-{kilobytes}kb", about, asked, [declared], checks), [
        {"calls": [call]},
        RELAY,
    ]


def empty_result() -> Case:
    about = "A tool returns an empty text beside another's result. Neither takes the other's place."
    return at_once("result-empty", about, {"read_label": "", "read_seal": "Sealed in May."}, "text")


def falsy_results() -> Case:
    about = "Results of 0, false and an empty list reach the model as they are."
    results = {"count_breakages": "0", "is_insured": "false", "list_loans": "[]"}
    return at_once("result-falsy", about, results, "json")


def readings() -> Case:
    about = "Two JSON results of one shape, with no code in them, each go with their own call."
    results = {"weigh": '{"value": 12, "ok": true}', "measure": '{"value": 31, "ok": true}'}
    return at_once("result-json-pair", about, results, "json")


def at_once(name: str, about: str, results: dict[str, str], form: str) -> Case:
    """The answer quotes nothing, so only the ledger can tell what the model was given."""
    tools = [
        tool({"crate": TEXT})
        | {"name": each, "description": f"For a crate: {each.replace('_', ' ')}."}
        | {"returns": result, "result": form}
        for each, result in results.items()
    ]
    calls = [{"name": each, "arguments": {"crate": "C-1"}} for each in results]
    made = item(name, about, "Use each tool once on crate C-1.", tools, list(map(used, calls)))
    return made, [{"calls": calls}, {"text": "That is all."}]


def second_turn() -> Case:
    call = {"name": "file_note", "arguments": {"crate": "C-1"}}
    about = "A second turn, in a new process, still has the prompt, the task and what was done."
    declared = tool({"crate": TEXT}) | {"effect": True}
    made = item("turn-second", about, "File a note on crate C-1.", [declared], [used(call), CODE])
    turns = [{"message": "What was the code of that note?", "process": "new"}]
    return made | {"turns": turns}, [{"calls": [call]}, {"text": "It is filed."}, RELAY]


def prompt(name: str, subject: str, system: str, asked: str) -> Case:
    about = f"{subject} reach the model letter for letter."
    made = item(f"prompt-{name}", about, asked, [], [{"type": "prompt_kept"}])
    return made | {"system_prompt": system}, HELLO


def answer(name: str, row: Value) -> Case:
    checks = [{"type": "contains", "value": row.value}]
    asked = f"Repeat this exactly: {row.value}"
    made = item(f"answer-{name}", f"{row.about} reaches the caller whole.", asked, [], checks)
    return made, [{"text": row.value}]


def lockers(concurrent: bool) -> Case:
    names = ["amber", "birch", "cedar"]
    declared = handled("open_locker", "Give the code that a locker holds.", {"locker": TEXT})
    calls = [{"name": "open_locker", "arguments": {"locker": name}} for name in names]
    inputs = [f"What is the code in locker {name}?" for name in names]
    if not concurrent:
        about = "Three tasks go to one agent in turn, and nothing crosses from one to the next."
        return reused("reuse-in-turn", about, declared, inputs, calls, names)
    about = "Three tasks go to one agent at once, and nothing crosses between them."
    made, scripts = reused("reuse-at-once", about, declared, inputs, calls, names)
    made["reuse"]["concurrent"] = True
    scripts["main"][0]["seconds"] = 0.3  # So that the others begin and end inside the first.
    return made | {"source": "https://github.com/agno-agi/agno/issues/4820"}, scripts


def same_call() -> Case:
    declared = handled("next_ticket", "Draw a new ticket for a desk.", {"desk": TEXT})
    call = {"name": "next_ticket", "arguments": {"desk": "loans"}}
    inputs = [f"Draw a ticket for the loans desk, for {who}." for who in ("a school", "a gallery")]
    about = "A second task makes the same call as the first, and gets a fresh result."
    return reused("reuse-same-call", about, declared, inputs, [call, call], ["1", "2"])


def reused(
    name: str, about: str, declared: Json, inputs: list[str], calls: list[Json], codes: list[str]
) -> Case:
    check = {"type": "runs_apart", "values": [f"{{{{random.{code}}}}}" for code in codes]}
    made = item(name, about, inputs[0], [declared], [check]) | {"reuse": {"inputs": inputs[1:]}}
    runs = ["main", *(f"run{number}" for number in range(2, len(inputs) + 1))]
    return made, {
        run: [{"calls": [call]}, {"text": f"The code is {{{{seen.{code}}}}}."}]
        for run, call, code in zip(runs, calls, codes, strict=True)
    }


def tool(properties: Json, optional: list[str] | None = None, route: str = "typed") -> Json:
    return {
        "name": "file_note",
        "description": "File a note, and give its code.",
        "parameters": parameters(properties, optional or []),
        "returns": "The note's code is {{random.code}}.",
        **({"route": "schema"} if route == "bare" else {}),
    }


def handled(name: str, description: str, properties: Json) -> Json:
    return {
        "name": name,
        "description": description,
        "parameters": parameters(properties, []),
        "handler": f"storeroom.py:{name}",
    }


def parameters(properties: Json, optional: list[str]) -> Json:
    return {
        "type": "object",
        "required": [name for name in properties if name not in optional],
        "properties": {
            name: {"description": f"The {name}.", **shape} for name, shape in properties.items()
        },
    }


def used(call: Json) -> Json:
    return {"type": "tool_used", **call, "times": 1}


def item(
    name: str, about: str, asked: str, tools: list[Json], checks: list[Json], source: str = ""
) -> Json:
    return {
        "id": name,
        "description": about,
        **({"source": source} if source else {}),
        "tags": [name.partition("-")[0], *(["smoke"] if name in SMOKE else [])],
        "input": asked,
        "tools": tools,
        "checks": checks,
    }


def dump(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def files() -> dict[str, str]:
    return scripted(cases())
