"""Frameworks that run on Node: the program, its packages, and their workers."""
