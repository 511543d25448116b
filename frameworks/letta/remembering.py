"""A memory block, which all the conversations of a user's agent share."""

from letta_client import Letta
from letta_client.types import CreateBlockParam


def blocks(client: Letta) -> list[CreateBlockParam]:
    # The server makes the tools that edit a block only for its default organization.
    client.post("/v1/tools/add-base-tools", cast_to=object)
    return [{"label": "human", "value": ""}]
