"""Rules on the use of tools, for the framework to enforce."""
