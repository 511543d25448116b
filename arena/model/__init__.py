"""The scripted model: where a conversation stands, and how to say the next step."""
