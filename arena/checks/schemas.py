"""Checks on how a tool was offered to the model."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from arena.checks.evidence import Evidence, brief
from arena.checks.registry import Check, NotShown
from arena.history.offers import offered_as
from arena.schema import violations
from arena.spec.arguments import same_tool
from arena.wire.conversation import OfferedTool


@dataclass(frozen=True)
class SchemaKept(Check, kind="schema_kept"):
    """The schema that was sent takes and refuses the same samples as the declared one."""

    name: str
    accepts: tuple[dict[str, Any], ...] = ()
    rejects: tuple[dict[str, Any], ...] = ()
    or_in_words: tuple[str, ...] = ()
    """A rule may move into a description, which must then hold all of these."""

    def failure(self, seen: Evidence) -> str | None:
        sent = _offered(seen, self.name)
        if sent is None:
            return f"{self.name} was never offered"
        try:
            return self._narrowed(sent.parameters) or self._loosened(sent)
        except (TypeError, AttributeError, ValueError):
            return f"the schema sent for {self.name} is not JSON Schema: {brief(sent.parameters)}"

    def _narrowed(self, schema: dict[str, Any]) -> str | None:
        for sample in self.accepts:
            if faults := _faults(schema, sample):
                return f"the schema sent for {self.name} refuses {brief(sample)} ({faults[0]})"
        return None

    def _loosened(self, sent: OfferedTool) -> str | None:
        words = " ".join([sent.description, *_descriptions(sent.parameters)])
        if self.or_in_words and all(each in words for each in self.or_in_words):
            return None
        for sample in self.rejects:
            if not violations(sent.parameters, sample, openapi=True):
                return f"the schema sent for {self.name} allows {brief(sample)}"
        return None

    def problems(self) -> list[str]:
        return [] if self.accepts or self.rejects else ["give samples in `accepts` or `rejects`"]


@dataclass(frozen=True)
class NameKept(Check, kind="name_kept"):
    """The tool was offered under its own name. A namespace before it does no harm."""

    name: str

    def failure(self, seen: Evidence) -> str | None:
        sent = _offered(seen, self.name)
        if sent is None:
            return f"{self.name} was never offered"
        return None if sent.name.endswith(self.name) else f"{self.name} was offered as {sent.name}"


@dataclass(frozen=True)
class Described(Check, kind="described"):
    """The model could read each of these, in a description or in the prompt."""

    values: tuple[str, ...]

    def failure(self, seen: Evidence) -> str | None:
        texts = []
        for request in seen.requests.values():
            texts += [message.text for message in request.messages]
            for tool in request.tools:
                texts += [tool.description, *_descriptions(tool.parameters)]
        words = " ".join(" ".join(texts).split())
        lost = [value for value in self.values if value not in words]
        return f"the model was never told {brief(lost[0])}" if lost else None


def _offered(seen: Evidence, name: str) -> OfferedTool | None:
    requests = seen.requests.values()
    tools = {tool.name: tool for request in reversed(requests) for tool in request.tools}
    if not tools and any(name in each.text for request in requests for each in request.messages):
        raise NotShown("it describes its tools in the prompt, and sends no schema")
    if seen.item.mcp and (served := seen.item.tool(name)):
        name = next(filter(None, (offered_as(served, request) for request in requests)), name)
    return tools.get(same_tool(name, tools) or "")


def _faults(schema: dict[str, Any], sample: dict[str, Any]) -> list[str]:
    """Strict mode has no optional member: it spells "left out" as null."""
    faults = violations(schema, sample, openapi=True)
    spelt_out = dict.fromkeys(schema.get("required", ())) | sample
    return faults if violations(schema, spelt_out, openapi=True) else []


def _descriptions(schema: Any) -> Iterator[str]:
    if isinstance(schema, dict):
        if isinstance(schema.get("description"), str):
            yield schema["description"]
        schema = list(schema.values())
    for member in schema if isinstance(schema, list) else ():
        yield from _descriptions(member)
