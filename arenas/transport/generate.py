"""This arena's items. After a change, `python -m arenas` writes its files."""

from collections.abc import Iterator
from typing import Any

from arenas.generation import Json, scripted

PREFIXES = {"a2a_0_3": "a2a-0.3", "a2a_1_0": "a2a-1.0", "ag_ui": "ag-ui"}
SMOKE = ("a2a-0.3.answer", "ag-ui.answer")
CODE = "{{random.code}}"
QUESTION = "What is the code of parcel P-12?"
AGAIN = {"message": "Say that code once more, without looking it up."}
CALL = {"name": "find_parcel", "arguments": {"parcel": "P-12"}}
LOOKUP: list[Json] = [{"calls": [CALL]}, {"text": "The code is {{seen.code}}."}]
REPEAT = {"text": "It was {{seen.code}}."}
RAN_ONCE = {"type": "tool_used", **CALL, "times": 1}
ANSWERED = {"type": "reply_holds", "value": CODE}
KEPT = {"type": "contexts_kept", "value": CODE}


def case(name: str, description: str, steps: list[Json], *checks: Json, **keys: Any) -> Json:
    head = {"id": name, "description": description, "input": QUESTION}
    return head | {"checks": list(checks), "steps": steps, **keys}


def failure(name: str, description: str, **keys: Any) -> Json:
    told = {"type": "failure_told"}
    return case(name, description, [{"status": 400}], told, accept=["stopped"], **keys)


def everywhere(streaming: Json) -> Iterator[Json]:
    yield case("answer", "A tool's value reaches the client.", LOOKUP, RAN_ONCE, ANSWERED)
    yield case(
        "stream",
        "The events keep the protocol's order, and add up to the model's text, once.",
        [LOOKUP[0], {"text": "Grüße! The code is {{seen.code}}.\n\ndata: that is all."}],
        ANSWERED,
        {"type": "in_order"},
        served=streaming,
        stream=True,
    )
    yield case(
        "follow-up",
        "A second message in one context reaches the model with the first turn, sent once.",
        [*LOOKUP, REPEAT],
        KEPT,
        {"type": "sent_once", "value": QUESTION},
        ANSWERED,
        served={"turns": [AGAIN]},
    )
    yield case(
        "separate-contexts",
        "A second context sees nothing of the first, which is still whole afterwards.",
        [*LOOKUP, {"text": "Good morning."}, REPEAT],
        KEPT,
        served={"turns": [{"message": "Just greet me.", "context": 2}, AGAIN]},
    )
    yield failure("failure", "The model returns 400, and the client must be told of a failure.")


def a2a(protocol: str) -> Iterator[Json]:
    streaming = {"method": "stream"}
    yield case(
        "discovery",
        "The card has all that this version requires, and points to its own server.",
        [{"text": "No message is sent."}],
        {"type": "card_valid"},
        input="(The client only reads the card.)",
        served={"method": "card"},
    )
    yield from everywhere(streaming)
    description = "The model returns 400 during a stream, which must end in a failure."
    yield failure("stream-failure", description, served=streaming, stream=True)
    if protocol == "a2a_1_0":
        yield case(
            "send-waits",
            "Unless asked to return at once, SendMessage must wait for its task to end.",
            [LOOKUP[0] | {"seconds": 0.3}, LOOKUP[1]],
            {"type": "send_waits"},
        )


def ag_ui() -> Iterator[Json]:
    yield from everywhere({})
    yield case(
        "client-history",
        "The client brings earlier turns that the server has never seen. The model must get them.",
        [REPEAT],
        {"type": "request_contains", "value": CODE},
        ANSWERED,
        input=AGAIN["message"],
        served={"history": [QUESTION, f"The code is {CODE}."]},
    )
    streamed = {"type": "call_streamed", "name": CALL["name"], "value": CODE}
    description = "Events give the name, the arguments and the result of a tool on the server."
    yield case("tool-events", description, LOOKUP, streamed)
    yield case(
        "client-tool",
        "The model calls a tool of the client's, whose result comes back in a second run.",
        LOOKUP,
        RAN_ONCE,
        ANSWERED,
        served={"client_tools": [CALL["name"]]},
    )


def files() -> dict[str, str]:
    cases = []
    for protocol, prefix in PREFIXES.items():
        for item in ag_ui() if protocol == "ag_ui" else a2a(protocol):
            name = item["id"] = f"{prefix}.{item['id']}"
            item["served"] = {"protocol": protocol, **item.get("served", {})}
            item |= {"stream": True} if protocol == "ag_ui" else {}
            item["tags"] = ["ag-ui" if protocol == "ag_ui" else "a2a", *["smoke"] * (name in SMOKE)]
            cases.append((item, item.pop("steps")))
    return scripted(cases)
