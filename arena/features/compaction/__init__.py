"""A long history, shortened by the framework's own trimming or summarising."""
