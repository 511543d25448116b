"""Source that is copied into a reproduction, and runs only there.

Each `if scenario.NAME` is decided as it is copied, so a file holds only what its trial uses.
"""
