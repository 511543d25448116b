"""An item's script, as the bodies that the scripted model would send to one framework.

They come from the script and not from the history, since a framework that has been fixed goes on
to steps that the trial never reached.
"""

import re
from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import reduce
from typing import Any

from arena import records
from arena.endpoints.provider_faults import refusal
from arena.features.teams.keys import TeamSpec
from arena.history.events import ModelReply, ModelRequest
from arena.judge.evidence import Evidence
from arena.model import dialects
from arena.model.mock import _reply
from arena.model.names import FALLBACK_MODELS
from arena.model.placement import Lost
from arena.model.scripted import Move, ScriptedModel
from arena.repro.refusals import wires_of
from arena.repro.roles import may_answer, requests_of, role_of, voices
from arena.scenario.placeholders import PLACEHOLDER, draw
from arena.scenario.schedule import Fault
from arena.scenario.script import MAIN, Step
from arena.wire import CODECS
from arena.wire.conversation import Call, Message, OfferedTool, Request, Usage

Json = dict[str, Any]
_STAND_INS = "~^|@$%&;!?=+*`"
_SPLIT_WRITE_SECONDS = 0.002


def replies_for(seen: Evidence, model: Json, with_usage: bool) -> list[Json]:
    item, replies = seen.item, list[Json]()
    kills, cancel = item.schedule.kills, item.schedule.cancel
    by_step = any(kill.step for kill in kills) or (cancel and cancel.step)
    for script, steps in item.written_scripts.items():
        request = _typical_request(seen, script, model)
        for step in (part for whole in steps for part in _as_sent(whole, request)):
            fields = {
                "role": role_of(item, script),
                **_rendered(seen, script, step, request, model["wire"], f"{len(replies) + 1}"),
                "when": _conditions(seen, step, model),
                "times": step.faulty and step.times,
                "seconds": step.seconds,
                "may_end": list(_endings_after(seen, script, step)),
                "step": script == MAIN and by_step and step.label,
            }
            unwanted = () if with_usage else ("usage", "broken_off")
            reply = {key: each for key, each in fields.items() if each and key not in unwanted}
            reply |= {"turn": step.turn or 0} if item.messages else {}
            replies.append(reply | {"body": reply.pop("body", "")})
    return replies


def _as_sent(step: Step, request: Request) -> list[Step]:
    together = request.parallel_calls or not step.calls
    return [step] if together else [replace(step, calls=(call,)) for call in step.calls]


def _typical_request(seen: Evidence, script: str, model: Json) -> Request:
    """One that shows how the framework wants to be answered."""
    item, wires, name = seen.item, wires_of(seen), role_of(seen.item, script)
    made = [each for n, each in requests_of(seen, name).items() if wires[n] == model["wire"]]
    tools = tuple(OfferedTool(t.name, t.description, t.parameters) for t in item.tools)
    usual = Request(model["name"], (), tools, stream=model["stream"], stream_usage=True)
    if role := name and TeamSpec.of(item).role(name):
        usual = replace(usual, messages=(Message("system", role.instructions),))
    request = next(filter(dialects.can_call, made), made[0] if made else usual)
    if not (item.tools_served or item.schedule.deploy):
        return request
    # The file finds out for itself what each tool is called by then.
    own = {item.offered_as(tool.name, request): tool.name for tool in item.tools}
    renamed = (replace(each, name=own.get(each.name, each.name)) for each in request.tools)
    return replace(request, tools=tuple(renamed))


