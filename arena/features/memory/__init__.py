"""Separate conversations that share only a memory."""
