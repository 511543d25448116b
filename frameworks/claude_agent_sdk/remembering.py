"""Auto memory, which belongs to a project. Each user has a working folder, and so a project."""

from pathlib import Path

from claude_agent_sdk import ClaudeAgentOptions

from arena.adapter import Task
from arena.adapter.facilities import Memory

from .tools import add_built_in


def add_memory(options: ClaudeAgentOptions, task: Task) -> None:
    assert task.memory
    options.cwd = task.state_dir / "users" / task.memory.user
    options.cwd.mkdir(parents=True, exist_ok=True)
    options.session_id = task.session
    options.system_prompt = {
        "type": "preset",
        "preset": "claude_code",
        "append": task.system_prompt,
    }
    add_built_in(options, "Read", "Write", "Edit")


def records(options: ClaudeAgentOptions, memory: Memory) -> list[str]:
    projects = Path(options.env["CLAUDE_CONFIG_DIR"], "projects")
    files = projects.glob(f"*-users-{memory.user}/memory/*.md")
    return [file.read_text("utf-8") for file in sorted(files)]
