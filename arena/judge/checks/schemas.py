"""Checks on how a tool was offered to the model."""

import json
from collections.abc import Iterator
from typing import Any

from arena.history.events import ModelRequest
from arena.judge.checks.fitting import empty, unknown_tool
from arena.judge.checks.registry import NotShown, RequestCheck
from arena.judge.evidence import Evidence
from arena.judge.findings import Code, Finding
from arena.judge.phrases import brief
from arena.scenario.arguments import same_tool
from arena.scenario.items import Item
from arena.schema import violations
from arena.schema.parameters import unknown_members
from arena.wire.conversation import OfferedTool

TOOL_NOT_OFFERED = Code(
    "tool-not-offered", "loss", "A tool of the item was not offered to the model"
)
TOOL_RENAMED = Code("tool-renamed", "loss", "A tool was offered under another name")
SCHEMA_INVALID = Code("schema-invalid", "loss", "The schema sent for a tool is not JSON Schema")
SCHEMA_NARROWED = Code(
    "schema-narrowed",
    "loss",
    "The schema sent for a tool refuses arguments that the declared one takes",
)
SCHEMA_LOOSENED = Code(
    "schema-loosened",
    "loss",
    "The schema sent for a tool takes arguments that the declared one refuses",
)
DESCRIPTION_LOST = Code(
    "description-lost", "loss", "A part of the description of a tool never reached the model"
)

_AGAINST_STRAYS = ("additionalProperties", "propertyNames", "maxProperties")


class SchemaKept(RequestCheck, kind="schema_kept"):
    """The schema that was sent takes and refuses the same samples as the declared one."""

    name: str
    accepts: tuple[dict[str, Any], ...] = ()
    rejects: tuple[dict[str, Any], ...] = ()
    or_in_words: tuple[str, ...] = ()
    """A rule may move into a description, which must then hold all of these."""

    def failure(self, seen: Evidence) -> Finding | None:
        if (sent := _offered(seen, self.name)) is None:
            return TOOL_NOT_OFFERED(f"{self.name} was never offered", seen.first_request)
        request = _offering(seen, sent)
        try:
            if text := self._narrowed(sent.parameters):
                return SCHEMA_NARROWED(text, request)
            text = self._loosened(sent)
            return SCHEMA_LOOSENED(text, request) if text else None
        except (TypeError, AttributeError, ValueError):
            text = f"the schema sent for {self.name} is not JSON Schema: {brief(sent.parameters)}"
            return SCHEMA_INVALID(text, request)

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
        if not self.accepts and not self.rejects:
            return ["give samples in `accepts` or `rejects`"]
        if self.or_in_words and ("" in self.or_in_words or not self.rejects):
            return ["`or_in_words` needs texts that are not empty, and `rejects` to excuse"]
        return []

    def misfits(self, item: Item) -> list[str]:
        if (tool := item.tool(self.name)) is None:
            return unknown_tool(item, self.name)
        # A stray member is a fair sample only of a rule against stray members.
        strict = any(keyword in json.dumps(tool.parameters) for keyword in _AGAINST_STRAYS)
        return [
            f"{key}[{number}]: {tool.name} has {problem}"
            for key, samples in (
                ("accepts", self.accepts),
                ("rejects", () if strict else self.rejects),
            )
            for number, sample in enumerate(samples)
            for problem in unknown_members(sample, tool.parameters)
        ]


class NameKept(RequestCheck, kind="name_kept"):
    """The tool was offered under its own name. A namespace before it does no harm."""

    name: str

    def failure(self, seen: Evidence) -> Finding | None:
        if (sent := _offered(seen, self.name)) is None:
            return TOOL_NOT_OFFERED(f"{self.name} was never offered", seen.first_request)
        if sent.name.endswith(self.name):
            return None
        return TOOL_RENAMED(f"{self.name} was offered as {sent.name}", _offering(seen, sent))

    def misfits(self, item: Item) -> list[str]:
        return unknown_tool(item, self.name)


class Described(RequestCheck, kind="described"):
    """The model could read each of these, in a description or in the prompt."""

    values: tuple[str, ...]

    def failure(self, seen: Evidence) -> Finding | None:
        texts = []
        for request in seen.requests.values():
            texts += [message.text for message in request.messages]
            for tool in request.tools:
                texts += [tool.description, *_descriptions(tool.parameters)]
        words = " ".join(" ".join(texts).split())
        if lost := [value for value in self.values if value not in words]:
            return DESCRIPTION_LOST(
                f"the model was never told {brief(lost[0])}", seen.first_request
            )
        return None

    def problems(self) -> list[str]:
        return empty(values=self.values)


def _offered(seen: Evidence, name: str) -> OfferedTool | None:
    requests = seen.requests.values()
    tools = {tool.name: tool for request in reversed(requests) for tool in request.tools}
    if not tools and any(name in text for text in _added_texts(seen)):
        raise NotShown("it describes its tools in the prompt, and sends no schema")
    spellings = (seen.item.offered_as(name, request) for request in requests)
    name = next((each for each in spellings if each != name), name)
    return tools.get(same_tool(name, tools) or "")


def _added_texts(seen: Evidence) -> Iterator[str]:
    """The item's own words may name a tool, and that is no description of it."""
    for request in seen.requests.values():
        for message in request.messages:
            yield message.text.replace(seen.item.input, "").replace(seen.item.system_prompt, "")


def _offering(seen: Evidence, tool: OfferedTool) -> ModelRequest:
    return seen.sent_as(next(n for n, each in seen.requests.items() if tool in each.tools))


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
