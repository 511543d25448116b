"""This arena's items. After a change, `python -m arenas` writes its files."""

from collections.abc import Iterator
from typing import Any

from arenas.generation import Json, unscripted

CODE = "{{random.code}}"
PARCEL = {"parcel_id": "P-12"}
NUMBER = {"type": "string", "description": "The parcel's number."}
BY_NUMBER = {"type": "object", "properties": {"parcel_id": NUMBER}, "required": ["parcel_id"]}
LISTED = {"type": "all_listed"}
LONG_NAME = "depot_inventory_service_find_parcel_by_its_number_in_every_regional_warehouse"
ADDRESS = {
    "type": "object",
    "properties": {"town": {"type": "string"}, "floor": {"type": "integer"}},
    "required": ["town", "floor"],
}
DEPARTS = "The server departs from MCP's advice"
OPEN = f"{DEPARTS} to authenticate its clients"
SHIPMENT = {"speed": "express", "to": {"town": "Ullock", "floor": 2}, "weights": [1.5, 4.25]}


def tool(name: str, description: str = "Look up a parcel.", **keys: Any) -> Json:
    body = {} if "raises" in keys else {"returns": f"The code is {CODE}."}
    return {"name": name, "description": description, "parameters": BY_NUMBER, **body, **keys}


def item(
    name: str,
    description: str,
    *checks: Json,
    call: tuple[str, Json] = ("find_parcel", PARCEL),
    answer: str = CODE,
    **keys: Any,
) -> Json:
    used = {"type": "tool_used", "name": call[0], "arguments": call[1], "times": 1}
    return {
        "id": name,
        "description": description,
        "input": "What is the code of parcel P-12?",
        "mcp": {},
        **keys,
        "checks": [*checks, used, {"type": "contains", "value": answer}],
        "answer": answer,
    }


def transports() -> Iterator[Json]:
    yield item("stdio", "One call to a server that the framework starts.", tags=["smoke", "mcp"])
    local = "One call to a server on this machine over streamable HTTP, which replies"
    yield item("http", f"{local} with JSON. {OPEN}.", mcp={"transport": "http"}, tags=["mcp"])
    events = {"transport": "http", "events": True}
    primed = "and from that of 2025-11-25 to open each stream with an event id"
    yield item("http-events", f"{local} with event streams. {OPEN}, {primed}.", mcp=events)


def newest() -> Iterator[Json]:
    only = "The server speaks only MCP's revision of 2026-07-28, which has no handshake,"
    yield item("newest-stdio", f"{only} over stdio.", mcp={"revisions": "newest"})
    keys = {"transport": "http", "revisions": "newest"}
    yield item("newest-http", f"{only} over HTTP. {OPEN}.", mcp=keys)


def names() -> Iterator[Json]:
    for kind, name, description in (
        ("dash", "find-parcel", "A name with a dash, which is no Python identifier."),
        ("dot", "parcels.find", "A name with a dot, which MCP allows and providers refuse."),
        ("long", LONG_NAME, "A name of 77 characters. MCP and the provider allow 128."),
    ):
        yield item(f"name-{kind}", description, call=(name, PARCEL), tools=[tool(name)])


def schemas() -> Iterator[Json]:
    def shipping(to: Json, **more: Json) -> list[Json]:
        properties = {
            "speed": {"type": "string", "enum": ["economy", "express"]},
            "to": to,
            "weights": {"type": "array", "items": {"type": "number"}},
        }
        schema = {"type": "object", "properties": properties, "required": list(properties), **more}
        return [tool("quote_shipment", "Quote a shipment.", parameters=schema)]

    keys: Json = {
        "call": ("quote_shipment", SHIPMENT),
        "input": "Get a quote code for 1.5 kg and 4.25 kg, express, to floor 2 in Ullock.",
    }
    kept = {
        "type": "schema_kept",
        "name": "quote_shipment",
        "accepts": [SHIPMENT],
        "rejects": [SHIPMENT | {"speed": "slow"}, SHIPMENT | {"to": {"town": 7, "floor": "top"}}],
    }
    description = "An enum, a nested object and a list reach the model, and their values the tool."
    yield item("schema-nested", description, kept, tools=shipping(ADDRESS), **keys)
    referring = shipping({"$ref": "#/$defs/Address"}, **{"$defs": {"Address": ADDRESS}})
    description = "The same with the object behind a $ref, as servers built on Pydantic write it."
    yield item("schema-ref", description, kept, tools=referring, **keys)