def _rendered(
    seen: Evidence, script: str, step: Step, request: Request, wire: str, place: str
) -> Json:
    seed = seen.history.seed
    if step.status is not None:
        fault = Fault(step.label, status=step.status, body=step.body, code=step.code)
        body = refusal(fault, ModelRequest(0, 0, wire, "", 0), 0).body
        about = f"fails with HTTP {step.status}"
        return {"about": about, "status": step.status, "headers": step.headers, "body": body}

    names = {name for kind, name in PLACEHOLDER.findall(records.dumps(step)) if kind == "seen"}
    quotes = sorted(draw(seed, name) for name in names)
    # A script of this one step, put to a request that holds all that the step passes on.
    item = seen.item.with_scripts({script: (replace(step, when=None, turn=0),)})
    told = replace(request, messages=(*request.messages, Message("user", " ".join(quotes))))
    move = ScriptedModel(item, seed, voices(item)).read(told)[1]()._replace(step=step)
    if item.features and step.calls and not move.asked:
        raise Lost(f"step {step.label} calls a tool, and the trial's requests offer none")
    fixed = {call.id for call in step.calls}
    drawn = [call.id for call in move.asked or move.calls if call.id not in fixed]
    ids = {old: f"call_{place}_{number}_try1" for number, old in enumerate(drawn, 1)}
    writes = _writes(move, told, wire, place, ids | {value: value for value in quotes})
    body = writes[0] if not request.stream else "".join(writes)
    odd = step.quirks or step.faulty  # Written event by event, which also lets it be read so.
    pause = step.chunk_seconds or (_SPLIT_WRITE_SECONDS if odd and request.stream else 0)
    carrier, usage = CODECS[wire].carrier, _stated_usage(body, wire, request.stream)
    headers = step.headers | ({"Content-Type": carrier.content_type} if request.stream else {})
    if step.cut == "drop":  # More is promised than will come.
        sent = body.encode(errors="replace")
        headers["Content-Length"] = str(2 * len(carrier.pack(sent) if request.stream else sent))
    if wire == "bedrock" and request.stream:  # A frame has its type in a header alone.
        writes = [re.sub(r'(?m)(?<=^data: \{)"type": ?"\w+", ?', "", each) for each in writes]
        body = "".join(writes)
    cancel = seen.item.schedule.cancel
    if cancel and (cancel.at, MAIN, cancel.step) == ("reply", script, step.label):
        half, pause = len(writes) // 2, pause or _SPLIT_WRITE_SECONDS
        writes = ["".join(writes[:half]), "".join(writes[half:])]
    return {
        "about": _about(move),
        "shown_by": not step.faulty and step.calls and _marks(seen, move, place),
        "quotes": quotes,
        "headers": headers,
        "pause": pause,
        "usage": usage,
        "broken_off": bool(step.faulty and (step.cut or step.seconds or step.chunk_seconds)),
        "body": "\0".join(writes) if pause else body,
    }


