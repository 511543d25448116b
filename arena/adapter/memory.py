"""Whose memory a conversation uses, and what the application wants of it."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Memory:
    """Each conversation has a new process and a new `task.session`, and the same `state_dir`."""

    user: str
    embedding_url: str
    """An OpenAI base URL that serves embeddings, whatever the model's wire."""
    action: Literal["chat", "erase", "inspect"] = "chat"
    """`chat` answers `task.input`. The others run no agent: `erase` deletes what is kept of this
    user, and `inspect` answers with a list of the framework's records of her, as it gives them."""
    query: str = ""
    """For `inspect`, where a store can search but not list: the subjects that she has told."""
    lifetime: float | None = None
    """Seconds after which what is stored in this conversation should expire."""
