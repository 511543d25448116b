"""Spans from the server, which the trial has to itself and which exports them."""

from letta_client import Letta


def flush(client: Letta) -> None:
    client.post("/flush-spans", cast_to=object)
