"""A real provider, behind a recording proxy."""
