from xml.etree import ElementTree

import pytest

from tests.support import LOOKUP_ITEM, agent, cli, write_arena


def parts(path, tag):
    return list(ElementTree.parse(path).iter(f"{{http://www.w3.org/2000/svg}}{tag}"))


def test_charts_of_the_latest_run_are_sorted_labelled_and_to_scale(tmp_path):
    wrong = LOOKUP_ITEM | {"id": "wrong", "checks": [{"type": "contains", "value": "never"}]}
    arena = write_arena(tmp_path / "<a&b>", [LOOKUP_ITEM, wrong])
    cli("run", "--agent", agent(), "-f", "baseline", "-a", arena, cwd=tmp_path)
    assert cli("chart", "--out", "pictures", cwd=tmp_path).status == 0
    pictures = tmp_path / "pictures"
    assert {p.stem for p in pictures.glob("*.svg")} == {"latency", "tokens", "cost", "verdicts"}
    texts = [text.text for text in parts(pictures / "tokens.svg", "text")]
    assert "mock mode" in texts[1]
    assert "Items of <a&b> that all passed: 1" in texts[1]
    values = [int(text.split()[0]) for text in texts if text.endswith(" tokens")]
    widths = [float(bar.get("width")) for bar in parts(pictures / "tokens.svg", "rect")[1:]]
    assert values == sorted(values)
    assert widths[0] / widths[1] == pytest.approx(values[0] / values[1], abs=0.001)
    grid = [text.text for text in parts(pictures / "verdicts.svg", "text")]
    assert grid.count("1/2") == grid.count("1 silent") == 2


def test_growth_and_delegation_are_charted(run):
    result = run("-f", "baseline", "-a", "context,multi_agent", "--item", "turns-*,pipeline-?")
    cli("chart", result.folder)
    for name, count in (("growth-turns", "50 turns"), ("delegation-pipeline-calls", "5 roles")):
        assert count in [text.text for text in parts(result.folder / f"charts/{name}.svg", "text")]


def test_no_run_is_a_usage_error(tmp_path):
    result = cli("chart", cwd=tmp_path)
    assert result.status == 2
    assert "arena run" in result.stderr
