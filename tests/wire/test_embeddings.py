import json
import math

import pytest

from arena.wire.conversation import Rejected
from arena.wire.embeddings import embed


def vectors(given, **fields):
    reply = json.loads(embed({"model": "m", "input": given, **fields}))
    return [item["embedding"] for item in reply["data"]]


def similarity(a, b):
    return sum(x * y for x, y in zip(a, b, strict=True))


@pytest.mark.parametrize(
    "inputs",
    [
        ["the tide tables for Oslo", "Oslo TIDE tables?", "refund my order please"],
        [[1, 2, 3, 4, 5], [5, 2, 3], [6, 7, 8, 9]],
    ],
)
def test_shared_words_are_near(inputs):
    query, near, far = vectors(inputs)
    assert len(query) == 1536
    assert similarity(query, near) > 0.7
    assert abs(similarity(query, far)) < 0.2
    assert vectors(inputs[0]) == [query]


@pytest.mark.parametrize("size", [1, 2, 256])
def test_vectors_have_unit_length(size):
    for vector in vectors(["", "?!", "\ud800", *(f"word {n}" for n in range(30))], dimensions=size):
        assert len(vector) == size
        assert math.hypot(*vector) == pytest.approx(1)


def test_the_client_reads_base64_as_the_same_floats(gpt):
    reply = gpt.embeddings.create(model="m", input=["high tide", "low"], dimensions=32)
    assert [item.embedding for item in reply.data] == vectors(["high tide", "low"], dimensions=32)
    assert reply.usage.total_tokens == 3
    assert isinstance(vectors("x", encoding_format="base64")[0], str)


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("model", None),
        *[("input", value) for value in (None, [], [[]], 3, [None], [1.5], ["x"] * 2049)],
        *[("dimensions", value) for value in (0, 10**9, "8", 1.5)],
        ("encoding_format", "hex"),
    ],
)
def test_refused(key, value):
    with pytest.raises(Rejected) as caught:
        embed({"model": "m", "input": "x", key: value})
    assert caught.value.param == key
