"""The names that the scripted model goes by. Frameworks change behaviour by name, so they are real."""

MOCK_MODELS = {"chat": "gpt-4o-mini", "responses": "gpt-4o-mini", "messages": "claude-sonnet-4-5"}
FALLBACK_MODELS = {"chat": "gpt-4o", "responses": "gpt-4o", "messages": "claude-haiku-4-5"}