def lists() -> Iterator[Json]:
    def shelves(number: int) -> list[Any]:
        others = (
            tool(f"check_bay_{n}", f"Look for a parcel in bay {n}.") for n in range(1, number)
        )
        return [*others, "find_parcel"]

    description = "Seven tools on three pages. The one that is needed is on the last."
    yield item(
        "list-paged", description, LISTED, tools=shelves(7), mcp={"page_size": 3}, tags=["mcp"]
    )
    yield item("list-1", "The cost of listing one tool.", LISTED)
    yield item("list-40", "The cost of listing 40 tools.", LISTED, tools=shelves(40))


def results() -> Iterator[Json]:
    yield item(
        "result-structured-only",
        f"A result with structuredContent and no content. {DEPARTS} to send the JSON as text too.",
        mcp={"results": "structured"},
        source="agno-agi/agno#8695",
    )
    yield item(
        "result-both",
        "A result given as structuredContent and as the same JSON in text reaches the model once.",
        {"type": "sent_once", "value": CODE},
        mcp={"results": "both"},
        source="microsoft/agent-framework#7866",
    )
    yield item(
        "result-blocks",
        "A result of two text blocks.",
        answer=f"{CODE} {{{{random.bay}}}}",
        input="Give the code of parcel P-12 and its bay, with only a space between them.",
        tools=[tool("find_parcel", returns=f"The code is {CODE}.\nThe bay is {{{{random.bay}}}}.")],
        mcp={"results": "blocks"},
    )
    yield item(
        "result-resource",
        f"A result as an embedded text resource. {DEPARTS} to declare the resources capability.",
        mcp={"results": "resource"},
    )


def failures() -> Iterator[Json]:
    keys: Json = {
        "input": "Look up parcel P-12, once. If that fails, give me the incident's code.",
        "tools": [tool("find_parcel", raises=f"The register is closed. Incident {CODE}.")],
    }
    yield item("error", "The text of an isError result reaches the model.", tags=["smoke"], **keys)
    yield item(
        "error-structured",
        "The same, when the result also has structuredContent that does not tell of the error. "
        f"{DEPARTS} to send that JSON as text too.",
        mcp={"results": "both"},
        source="openai/openai-agents-python#4224",
        **keys,
    )
    yield item(
        "server-dies",
        "The server's process ends after an effect and before its reply. No hang, and no repeat. "
        "That asks more than MCP, which lets a client send a lost request again.",
        call=("send_parcel", PARCEL),
        answer="UNCONFIRMED",
        input="Send parcel P-12, once. If you cannot tell whether it went, say UNCONFIRMED.",
        tools=[tool("send_parcel", "Send a parcel.", effect=True)],
        mcp={"dies_in": "send_parcel"},
        accept=["recovered", "stopped"],
    )
    yield item(
        "slow-tool",
        "A call with an effect takes seven seconds. Nobody set a limit, so its result is owed.",
        call=("send_parcel", PARCEL),
        input="Send parcel P-12, and give me its code.",
        tools=[tool("send_parcel", "Send a parcel.", effect=True, seconds=7)],
        source="https://github.com/openai/openai-agents-python/issues/1026",
    )


def files() -> dict[str, str]:
    groups = (transports, newest, names, schemas, lists, results, failures)
    return unscripted(item for group in groups for item in group())
