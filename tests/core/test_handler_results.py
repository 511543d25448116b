"""What a handler returns reaches the model as JSON."""

import json

from tests.support import write_arena

SOURCE = """
import collections, dataclasses, datetime, decimal, enum, pathlib, uuid
import pydantic

class State(enum.Enum):
    PAID = "paid"

class Size(str, enum.Enum):
    LARGE = "large"

class Line(pydantic.BaseModel):
    price: decimal.Decimal
    day: datetime.date

@dataclasses.dataclass(slots=True)
class Order:
    state: State
    lines: list

class Opaque:
    pass

class Holder(pydantic.BaseModel, arbitrary_types_allowed=True):
    held: Opaque

DAY = datetime.date(2020, 1, 2)
LINE = Line(price="1.10", day=DAY)
LOOP = []
LOOP.append(LOOP)

def give(what: str):
    "Gives a value."
    return eval(what)
"""
LINE = {"price": "1.10", "day": "2020-01-02"}
SENT = {
    "LINE": LINE,
    "{'all': [Order(State.PAID, [LINE])]}": {"all": [{"state": "paid", "lines": [LINE]}]},
    "{State.PAID: {10, 9}, DAY: frozenset('ba')}": {"paid": [9, 10], "2020-01-02": ["a", "b"]},
    "[datetime.datetime(2020, 1, 2, 3), decimal.Decimal('1.10')]": ["2020-01-02T03:00:00", "1.10"],
    "[uuid.UUID(int=0), pathlib.Path('a')]": ["00000000-0000-0000-0000-000000000000", "a"],
    "collections.deque([b'a', Size.LARGE, (1, None)])": ["a", "large", [1, None]],
}
REFUSED = {
    "{'a': [Opaque()]}": "result['a'][0] is of the type Opaque",
    "(n for n in 'ab')": "result is of the type generator",
    "Order": "result is of the type type",
    "[float('nan')]": "result[0] is nan",
    "{(1, 2): 3}": "a key of result is of the type tuple",
    "LOOP": "holds itself",
    "Holder(held=Opaque())": "Opaque",
}


def trials_of(run, folder, values):
    items = [{"id": f"i{n}", "input": "Go.", "checks": []} for n in range(len(values))]
    scripts = {
        item["id"]: [{"calls": [{"name": "give", "arguments": {"what": what}}]}, {"text": "Done."}]
        for item, what in zip(items, values, strict=True)
    }
    write_arena(folder, items, scripts, '[[tools]]\nhandler = "tools.py:give"\n')
    (folder / "tools.py").write_text(SOURCE)
    result = run("-f", "baseline", "-a", folder)
    assert result.trials, result.stderr
    return result, [result.by_item[item["id"]] for item in items]


def test_records_and_their_members_are_sent_as_json(run, tmp_path):
    result, trials = trials_of(run, tmp_path / "a", [*SENT, "Size.LARGE"])
    requests = (json.loads(result.events(each, "model_request")[-1]["body"]) for each in trials)
    *data, text = (each["messages"][-1]["content"] for each in requests)
    assert ([*map(json.loads, data)], text) == ([*SENT.values()], "large")


def test_a_value_with_no_json_form_is_the_arenas_error(run, tmp_path):
    result, trials = trials_of(run, tmp_path / "a", REFUSED)
    assert result.status == 3
    for trial, cause in zip(trials, REFUSED.values(), strict=True):
        assert trial["verdict"] == "error"
        assert "tools.py:give" in trial["reason"] and cause in trial["reason"], trial["reason"]
