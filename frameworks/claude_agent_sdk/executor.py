"""Code in the host's shell, through the built-in Bash tool."""

from claude_agent_sdk import ClaudeAgentOptions

from arena.adapter import Task

from .tools import add_built_in


def add_shell(options: ClaudeAgentOptions, task: Task) -> None:
    add_built_in(options, "Bash")
    options.allowed_tools.append("Bash")
    options.env["CLAUDE_CODE_TMPDIR"] = str(task.state_dir)
    if task.code_seconds:
        milliseconds = str(task.code_seconds * 1000)
        options.env["BASH_DEFAULT_TIMEOUT_MS"] = options.env["BASH_MAX_TIMEOUT_MS"] = milliseconds
    if task.tuned:
        options.env["CLAUDE_CODE_DISABLE_BACKGROUND_TASKS"] = "1"
