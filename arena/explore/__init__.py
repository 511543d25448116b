"""Searches for faults that no item was written for. docs/explore.md is its manual."""
