"""Source that is copied into a reproduction, as far as it is used. Arena never runs it."""
