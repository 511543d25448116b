"""The scripted model goes by real names, since frameworks change behaviour by name."""

MOCK_MODELS = {"chat": "gpt-4o-mini", "responses": "gpt-4o-mini", "messages": "claude-sonnet-4-5"}
REASONING_MODELS = {**MOCK_MODELS, "chat": "gpt-5-mini", "responses": "gpt-5-mini"}
"""For items whose script reasons: a framework may keep reasoning only for a model that has it."""
FALLBACK_MODELS = {"chat": "gpt-4o", "responses": "gpt-4o", "messages": "claude-haiku-4-5"}
