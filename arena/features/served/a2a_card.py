"""An A2A agent card, as a client of 0.3 or of 1.0 reads it."""

from typing import Any

from arena.features.served.readings import Flaw, HttpReply, json_object, lacking
from arena.wire.payload import Json, as_object, as_objects, as_text

PATH = "/.well-known/agent-card.json"
VERSIONS = {"a2a_0_3": "0.3", "a2a_1_0": "1.0"}
JSON_RPC = "JSONRPC"

_COMMON: dict[str, type] = {
    **dict.fromkeys(("name", "description", "version"), str),
    **dict.fromkeys(("defaultInputModes", "defaultOutputModes", "skills"), list),
    "capabilities": dict,
}
_REQUIRED: dict[str, dict[str, type]] = {
    "0.3": _COMMON | {"url": str, "protocolVersion": str},
    "1.0": _COMMON | {"supportedInterfaces": list},
}


def read(reply: HttpReply) -> Json:
    if reply.status != 200:
        raise Flaw(f"the request for its card got {reply.refusal()}")
    return json_object(reply.body, "its card")


def problems(card: Json, version: str) -> list[str]:
    found = lacking(card, "the card", **_REQUIRED[version])
    for skill in _listed(card.get("skills")):
        found += lacking(skill, "a skill of the card", id=str, name=str, description=str, tags=list)
    for each in _listed(card.get("supportedInterfaces")) if version == "1.0" else ():
        found += lacking(
            each, "an interface of the card", url=str, protocolBinding=str, protocolVersion=str
        )
    return found


def interfaces(card: Json, version: str) -> dict[str, str]:
    """The URL that the card prefers for each binding of this version."""
    if version == "1.0":
        offers = [
            (each.get("protocolVersion"), each.get("protocolBinding"), each.get("url"))
            for each in as_objects(card.get("supportedInterfaces"))
        ]
    else:
        main = {"transport": card.get("preferredTransport") or JSON_RPC, "url": card.get("url")}
        offers = [
            (card.get("protocolVersion") or version, each.get("transport"), each.get("url"))
            for each in (main, *as_objects(card.get("additionalInterfaces")))
        ]
    urls = {
        as_text(binding): as_text(url)
        for declared, binding, url in reversed(offers)
        # A patch number does not count in a protocol's version.
        if as_text(url) and as_text(declared).split(".")[:2] == version.split(".")
    }
    if not urls:
        raise Flaw(f"its card offers no interface for A2A {version}")
    return urls


def streams(card: Json) -> bool:
    return as_object(card.get("capabilities")).get("streaming") is True


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
