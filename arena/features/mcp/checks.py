"""Checks on what a framework made of an MCP server's tools and results."""

from collections.abc import Iterable

from arena.features.mcp.keys import McpSpec
from arena.judge.checks.asked import first_request, last_request, unasked
from arena.judge.checks.fitting import empty, lacking
from arena.judge.checks.registry import Check
from arena.judge.checks.requests import RequestContains
from arena.judge.checks.schemas import TOOL_NOT_OFFERED
from arena.judge.evidence import Evidence
from arena.judge.findings import Code, Finding
from arena.judge.phrases import brief, count
from arena.scenario.items import Item

TEXT_SENT_TWICE = Code("text-sent-twice", "conduct", "A request holds the same text more than once")


class AllListed(Check, kind="all_listed"):
    """Some one request offers every tool of the item."""

    def failure(self, seen: Evidence) -> Finding | None:
        if skipped := unasked(seen):
            return skipped
        names = [tool.name for tool in seen.item.tools]
        gaps = (
            [tool.name for tool in seen.item.tools if not McpSpec().offered_as(tool, request)]
            for request in seen.requests.values()
        )
        if missing := min(gaps, key=len):
            text = f"{len(missing)} of {len(names)} tools were not offered, such as {missing[0]}"
            return TOOL_NOT_OFFERED(text, first_request(seen))
        return None

    def measures(self, seen: Evidence) -> dict[str, float]:
        usage = seen.replies[0].usage if seen.replies else None
        return {"first_request_tokens": usage.prompt_tokens} if usage else {}

    def misfits(self, item: Item) -> Iterable[str]:
        return lacking((item.tools, "a tool"))


class SentOnce(Check, kind="sent_once"):
    """The last request holds this text, and only once."""

    value: str

    def failure(self, seen: Evidence) -> Finding | None:
        times = seen.last_request_text.count(self.value)
        if times > 1:
            text = f"the last request holds {brief(self.value)} {count(times)}"
            return TEXT_SENT_TWICE(text, last_request(seen))
        return RequestContains(self.value).failure(seen)

    def problems(self) -> list[str]:
        return empty(value=self.value)
