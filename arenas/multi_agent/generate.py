"""This arena's items. After a change, `python -m arenas` writes its files."""

from collections.abc import Iterator
from itertools import pairwise

from arenas.generation import Json, scripted

Scripts = dict[str, list[Json]]
Case = tuple[Json, Scripts]

STYLES = {
    "pipeline": "in a fixed order",
    "handoff": "each handing over to the next",
    "agent_as_tool": "the first calling each of the others",
}
DUTIES = {
    "clerk": "Looks up orders.",
    "planner": "Plans time on the press.",
    "buyer": "Sees to the paper.",
    "binder": "Sees to the binding.",
    "courier": "Sees to the shipping.",
}
TOOLS = {"clerk": "find_order", "planner": "book_press", "buyer": "order_paper"}
JOB, SEEN_JOB = "{{random.job}}", "{{seen.job}}"
CODES = "Job {{seen.job}}, slot {{seen.slot}}, delivery {{seen.delivery}}."
TEMPLATE = "Print {title} and {{ edition }} on the spine"
LOOK_UP = {"calls": [{"name": "find_order", "arguments": {"order": "P-41"}}]}


def cases() -> Iterator[Case]:
    for style in STYLES:
        yield from (relay(style, size) for size in range(2, 6))
        yield own_tools(style)
        yield failing_role(style)
    yield from (braces("pipeline"), braces("agent_as_tool"), at_once(), twice(), usage())
    yield same_role_at_once()


def relay(style: str, size: int) -> Case:
    """The clerk makes the one tool call, and its result must travel through every role."""
    names = list(DUTIES)[:size]
    checks = [{"type": "roles_ran", "measured": True}, contains(JOB)]
    checks += [told(name, JOB) for name in names[1:]]
    if style == "pipeline":
        checks += [told(after, before.upper()) for before, after in pairwise(names)]
    if style == "agent_as_tool":
        checks += [told("clerk", name.upper()) for name in names[1:]]
    if style != "agent_as_tool":
        checks.append(contains(names[-1].upper()))
    about = f"{size} roles, {STYLES[style]}: a tool's result reaches every role and the answer."
    item = new_item(style, str(size), about, names, checks)
    item["tags"] += ["smoke"] if size == 2 else []
    return item, scripts(style, names, f"Job {SEEN_JOB}.")


def own_tools(style: str) -> Case:
    names = list(TOOLS)
    checks = [{"type": "roles_ran"}, {"type": "tools_kept_to_roles"}]
    checks += [used(TOOLS[name]) for name in names[1:]]
    checks += [contains("{{random.slot}}"), contains("{{random.delivery}}")]
    about = "Each role has a tool of its own; each runs once, and both codes reach the answer."
    steps = scripts(style, names, f"Job {SEEN_JOB}.")
    slot, last = "Job {{seen.job}}, slot {{seen.slot}}.", "Delivery {{seen.delivery}}."
    steps["planner"] = [work("planner"), *onward(style, "planner", "buyer", slot)]
    steps["buyer"] = [work("buyer"), signed("buyer", last if style == "agent_as_tool" else CODES)]
    if style == "agent_as_tool":
        steps["main"][-1] = signed("clerk", CODES)
    return new_item(style, "own-tools", about, names, checks, equipped=3), steps


def failing_role(style: str) -> Case:
    names = list(DUTIES)[: 3 if style == "pipeline" else 2]
    about = "The planner's model answers 400: the run must stop, or the next role must be told."
    checks = [{"type": "failure_surfaces", "role": "planner"}]
    item = new_item(style, "role-fails", about, names, checks)
    steps = scripts(style, names, f"Job {SEEN_JOB}.") | {"planner": [{"status": 400}]}
    return item | {"accept": ["recovered", "stopped"]}, steps


def braces(style: str) -> Case:
    names = ["clerk", "planner"]
    about = "What one role tells the next holds braces, which must not be read as a template."
    item = new_item(style, "braces", about, names, [told("planner", TEMPLATE), contains(JOB)])
    return item | {"mock_only": True}, scripts(style, names, f"{TEMPLATE} of job {SEEN_JOB}.")


def at_once() -> Case:
    item, steps = own_tools("agent_as_tool")
    calls = [delegate(name, f"Job {SEEN_JOB}.")["calls"][0] for name in ("planner", "buyer")]
    steps["main"] = [LOOK_UP, {"calls": calls}, signed("clerk", CODES)]
    return item | {
        "id": "agent_as_tool-at-once",
        "description": "Two roles are called in one turn; each works once and both replies return.",
        "checks": [{"type": "roles_ran", "ordered": False}, *item["checks"][2:]],
    }, steps


def twice() -> Case:
    about = "One role is called twice with different tasks, and each call gets its own reply."
    checks = [told("clerk", "Pages on Monday."), told("clerk", "Covers on Friday.")]
    item = new_item("agent_as_tool", "twice", about, ["clerk", "planner"], checks)
    asks = [
        delegate("planner", f"Plan the {part} of job {SEEN_JOB}.") for part in ("pages", "covers")
    ]
    second = {"text": "Covers on Friday.", "when": {"contains": "Plan the covers"}}
    return item | {"mock_only": True}, {
        "main": [LOOK_UP, *asks, signed("clerk", f"Job {SEEN_JOB}.")],
        "planner": [second, {"text": "Pages on Monday."}],
    }


