"""The plain adapter with LiteLLM loaded, so that its slow import counts as start-up."""

import litellm  # noqa: F401

from .adapter import build, run

__all__ = ["build", "run"]
