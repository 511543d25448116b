"""Environments, and the processes that run in them."""
