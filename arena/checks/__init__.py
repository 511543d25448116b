"""Pure functions from an item and its history to a verdict."""
