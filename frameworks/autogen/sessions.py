"""Several user turns: AutoGen hands over its state, and the caller keeps it."""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from autogen_agentchat.base import ChatAgent, Team
from autogen_core.model_context import ChatCompletionContext

from arena.adapter import Task


@asynccontextmanager
async def kept(holder: ChatAgent | Team | ChatCompletionContext, task: Task) -> AsyncIterator[None]:
    saved = task.state_dir / "state.json"
    if saved.exists():
        await holder.load_state(json.loads(saved.read_text()))
    try:
        yield
    finally:
        saved.write_text(json.dumps(await holder.save_state()))
