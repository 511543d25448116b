"""Token counts for the scripted model, which has no provider to count for it."""

METHOD = "estimated as bytes/4"


def count_tokens(data: bytes) -> int:
    return (len(data) + 3) // 4
