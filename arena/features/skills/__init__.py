"""Agent Skills, disclosed on request."""
