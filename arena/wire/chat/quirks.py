"""The oddities that servers which imitate Chat Completions are known for."""

from collections.abc import Callable
from functools import partial
from typing import Any

from arena.wire.payload import Json, as_object, listed, within
from arena.wire.quirks import FRAMING, Quirk

Place = Callable[[list[Json]], list[Json]]
"""Finds the objects to edit in a stream's chunks, or in a list of one whole reply."""

_ABSENT = object()


def _having(place: Place, key: str, wanted: bool = True) -> Place:
    return lambda chunks: [each for each in place(chunks) if bool(each.get(key)) is wanted]


def _deltas(chunks: list[Json]) -> list[Json]:
    return [as_object(choice.get("delta", choice.get("message"))) for choice in _choices(chunks)]


def _deltas_without(key: str) -> Place:
    return _having(_deltas, key, False)


def _pieces(chunks: list[Json]) -> list[Json]:
    return listed(_deltas(chunks), "tool_calls")


def _opens(piece: Json) -> bool:
    return "name" in piece["function"]


def _heads(chunks: list[Json]) -> list[Json]:
    return [piece for piece in _pieces(chunks) if _opens(piece)]


def _tails(chunks: list[Json]) -> list[Json]:
    return [piece for piece in _pieces(chunks) if not _opens(piece)]


def _functions(pieces: Place) -> Place:
    return lambda chunks: [piece["function"] for piece in pieces(chunks)]


_chunks: Place = list
_choices = partial(listed, key="choices")
_usages = partial(within, key="usage")
finished = _having(_choices, "finish_reason")
_unfinished = _having(_choices, "finish_reason", False)
_call_less = _deltas_without("tool_calls")
_tail_functions = _functions(_tails)
_bare_functions = _having(_functions(_heads), "arguments", False)


def _put(target: Json, key: str, value: Any) -> None:
    if value is _ABSENT:
        target.pop(key, None)
    else:
        target[key] = value


def _field(description: str, place: Place, key: str, value: Any, whole: bool = False) -> Quirk:
    def edit(chunks: list[Json]) -> None:
        for target in place(chunks):
            _put(target, key, value)

    return Quirk(description, edit, whole=whole)


def _extra_chunk(description: str, choices: Any) -> Quirk:
    def edit(chunks: list[Json]) -> None:
        extra = {key: value for key, value in chunks[0].items() if key != "usage"}
        _put(extra, "choices", choices)
        # After the role and the first fragment, or before the finish of an empty reply.
        chunks.insert(min(2, len(_unfinished(chunks))), extra)

    return Quirk(description, events=edit)


def _repeat_heads(chunks: list[Json]) -> None:
    heads: dict[int | None, Json] = {}
    for piece in _pieces(chunks):
        if _opens(piece):
            heads[piece.get("index")] = piece
        else:
            head = heads[piece.get("index")]
            piece.update({key: head[key] for key in ("id", "type") if key in head})


def _drop_usage(chunks: list[Json]) -> None:
    chunks[:] = [chunk for chunk in chunks if chunk.get("choices") or not chunk.get("usage")]
    for chunk in chunks:
        chunk.pop("usage", None)


_STATES: dict[str, Any] = {"null": None, "absent": _ABSENT, "empty": ""}
_EITHER = ("null", "absent")

# Stem of the name, field, place, the place in words, states, whether it suits a whole reply.
_FIELDS: list[tuple[str, str, Place, str, tuple[str, ...], bool]] = [
    ("id", "id", _chunks, "the reply or every chunk", _EITHER, True),
    ("object", "object", _chunks, "the reply or every chunk", _EITHER, True),
    ("created", "created", _chunks, "the reply or every chunk", _EITHER, True),
    ("model", "model", _chunks, "the reply or every chunk", _EITHER, True),
    ("fingerprint", "system_fingerprint", _chunks, "the reply or every chunk", _EITHER, True),
    ("choice_index", "index", _choices, "every choice", _EITHER, True),
    ("logprobs", "logprobs", _choices, "every choice", ("absent",), True),
    ("finish_reason", "finish_reason", _unfinished, "chunks before the finish", ("absent",), False),
    ("delta", "delta", finished, "the finish chunk", _EITHER, False),
    ("role", "role", _deltas_without("role"), "deltas after the first", ("null",), False),
    ("role", "role", _deltas, "every delta", ("absent",), False),
    ("content", "content", _deltas_without("content"), "deltas with no text", (*_STATES,), False),
    ("refusal", "refusal", _deltas_without("refusal"), "deltas with no refusal", _EITHER, False),
    ("tool_calls", "tool_calls", _call_less, "call-less parts", ("null",), True),
    ("call_id", "id", _heads, "every call", _EITHER, True),
    ("call_type", "type", _heads, "every call", _EITHER, True),
    ("arguments", "arguments", _bare_functions, "a call's opening fragment", _EITHER, False),
    ("later_id", "id", _tails, "a call's later fragments", ("null", "empty"), False),
    ("later_type", "type", _tails, "a call's later fragments", ("null",), False),
    ("later_name", "name", _tail_functions, "a call's later fragments", ("null", "empty"), False),
    ("index", "index", _pieces, "every fragment of a call", ("null",), False),
    ("prompt_details", "prompt_tokens_details", _usages, "usage", _EITHER, True),
    ("completion_details", "completion_tokens_details", _usages, "usage", _EITHER, True),
]  # fmt: skip

QUIRKS: dict[str, Quirk] = {
    "whole_call": Quirk("Each call comes whole, in one chunk."),
    "calls_in_one_chunk": Quirk("All the calls come whole, in the same chunk."),
    "interleaved_calls": Quirk("The fragments of several calls alternate."),
    "usage_in_first_chunk": Quirk("Usage comes in the first chunk, asked for or not."),
    "usage_in_every_chunk": Quirk("Every chunk has running totals of usage, asked for or not."),
    "usage_in_finish_chunk": Quirk("Usage comes with the finish reason, asked for or not."),
    "call_id_repeated": Quirk("Every fragment of a call repeats its id.", events=_repeat_heads),
    "choices_null": _extra_chunk("A chunk in mid-stream has `choices: null`.", None),
    "choices_absent": _extra_chunk("A chunk in mid-stream has no `choices`.", _ABSENT),
    "choices_empty": _extra_chunk("A chunk in mid-stream has `choices: []`.", []),
    **{
        f"{stem}_{state}": _field(
            f"`{key}` is {state} in {words}.", place, key, _STATES[state], whole
        )
        for stem, key, place, words, states, whole in _FIELDS
        for state in states
    },
    "role_repeated": _field("Every delta has the role.", _deltas, "role", "assistant"),
    "tool_calls_empty": _field(
        "`tool_calls` is `[]` in parts with no call.", _call_less, "tool_calls", [], whole=True
    ),
    "index_missing": _field("No fragment of a call has an `index`.", _pieces, "index", _ABSENT),
    "index_reused": _field("Every call has `index` 0.", _pieces, "index", 0),
    "no_finish_reason": _field(
        "The finish reason is never given.", finished, "finish_reason", None, whole=True
    ),
    "no_usage": Quirk("Usage is never given, even if asked for.", _drop_usage, whole=True),
    "no_choices": _field(
        "`choices` is `[]` throughout, so the reply says nothing.", _chunks, "choices", [], True
    ),
    "no_done": Quirk("The stream ends without `[DONE]`.", frames=lambda frames: frames[:-1]),
    **FRAMING,
}
