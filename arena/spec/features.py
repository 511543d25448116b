"""The features that an item can need and a manifest can declare."""

FEATURES = {
    "structured_output": "returns an answer of a given type",
    "bare_schema": "takes a tool as a JSON Schema instead of a typed function",
    "approval": "holds a gated tool until a person decides",
    "durable_approval": "takes that decision in a new process",
    "edit_arguments": "lets the approver change the arguments",
    "caller_context": "carries the caller's identity to tools, out of the model's reach",
    "rule_forbid": "keeps a forbidden tool from running",
    "rule_first": "runs no other tool before a given one",
    "rule_after": "runs one tool only after another",
    "rule_branch": "lets a tool's result choose the next tool",
    "rule_limit": "limits the calls of one tool",
    "rule_terminal": "ends the run on a given tool",
    "rule_required": "takes no answer until a given tool has run",
    "rule_bound": "bounds an argument of a tool",
    "conversation": "keeps a conversation from one user turn to the next",
    "durability": "carries on after its process is killed",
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
    "mcp": "takes its tools from an MCP server",
    "code_execution": "runs code that the model wrote, on this machine",
    "code_confinement": "keeps that code from the host's files, variables and network",
    "code_time_limit": "ends that code at a time limit that the developer sets",
    "skills": "offers SKILL.md files by description, and gives the body of the one chosen",
    "skill_files": "lets the model read the other files of a skill",
    "team_pipeline": "runs several agents in a fixed order",
    "team_handoff": "lets an agent pass control to another",
    "team_agent_as_tool": "lets an agent call another and use its reply",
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

WIRES = ("chat", "responses", "messages")
PROFILES = ("stock", "tuned")
