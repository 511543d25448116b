"""Checks on what a framework made of an MCP server's tools and results."""

from dataclasses import dataclass

from arena.checks.evidence import Evidence, brief, count
from arena.checks.registry import Check
from arena.history.offers import offered_as


@dataclass(frozen=True)
class AllListed(Check, kind="all_listed"):
    """Some one request offers every tool of the item."""

    def failure(self, seen: Evidence) -> str | None:
        names = [tool.name for tool in seen.item.tools]
        gaps = (
            [tool.name for tool in seen.item.tools if offered_as(tool, request) is None]
            for request in seen.requests.values()
        )
        if missing := min(gaps, key=len, default=names):
            return f"{len(missing)} of {len(names)} tools were not offered, such as {missing[0]}"
        return None

    def measures(self, seen: Evidence) -> dict[str, float]:
        usage = seen.replies[0].usage if seen.replies else None
        return {"first_request_tokens": usage.prompt_tokens} if usage else {}


@dataclass(frozen=True)
class SentOnce(Check, kind="sent_once"):
    """The last request holds this text, and only once."""

    misleads = False
    value: str

    def failure(self, seen: Evidence) -> str | None:
        times = seen.last_request_text.count(self.value)
        if times == 0:
            return f"the last request lacks {brief(self.value)}"
        return f"the last request holds {brief(self.value)} {count(times)}" if times > 1 else None
