"""The trials that no file can replay."""

from typing import Any

from arena.features.compaction.keys import CompactionSpec
from arena.features.mcp.keys import McpSpec
from arena.features.rules.keys import Rules
from arena.features.teams.keys import TeamSpec
from arena.judge.evidence import Evidence

INSTEAD = "hand over the output of `arena show --full`"
_REPLAYED = (McpSpec, TeamSpec, Rules, CompactionSpec)


def obstacle(seen: Evidence, line: dict[str, Any]) -> str | None:
    item, schedule = seen.item, seen.item.schedule
    if line.get("upgrade_from") or (schedule.deploy and schedule.deploy.upgrade_from):
        return "a reproduction pins one release, and under --upgrade-from a trial runs two"
    if key := next((each.key for each in item.features if not isinstance(each, _REPLAYED)), None):
        return f"a reproduction cannot replay an item with `{key}`"
    if item.reuse or item.reruns:
        return "a reproduction holds one conversation, and this item has several"
    if seen.side_requests or "history_summary" in item.needs:
        return "a reproduction holds fixed replies, and a summary is written from its request"
    resumed_on = schedule.resume_wire
    if line["stream"] and resumed_on and (line["wire"] == "bedrock") != (resumed_on == "bedrock"):
        return "a reproduction cannot change between Bedrock's stream and another"
    return None
