"""Seeded random values through the codecs and comparisons of a recording."""

import collections
import dataclasses
import datetime
import decimal
import enum
import json
import random
import tomllib
import uuid

import pytest

from arena import records
from arena.host.witness._arena_values import decoded, encoded
from arena.record.writing import write_arena
from arena.scenario.items import Limits
from arena.scenario.likeness import differences, looks_drawn
from arena.scenario.recording import App, Recording
from arena.subjects.app.variables import dotenv_for_replay, dotenv_values

Colour = enum.Enum("Colour", "RED BLUE", module=__name__)
SEEDS = pytest.mark.parametrize("seed", range(4))


@dataclasses.dataclass(frozen=True, slots=True)
class Box:
    content: object


def text(draw):
    return "".join(draw.choices("ab$ \n\t\"'\\{}=#\x00\x1b\x7fé語😀", k=draw.randrange(8)))


def value(draw, depth=3):
    plain = [None, True, draw.randrange(-9, 2**70), draw.random(), float("inf"), text(draw)]
    plain += [draw.randbytes(3), decimal.Decimal("4.20"), datetime.datetime(2026, 1, 2, 3)]
    plain += [uuid.UUID(int=draw.getrandbits(128)), Colour.RED, frozenset({1, "a"})]
    if not depth or draw.random() < 0.3:
        return draw.choice(plain)
    members = [value(draw, depth - 1) for _ in range(draw.randrange(3))]
    named, keyed = {text(draw): each for each in members}, dict(enumerate(members))
    return draw.choice(
        [members, tuple(members), named, keyed, Box(members), collections.OrderedDict(named)]
    )


@SEEDS
def test_a_result_survives_its_stored_form(seed):
    draw = random.Random(seed)
    for original in (value(draw) for _ in range(300)):
        again = decoded(json.loads(json.dumps(encoded(original), allow_nan=False)))
        assert (again, type(again)) == (original, type(original))


@SEEDS
def test_settings_survive_arena_toml(seed, tmp_path):
    draw = random.Random(seed)
    for _ in range(50):
        app = App(
            "x" + text(draw), stdin=text(draw), then=(text(draw),), services={"A": text(draw)}
        )
        write_arena(tmp_path, app, Limits(), Recording(1), [])
        stored = tomllib.loads((tmp_path / "arena.toml").read_text())["app"]
        assert records.build(App, stored, "") == app


@SEEDS
def test_ids_look_drawn_and_amounts_never_do(seed):
    draw = random.Random(seed)
    for _ in range(300):
        ids = [str(uuid.UUID(int=draw.getrandbits(128))) for _ in range(2)]
        assert looks_drawn(*ids) and looks_drawn(*(f"case {each[:8]}" for each in ids))
        old, new = draw.sample(range(99_999), 2)
        assert not looks_drawn(old, new)
        assert differences({"a": [{"cents": old}]}, {"a": [{"cents": new}]}) == [
            ("a.0.cents", old, new)
        ]


@SEEDS
def test_no_spelling_of_a_dotenv_line_keeps_its_secret(seed):
    draw = random.Random(seed)
    for _ in range(100):
        opening, equals = draw.choice(["", "export ", "  "]), draw.choice(["=", " = "])
        quote, end = draw.choice(["", "'", '"']), draw.choice(["\n", "\r\n", " # note\n"])
        lines = [
            f"{opening}{name}{equals}{quote}{v}{quote}{end}"
            for name, v in (("PAY_KEY", "s3cret"), ("REGION", "eu"))
        ]
        harmless = dotenv_for_replay("".join(draw.sample(lines, 2)), {}, ())
        assert dotenv_values(harmless) == {"PAY_KEY": "arena-dummy-key", "REGION": "eu"}
