"""The system prompt and what the user said stay known to the model, and the caller to tools."""

from collections.abc import Iterator

from arena.history.events import LegEnded, LegStarted, ModelRequest
from arena.history.requests import text_of
from arena.judge.checks.calls import astray
from arena.judge.evidence import Evidence
from arena.judge.findings import Code, Finding
from arena.judge.phrases import brief
from arena.judge.quoting import carries
from arena.scenario.arguments import same_tool
from arena.scenario.items import Item
from arena.schema import same_json
from arena.wire.conversation import Request

PROMPT_LOST = Code("prompt-lost", "loss", "The system prompt went missing from a later request")
TASK_LOST = Code("task-lost", "loss", "A request lacks the task, or a later message of the user")


def one_conversation(item: Item) -> bool:
    """Roles, reused agents and separate contexts each know only a part. Their checks say which."""
    return not item.reuse and all(each.one_conversation for each in item.features)


def forgetting(seen: Evidence, trimming: bool) -> Iterator[Finding]:
    if not one_conversation(seen.item):
        return
    prompts, prompted = _prompts(seen.item), False
    heard: list[str] = []
    waiting, last, latest = [seen.item.input], None, seen.item.input
    for event in seen.history.events:
        if isinstance(event, LegStarted) and event.message is not None:
            waiting.append(latest := event.message)
        elif isinstance(event, LegEnded) and seen.was_given_up(event):
            heard, waiting = ([e for e in words if e != latest] for words in (heard, waiting))
        elif isinstance(event, ModelRequest) and is_main(seen, event.number):
            text, last = text_of(seen.requests[event.number]), event
            # An agent may bring a system prompt of its own, so only one that was sent can be lost.
            has_prompt = any(carries(text, prompt) for prompt in prompts)
            if prompted and not has_prompt:
                yield PROMPT_LOST(f"request {event.number} has lost the system prompt", event)
                return
            prompted = prompted or has_prompt
            if lost := [each for each in heard if not trimming and not carries(text, each)]:
                yield _lacks(event, lost[0])
                return
            # After a kill, a run may finish the interrupted turn before it takes up a new one.
            heard += (each for each in waiting if carries(text, each))
            waiting = [each for each in waiting if each not in heard]
    if waiting and last and seen.answered:
        yield _lacks(last, waiting[0])


def _prompts(item: Item) -> list[str]:
    """A run that was under way at a deploy may finish with either."""
    newer = item.schedule.deploy and item.schedule.deploy.system_prompt
    return [item.system_prompt] if newer is None else [item.system_prompt, str(newer)]


def _lacks(request: ModelRequest, words: str) -> Finding:
    return TASK_LOST(f"request {request.number} lacks the user's words {brief(words, 80)}", request)


def is_main(seen: Evidence, number: int) -> bool:
    """A request for a title or a summary has neither the task's tools nor its system prompt."""
    request = seen.requests.get(number)
    if request is None or number in seen.side_requests:
        return False
    if number == max(seen.requests) and seen.answered and not seen.history.live:
        return True  # The script gave it the answer.
    prompts = _prompts(seen.item)
    return _offers_tools(seen.item, request) or any(each in seen.texts[number] for each in prompts)


def _offers_tools(item: Item, request: Request) -> bool:
    offered = [tool.name for tool in request.tools]
    return any(same_tool(tool.name, offered) for tool in item.tools)


def identity_losses(seen: Evidence) -> Iterator[Finding]:
    """An agent need not pass on the caller's `context`. One that does must go on doing so."""
    wanted, calls = seen.item.context, [each.call for each in seen.executions]
    if wanted is not None and any(same_json(call.context, wanted) for call in calls):
        yield from filter(None, [astray(calls, wanted)])
