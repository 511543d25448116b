import json
import random

import pytest

from arena.judge.quoting import carries

WORDS = ["paid", "Grüße", "谢谢", "😀", "A-17", "4.5", "-3", "it's", '"so"', "a\\b", "two\nlines"]
WRAPPERS = [
    lambda value: value if isinstance(value, str) else json.dumps(value),
    lambda value: json.dumps({"result": value}, indent=1),
    lambda value: json.dumps({"result": json.dumps(value)}),
    lambda value: json.dumps(value, ensure_ascii=False, sort_keys=True),
    lambda value: f"Observation:\n{value!r}",
    lambda value: ascii([{"text": value}]),
]


def value_from(draw, depth=0):
    scalars = [True, False, None, draw.randrange(1000), " ".join(draw.sample(WORDS, 3))]
    if depth == 2 or (depth and draw.random() < 0.5):
        return draw.choice(scalars)
    members = [value_from(draw, depth + 1) for _ in range(draw.randint(1, 3))]
    keys = draw.sample(["one", "two", "three"], len(members))
    return draw.choice([members, dict(zip(keys, members, strict=True))])


@pytest.mark.parametrize("seed", range(40))
def test_a_value_is_found_however_it_is_wrapped_and_a_changed_one_is_not(seed):
    draw = random.Random(seed)
    text = " ".join(draw.sample(WORDS, 4))
    data = {"data": value_from(draw), "amount": 40}
    for wrap in WRAPPERS:
        assert carries(wrap(text), text)
        assert carries(wrap(data), json.dumps(data))
        assert not carries(wrap(text), text + " more")
        assert not carries(wrap(data | {"amount": draw.choice([4, 400, -40])}), json.dumps(data))


@pytest.mark.parametrize(
    ("text", "value", "held"),
    [
        ("12", "1", False),
        ('[{"text": "One."}, {"text": "Two."}]', "One.\nTwo.", True),
        ("Two. One.", "One.\nTwo.", False),
        ("0.5", "0", False),
        ("40.0", "40", True),
        ("unpaid", "paid", False),
        ("", "[]", False),
        ('{"result": [ ]}', "[]", True),
        ("[2, 1]", "[1, 2]", False),
        ('{"a": 2, "b": 1}', '{"a": 1, "b": 2}', False),
        ('[{"a": 2}, {"a": 1}]', '[{"a": 1}, {"a": 2}]', False),
    ],
)
def test_near_misses(text, value, held):
    assert carries(text, value) == held
