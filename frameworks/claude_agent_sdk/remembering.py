"""Auto memory, which belongs to a project. Each user has a working folder, and so a project."""

from arena.adapter import Answer, Task

from . import adapter


async def run(task: Task) -> Answer:
    assert task.memory
    options = adapter.build(task)
    options.cwd = task.state_dir / "users" / task.memory.user
    options.cwd.mkdir(parents=True, exist_ok=True)
    if task.memory.action == "inspect":
        files = adapter.config_dir(task).glob(f"projects/*-users-{task.memory.user}/memory/*.md")
        return Answer([file.read_text("utf-8") for file in sorted(files)])
    options.session_id = task.session
    options.system_prompt = {
        "type": "preset",
        "preset": "claude_code",
        "append": task.system_prompt,
    }
    options.tools = ["Read", "Write", "Edit"]
    return await adapter.run(options, task)
