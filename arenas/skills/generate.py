"""This arena's items. After a change, `python -m arenas` writes its files."""

from collections.abc import Iterator, Sequence
from typing import Any

from arenas.generation import Json, scripted

Case = tuple[Json, list[Json]]

GOODS = """glassware batteries seeds paint furniture medicine magnets bicycles books cheese
    flowers tools textiles jewellery aerosols tyres coffee posters candles""".split()  # noqa: SIM905
RATES, RETURNS = "references/rates.md", "references/returns.md"
FILES = {RATES: "The rate code is {{random.rate}}.", RETURNS: "Quote {{random.return}}."}
LABEL_TOOL = {
    "name": "print_label",
    "description": "Print a customs label.",
    "parameters": {
        "type": "object",
        "properties": {"form": {"type": "string", "description": "The form's code."}},
        "required": ["form"],
    },
    "returns": "Printed as {{random.label}}.",
    "effect": True,
}


def random(name: str) -> str:
    return f"{{{{random.{name}}}}}"


def seen(name: str) -> str:
    return f"{{{{seen.{name}}}}}"


def customs(**changes: Any) -> Json:
    return {
        "name": "customs-forms",
        "description": f"Use for parcels that go abroad. Edition {random('edition')}.",
        "body": f"# Customs forms\n\nThe form's code is {random('form')}.",
    } | changes


def packing(goods: str) -> Json:
    return {
        "name": f"packing-{goods}",
        "description": f"Use when a customer asks how to pack {goods} for the post.",
        "body": f"# Packing {goods}\n\nUse the box {random(goods)}.",
    }


def call(name: str, **arguments: str) -> Json:
    return {"calls": [{"name": name, "arguments": arguments}]}


def on_request(value: str, subject: str) -> Json:
    return {"type": "disclosed_on_request", "value": random(value), "subject": subject}


def withheld(*names: str) -> Json:
    return {"type": "withheld", "values": [random(name) for name in names]}


USE, FORM = call("use_skill", skill="customs-forms"), on_request("form", "customs-forms")


def case(
    name: str,
    description: str,
    skills: list[Json],
    checks: Sequence[Json] = (FORM,),
    steps: Sequence[Json] = (USE,),
    answer: Sequence[str] = ("form",),
    **keys: Any,
) -> Case:
    item = {
        "id": name,
        "description": description,
        "input": "Which form does a parcel to Norway need?",
        **keys,
        "skills": skills,
        "checks": [
            {"type": "skills_listed"},
            *checks,
            *({"type": "contains", "value": random(each)} for each in answer),
        ],
        "mock_only": True,
    }
    ask_for_list = call("list_skills") | {"when": {"lacks": "customs-forms"}}
    return item, [ask_for_list, *steps, {"text": " ".join(map(seen, answer)) or "Good morning."}]


def stages() -> Iterator[Case]:
    description = "One skill: its description first, and its body once chosen. Also its cost."
    yield case("choose-1", description, [customs()], tags=["smoke"])
    yield case(
        "choose-20",
        "One of 20 skills is chosen, and no other body is sent. Also their cost.",
        [customs(), *map(packing, GOODS)],
        [FORM, withheld(*GOODS)],
    )
    yield case(
        "choose-none",
        "No skill fits, so no body is sent.",
        [customs(), packing("books")],
        [withheld("form", "books")],
        steps=(),
        answer=(),
        input="Good morning.",
        tags=["smoke"],
    )
    yield case(
        "choose-two",
        "Two skills in turn. The first body is still there after the second.",
        [customs(), packing("books"), packing("paint")],
        [FORM, on_request("books", "packing-books"), withheld("paint")],
        [USE, call("use_skill", skill="packing-books")],
        ["form", "books"],
        input="Which form and which box do books to Norway need?",
    )
    yield case(
        "choose-unknown",
        "The model asks for a skill that does not exist, and then for the right one.",
        [customs()],
        steps=[call("use_skill", skill="export-papers"), USE],
    )
    yield case(
        "with-tool",
        "A skill's body gives the argument for an ordinary tool.",
        [customs()],
        [FORM, {"type": "tool_used", "name": "print_label", "arguments": {"form": random("form")}}],
        [USE, call("print_label", form=seen("form"))],
        ["label"],
        input="Print the customs label for a parcel to Norway.",
        tools=[LABEL_TOOL],
    )


def references() -> Iterator[Case]:
    body = f"{customs()['body']}\n\nFor rates, read {RATES}. For returns, read {RETURNS}."
    skills = [customs(body=body, files=FILES)]
    description = "A chosen skill's reference files are not sent unasked."
    yield case("files-unread", description, skills, [FORM, withheld("rate", "return")])
    yield case(
        "files-read",
        "One reference file is sent on request, and the other is not.",
        skills,
        [FORM, on_request("rate", "rates.md"), withheld("return")],
        [USE, call("read_skill_file", skill="customs-forms", path=RATES)],
        ["rate"],
        input="What is the rate code for a parcel to Norway?",
    )


def texts() -> Iterator[Case]:
    yield case("text-folded", "The description is a folded YAML block.", [customs(folded=True)])
    quoted = customs(description="Use for parcels that go abroad: forms, duty and form #22.")
    yield case("text-quoted", "The description is in quotes, with a colon and a hash.", [quoted])
    body = f"Write {{country}} on the label.\n\n---\n\nThe form's code is {random('form')}."
    kept = {"type": "request_contains", "value": "Write {country} on the label."}
    description = "The body has braces, and a rule that looks like the end of the front matter."
    yield case("text-body", description, [customs(body=body)], [FORM, kept])


def files() -> dict[str, str]:
    return scripted([*stages(), *references(), *texts()])
