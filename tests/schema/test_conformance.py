"""Agreement with the official JSON Schema test suite."""

import json
from pathlib import Path

import pytest

from arena.schema import schema_problems, violations

SUITE = Path(__file__).resolve().parents[3] / "shared" / "data" / "json-schema-suite"
pytestmark = pytest.mark.skipif(not SUITE.is_dir(), reason=f"the suite is not at {SUITE}")


def groups(pattern="*"):
    for path in sorted(SUITE.glob(f"{pattern}.json")):
        yield from json.loads(path.read_text(encoding="utf-8"))


def test_agrees_on_every_group_that_it_does_not_refuse():
    covered = [group for group in groups() if not schema_problems(group["schema"])]
    disagreements = [
        (group["description"], case["description"])
        for group in covered
        for case in group["tests"]
        if (not violations(group["schema"], case["data"])) != case["valid"]
    ]
    assert disagreements == []
    assert len(covered) >= 245


@pytest.mark.parametrize("pattern", ["*Of", "*tems", "type", "enum", "const", "properties"])
def test_refuses_common_keywords_only_where_unevaluated_ones_join_them(pattern):
    found = list(groups(pattern))
    assert found
    for group in found:
        assert bool(schema_problems(group["schema"])) == ("unevaluated" in str(group["schema"]))
