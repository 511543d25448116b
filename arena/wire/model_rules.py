"""What one model refuses, beyond what its wire does. A name that is not listed has no rule."""

from dataclasses import dataclass

from arena.wire.conversation import Request
from arena.wire.payload import as_object
from arena.wire.reader import Reader

_OPENAI = "profiles/openai.py and providers/openai.py in pydantic-ai 2.82.0"
_ANTHROPIC = "profiles/anthropic.py in pydantic-ai 2.82.0"


@dataclass(frozen=True, slots=True)
class Rules:
    families: tuple[str, ...]
    """How the names begin. The first entry that fits a name holds."""
    source: str
    reasons: bool = False
    """Without being asked to."""
    can_stop_reasoning: bool = True
    chat_tools_while_reasoning: bool = True
    sampling_while_reasoning: bool = True
    """Whether it then takes a temperature other than 1."""
    sampling: bool = True
    forced_tools: bool = True


RULES = (
    Rules(
        ("gpt-6-astra", "gpt-6.1-sol", "gpt-6.2-sol", "gpt-6.2-astra", "gpt-6.3-astra"),
        _OPENAI,
        reasons=True,
        can_stop_reasoning=False,
        chat_tools_while_reasoning=False,
        sampling_while_reasoning=False,
    ),
    Rules(
        ("gpt-5.6", "gpt-6-luna", "gpt-6-sol", "gpt-6.1-terra"),
        _OPENAI,
        reasons=True,
        chat_tools_while_reasoning=False,
        sampling_while_reasoning=False,
    ),
    Rules(("gpt-5.5",), _OPENAI, reasons=True, sampling_while_reasoning=False),
    Rules(("gpt-5.4",), _OPENAI, chat_tools_while_reasoning=False, sampling_while_reasoning=False),
    Rules(
        (
            *("claude-sonnet-5-5", "claude-opus-5-5", "claude-fable-5-1", "claude-fable-5-2"),
            *("claude-mythos-5-1", "claude-mythos-5-2"),
        ),
        _ANTHROPIC,
        sampling=False,
        forced_tools=False,
    ),
    Rules(
        (
            *("claude-sonnet-5", "claude-haiku-5-5", "claude-fable-5", "claude-mythos-5"),
            *("claude-opus-5", "claude-opus-4-7", "claude-opus-4-8"),
        ),
        _ANTHROPIC,
        sampling=False,
    ),
)


def rules_of(model: str) -> Rules | None:
    name = model.rpartition("anthropic.")[2]  # Bedrock puts a region and the maker first.
    return next((each for each in RULES if name.startswith(each.families)), None)


def check_rules(read: Reader, request: Request, on_chat: bool) -> None:
    model, sent = request.model, request.parameters
    if (rules := rules_of(model)) is None:
        return
    effort = sent.get("reasoning_effort") or as_object(sent.get("reasoning")).get("effort")
    reasoning = effort != "none" if effort else rules.reasons
    if effort == "none" and not rules.can_stop_reasoning:
        read.invalid("reasoning_effort", f"{model} does not take 'none'", "unsupported_value")
    if on_chat and reasoning and request.tools and not rules.chat_tools_while_reasoning:
        # Some frameworks look for these words, and ask again without reasoning.
        read.refuse(
            f"Function tools with reasoning_effort are not supported for {model} in "
            "/v1/chat/completions. To use function tools, use /v1/responses or set "
            "reasoning_effort to 'none'.",
            "reasoning_effort",
        )
    samples = rules.sampling and (rules.sampling_while_reasoning or not reasoning)
    if request.temperature not in (None, 1) and not samples:
        read.invalid("temperature", f"{model} takes only the default, 1", "unsupported_value")
    if request.tool_choice == "required" and not rules.forced_tools:
        read.invalid("tool_choice", f"{model} cannot be forced to use a tool")
