"""From a history to findings, and from findings to a verdict."""