def _writes(
    move: Move, request: Request, wire: str, place: str, whole: dict[str, str]
) -> list[str]:
    """The server swaps the values of `whole`, so they pass the codec as one character each.

    Otherwise a stream would split them.
    """
    codec, step = CODECS[wire], move.step
    usage = Usage(100 + step.cached_tokens, 20, step.cached_tokens)
    reasoning = move.reasoning and replace(move.reasoning, signature=f"signature_{place}_")
    reply = replace(_reply(move, b""), id=f"{place}_try1", usage=usage, reasoning=reasoning)

    def encoded(swaps: dict[str, str]) -> list[str]:
        def swap(text: str) -> str:
            return reduce(lambda text, old: text.replace(old, swaps[old]), swaps, text)

        calls = (Call(whole.get(c.id, c.id), c.name, swap(c.arguments)) for c in reply.calls)
        said = replace(reply, text=reply.text and swap(reply.text), calls=tuple(calls))
        streamed = request.stream and codec.encode_stream(request, said)
        parts = streamed or [codec.encode_reply(request, said)]
        return [part.decode(errors="surrogateescape") for part in parts]

    usual = "".join(encoded(whole))
    marks = dict(zip(whole, (mark for mark in _STAND_INS if mark not in usual), strict=False))
    table = {ord(mark): whole[value] for value, mark in marks.items()}
    writes = [data.translate(table) for data in encoded(whole | marks)]
    if step.cut:
        return writes[: len(writes) // 2] if request.stream else [writes[0][: len(writes[0]) // 2]]
    return writes


def _about(move: Move) -> str:
    step = move.step
    calls = ", ".join(f"{call.name}({call.arguments})" for call in move.asked)
    said = step.refusal or (move.calls[0].arguments if move.calls else move.text) or ""
    notes = ", ".join(filter(None, [step.finish_reason, step.cut and "cut short", *step.quirks]))
    return (f"asks for {calls}" if calls else f"says: {said}")[:200] + (notes and f" [{notes}]")


def _marks(seen: Evidence, move: Move, place: str) -> list[str]:
    """A call shows by its id or, where ids get lost, as one more mention of its tool."""
    replies = [each for each in seen.replies if each.script == move.script]
    same_step = [each for each in replies if each.step == move.step.label]
    ids = [call.id for reply in replies for call in reply.calls if len(call.id) > 20]
    role = role_of(seen.item, move.script)
    requests = [e for e in seen.sent if not role or e.number in requests_of(seen, role)]
    keeping = {request.wire for request in requests if any(each in request.body for each in ids)}
    kept = bool(keeping) and requests[-1].wire in keeping  # A change of wire may bring new ids.
    kept &= not any(_went_on_without_ids(each, replies, seen) for each in same_step)
    drawn = [call.id is None for call in move.step.calls]
    by_id = [f"call_{place}_"] * any(drawn)
    names = dict.fromkeys(c.name for c in move.calls or move.asked or move.step.calls)
    # A hand-over may retell the calls in its own words, and an MCP client may rename the tool.
    codes = _codes(seen, move.step) if role or (seen.item.tools_served and not kept) else []
    return [*by_id, *codes, *(() if kept and all(drawn) and not move.step.quirks else names)]


def _went_on_without_ids(reply: ModelReply, replies: list[ModelReply], seen: Evidence) -> bool:
    """As when a framework tells only of one call's error, and in its own words."""
    after = next((each for each in replies if each.number > reply.number), None)
    if after is None or (after.step or 0) <= (reply.step or 0) or seen.was_given_up(reply):
        return False
    return not any(call.id in seen.texts.get(after.number, call.id) for call in reply.calls)


def _codes(seen: Evidence, step: Step) -> list[str]:
    """The random values that the step's tools give back."""
    results = " ".join(tool.returns or "" for tool in seen.item.tools if tool.name in step.called)
    names = {name for kind, name in PLACEHOLDER.findall(results) if kind == "random"}
    return sorted(draw(seen.history.seed, name) for name in names)


def _stated_usage(body: str, wire: str, streamed: bool) -> Json | None:
    try:
        usage = CODECS[wire].decode_reply(body.encode(errors="surrogateescape"), streamed).usage
    except ValueError:
        return None
    return asdict(usage) if usage else None


def _conditions(seen: Evidence, step: Step, model: Json) -> Json:
    if (when := step.when) is None:
        return {}
    seed = seen.history.seed
    names = {"primary": model["name"], "fallback": FALLBACK_MODELS[model["wire"]]}
    conditions = {
        "sent": list(filter(None, (when.contains, when.seen and draw(seed, when.seen)))),
        "unsent": list(filter(None, (when.lacks, when.unseen and draw(seed, when.unseen)))),
        "model": when.model and names[when.model],
    }
    return {key: value for key, value in conditions.items() if value}


def _endings_after(seen: Evidence, script: str, step: Step) -> Iterator[str]:
    """An answer needs the model's last word, and a stop needs something to stop at."""
    item, last = seen.item, seen.item.written_scripts[script][-1]
    cut_off = seen.at_step_limit and any(each.step == step.label for each in seen.replies[-1:])
    at_limit = cut_off or last.calls  # Only the step limit ends a script whose last step calls.
    last_turn = (step.turn or 0) == (last.turn or 0)
    last_word = may_answer(item, script) and (at_limit or not (step.calls or step.status))
    terminal = any(each.ends_run(name) for each in item.features for name in step.called)
    if "recovered" in item.accept and last_turn and (last_word or terminal):
        yield "answer"
    spelt = any(call.id is not None or call.raw_arguments is not None for call in step.calls)
    odd = step.faulty or step.quirks or step.finish_reason or step.chunk_seconds or spelt
    tools = (tool for tool in item.tools if tool.name in step.called)
    refuses = not all(rule.approve for rule in item.schedule.approvals)
    setback = any(t.raises or t.handler or t.seconds or (t.approval and refuses) for t in tools)
    setback |= any(f.fails_in(n) or f.may_refuse(n) for f in item.features for n in step.called)
    upset = item.schedule.kills or item.schedule.cancel or item.schedule.deploy
    if "stopped" in item.accept and (odd or setback or at_limit or upset):
        yield "error"
