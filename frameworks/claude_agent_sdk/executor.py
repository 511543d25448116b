"""Code in the host's shell, through the built-in Bash tool."""

from arena.adapter import Answer, Task

from . import adapter


async def run(task: Task) -> Answer:
    options = adapter.build(task)
    options.tools, options.allowed_tools = ["Bash"], ["Bash"]
    options.env["CLAUDE_CODE_TMPDIR"] = str(task.state_dir)
    if task.code_seconds:
        milliseconds = str(task.code_seconds * 1000)
        options.env["BASH_DEFAULT_TIMEOUT_MS"] = options.env["BASH_MAX_TIMEOUT_MS"] = milliseconds
    if task.tuned:
        options.env["CLAUDE_CODE_DISABLE_BACKGROUND_TASKS"] = "1"
    return await adapter.run(options, task)
