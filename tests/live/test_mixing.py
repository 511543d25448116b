"""A live run is not mixed with another provider's, nor with what is known of the mock."""

from arena.subjects.frameworks import load_framework
from tests.live.provider import says
from tests.support import LOOKUP_ITEM, ROOT, cli, read_trials, write_arena


def test_shards_of_different_providers_are_not_merged(live, provider, tmp_path):
    desk = write_arena(tmp_path / "desk", [LOOKUP_ITEM | {"id": name} for name in "ab"])
    shards = [live(provider(), "-a", desk, "--shard", f"{n}/2", out=n).folder for n in "12"]
    result = cli("merge", *shards, "--out", tmp_path / "whole")
    assert result.status == 2 and "the base URL of chat" in result.stderr


def test_rescore_does_not_excuse_a_live_failure_by_the_mocks(live, provider, tmp_path):
    known = load_framework(ROOT / "frameworks/baseline").expectations
    each = next(e for e in known if e.verdict == "fail" and e.profile in ("*", "stock"))
    item = (each.item if isinstance(each.item, str) else each.item[0]).replace("*", "x")
    desk = write_arena(tmp_path / each.arena, [LOOKUP_ITEM | {"id": item}])
    result = live(provider(lambda seen: says(seen, "No idea.")), "-a", desk)
    again = cli("rescore", result.folder, "--out", tmp_path / "again")
    assert (result.status, again.status) == (1, 1)
    assert "expected" not in read_trials(tmp_path / "again")[0]