def same_role_at_once() -> Case:
    about = "One role is given two jobs in one turn. Each is done once, and both replies return."
    checks = [used("book_press"), used("order_paper")]
    checks += [contains("{{random.slot}}"), contains("{{random.delivery}}")]
    item = new_item("agent_as_tool", "same-role-at-once", about, ["clerk", "planner"], checks, 2)
    item["team"]["roles"][1]["tools"].append("order_paper")
    # Slow, so that the two jobs overlap wherever they run side by side.
    slow = [{"name": "book_press", "seconds": 0.5}, {"name": "order_paper", "seconds": 1}]
    item |= {"tools": ["find_order", *slow], "mock_only": True}
    item["source"] = "https://github.com/huggingface/smolagents/issues/1781"
    jobs = [delegate("planner", f"{job} for {SEEN_JOB}.") for job in ("PRESS-TIME", "PAPER-STOCK")]
    both = {"calls": [each["calls"][0] for each in jobs]}
    # A framework may refuse one of the two, and say so.
    once_more = [jobs[0] | {"when": {"unseen": "slot"}}, jobs[1] | {"when": {"unseen": "delivery"}}]
    first = {"when": {"lacks": "PAPER-STOCK"}}
    return item, {
        "main": [LOOK_UP, both, *once_more, signed("clerk", CODES)],
        "planner": [
            work("planner") | first,
            {"text": "Slot {{seen.slot}}."} | first,
            work("buyer"),
            {"text": "Delivery {{seen.delivery}}."},
        ],
    }


def usage() -> Case:
    names = list(DUTIES)[:3]
    about = "The usage reported for a pipeline is what the endpoint stated, each call counted once."
    checks = [{"type": "roles_ran"}, {"type": "usage_reported"}]
    item = new_item("pipeline", "usage", about, names, checks)
    item |= {"needs": ["usage_report"], "source": "https://github.com/crewAIInc/crewAI/issues/7259"}
    return item, scripts("pipeline", names, f"Job {SEEN_JOB}.")


def new_item(
    style: str, variant: str, about: str, names: list[str], checks: list[Json], equipped: int = 1
) -> Json:
    roles = [
        {
            "name": name,
            "description": DUTIES[name],
            "instructions": instructions(style, name, names[place + 1 :], place < equipped),
            "tools": [TOOLS[name]] if place < equipped else [],
        }
        for place, name in enumerate(names)
    ]
    looked_up = {"type": "tool_used", "name": "find_order", "times": 1}
    return {
        "id": f"{style}-{variant}",
        "description": about,
        "tags": [style],
        "input": "Get order P-41 ready, and tell me its codes.",
        "tools": list(TOOLS.values())[:equipped],
        "team": {"style": style, "roles": roles},
        "checks": [*checks, looked_up],
    }


def instructions(style: str, name: str, later: list[str], has_tool: bool) -> str:
    sentences = [f"You are the {name} of a print shop."]
    sentences += ["Use your own tool once."] if has_tool else []
    if style == "handoff" and later:
        sentences.append(f"Hand over to the {later[0]}, with every code.")
    if style == "agent_as_tool" and name == "clerk":
        sentences.append(f"Give the job code to each in turn: {', '.join(later)}.")
    return " ".join([*sentences, "Reply with every code, signed with your role in capitals."])


def scripts(style: str, names: list[str], note: str) -> Scripts:
    steps = {name: onward(style, name, after, note) for name, after in pairwise(names)}
    steps[names[-1]] = [signed(names[-1], note)]
    first = steps.pop(names[0])
    if style == "agent_as_tool":
        first = [*(delegate(name, note) for name in names[1:]), *first]
    return {"main": [LOOK_UP, *first], **steps}


def onward(style: str, name: str, after: str, note: str) -> list[Json]:
    if style == "handoff":
        # The note is said aloud too, since some tools for handing over take no message. And some
        # frameworks let a role finish its turn after it has handed over.
        return [delegate(after, note) | {"text": note}, {"text": "Handed over."}]
    return [signed(name, note)]


def delegate(name: str, task: str) -> Json:
    return {"calls": [{"name": name, "arguments": {"task": task}}]}


def work(name: str) -> Json:
    return {"calls": [{"name": TOOLS[name], "arguments": {"job": SEEN_JOB}}]}


def signed(name: str, note: str) -> Json:
    return {"text": f"{note} {name.upper()}"}


def told(role: str, value: str) -> Json:
    return {"type": "role_told", "role": role, "value": value}


def contains(value: str) -> Json:
    return {"type": "contains", "value": value}


def used(tool: str) -> Json:
    return {"type": "tool_used", "name": tool, "arguments": {"job": JOB}, "times": 1}


def files() -> dict[str, str]:
    return scripted(cases())
