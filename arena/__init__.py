"""Arena: the same tasks through every agent framework, scored from outside."""

# Workers import this file in their own environments, so it imports nothing.
__version__ = "0.1.0"
