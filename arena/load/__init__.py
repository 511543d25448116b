"""Reads arenas and manifests from disk, and reports every problem at once."""
