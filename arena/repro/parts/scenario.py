"""The blanks that a trial fills in. Each comment is copied with its value."""

from collections.abc import Callable
from typing import Any

from arena.wire.conversation import Rejected, Reply, Request, Stored
from arena.wire.reader import Reader

EXPECTED: str
TASK: dict[str, Any]
TOOL_FIELDS: list[Any]
# What each tool gives back.
TOOLS: dict[str, dict[str, Any]]
# The model's replies, in order. One is passed over once a request gains any of its `shown_by`, or
# after `times` uses. `may_end` says how the run may end straight after it.
REPLIES: list[dict[str, Any]]
# A request gets the replies of the role whose instructions it holds.
ROLES: dict[str, str]
# The MCP server's list of tools, by the cursor of each page.
MCP_PAGES: dict[str | None, dict[str, Any]]
# The revisions of MCP that it speaks.
MCP_SPOKEN: list[str]
# The server goes away after one of these tools has run, and before it replies.
MCP_DIES_IN: list[str]
# The same task with no fault.
PLAIN_REPLIES: list[dict[str, Any]]
PLAIN_SCHEMA: dict[str, Any]
# No answer counts unless these tools have run.
OWED: list[str]
# The provider's answer to a request whose tool calls do not pair up with their results.
REFUSAL: dict[str, Any]
# The wire whose rules each request is held to.
RULES: str
REFUSED_AFTER_PAUSE: bool
# SIGKILL, in this order, when the run comes to each of these points.
KILLS: list[dict[str, Any]]
# The user cancels when the run comes to this point, and then sends the message.
CANCEL: dict[str, Any]
# What changes in the task after its first process has ended.
DEPLOY: dict[str, Any]
# The old name of each tool that is renamed then.
RENAMED: dict[str, str]
# What the user says next, after each answer.
TURNS: list[dict[str, Any]]
# How the person decides: by the first unused rule that fits a call, else the last that fits.
APPROVALS: list[dict[str, Any]]
MODEL_AFTER_PAUSE: dict[str, Any]
# Two processes get one decision. The first is held at this point while the second runs.
RACE_AT: str
# A race within the framework may need more than one.
ATTEMPTS: int
MOST_REQUESTS: int
MOST_SECONDS: float
ENVIRONMENT: dict[str, str]

# The rest only decide branches, and are never copied.
DELIVERY: str
GATED: bool
ASKS_THE_MODEL: bool
ASKS_THE_PERSON: bool
KILL_WAITS: bool
HAS_TURNS: bool
REFUSED_AFTER_STORING: bool
AFTER_ERROR: bool
CANCEL_AT: str
CANCEL_RIDES: bool
"""On a result, which only a tool of the framework code's own process can bring."""
DEPLOYS: bool
MCP: str
"""Its transport."""
MCP_EVENTS: bool
MCP_STRICT: bool
TRIMS: bool
CALLS_OUTLIVE: bool
GROUPS_ERRORS: bool
LEAVES_AT_A_PAUSE: bool
LEAVES_AFTER_A_TURN: bool
MESSAGES: bool
RESPONSES: bool
MAY_LEAVE_CHAT: bool
GEMINI: bool
BEDROCK: bool
BEDROCK_STREAMS: bool
RESTARTED: bool
TOOLS_FAIL: bool
TYPED: bool
ASYNC: bool
COUNTS_TOKENS: bool
COUNTS_TURNS: bool
TIMED: bool
NOTES_WAITS: bool
reply_keys: set[str]
tool_keys: set[str]
given: set[str]
"""The task's fields that are not empty."""
words: set[str]
"""Those of the framework code."""

check: Callable[[dict[str, Any]], tuple[bool, Any]]
perform: Callable[[Any], Any]
read_request: Callable[[Reader, dict[str, Any], Stored], Request]
decode_reply: Callable[[bytes, bool], Reply]
write_error: Callable[[Rejected], dict[str, Any]]
