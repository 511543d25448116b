"""Loads LiteLLM ahead of the router in models.py, so that its slow import counts as start-up."""

import litellm  # noqa: F401
