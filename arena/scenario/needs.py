"""What an item can need, and a manifest can declare."""

from arena.scenario.feature import feature_kinds
from arena.scenario.items import Item

FEATURES = {
    "structured_output": "returns an answer of a given type",
    "bare_schema": "takes a tool as a JSON Schema instead of a typed function",
    "approval": "holds a gated tool until a person decides",
    "durable_approval": "takes that decision in a new process",
    "edit_arguments": "lets the approver change the arguments",
    "caller_context": "carries the caller's identity to tools, out of the model's reach",
    "conversation": "keeps a conversation from one user turn to the next",
    "durability": "carries on after its process is killed",
    "cancellation": "stops a run when its caller says so",
    "tool_timeout": "limits the time of one tool call",
    "wire_swap": "resumes a paused run on another wire",
    "fallback_model": "turns to a second model when the first fails",
    "prompt_caching": "sets Anthropic cache markers",
    "usage_report": "reports the tokens that a run used",
    "cached_usage_report": "reports how many of them were cached",
    "text_streaming": "streams text to its caller",
    "step_limit": "limits the number of model turns",
    "request_timeout": "limits the time of one model request",
    "agent_reuse": "serves separate tasks in turn with one agent object",
    "concurrent_reuse": "serves separate tasks at once with one agent object",
    **{name: words for kind in feature_kinds().values() for name, words in kind.declared.items()},
}

CONTROLS = (
    "system_prompt",
    "input",
    "tools",
    "model",
    "temperature",
    "timeout",
    "step_limit",
)
"""What an arena owns. A manifest names the framework's setting for each, or says there is none."""


def needs_of(item: Item) -> tuple[str, ...]:
    """What its keys imply, then what it lists. It runs in the first module that serves them."""
    schedule, reuse = item.schedule, item.reuse
    handed = () if item.tools_served else item.tools
    elsewhere = schedule.delivery not in ("any", "same_process")
    implied = {
        "wire_swap": schedule.resume_wire,
        "durability": schedule.kills,
        "cancellation": schedule.cancel,
        "durable_approval": item.gated and (elsewhere or schedule.deploy),
        "edit_arguments": any(rule.edit is not None for rule in schedule.approvals),
        "approval": item.gated,
        "conversation": schedule.messages,
        "agent_reuse": reuse and not reuse.concurrent,
        "concurrent_reuse": reuse and reuse.concurrent,
        "fallback_model": item.fallback,
        "structured_output": item.output_schema is not None,
        "caller_context": item.context is not None,
        **{name: needed for each in item.features for name, needed in each.needs(item).items()},
        "tool_timeout": any(tool.timeout for tool in item.tools),
        "bare_schema": any(tool.route == "schema" for tool in handed),
    }
    return tuple(dict.fromkeys([*(name for name in implied if implied[name]), *item.needs]))
