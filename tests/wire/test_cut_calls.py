import pytest

from arena.wire import CODECS
from arena.wire.conversation import Call, Reply, Request


@pytest.mark.parametrize(("arguments", "closed"), [('{"a": 1', False), ('{"a": 1}', True)])
def test_a_call_cut_at_the_limit_is_never_closed_on_messages(arguments, closed):
    reply = Reply("r", calls=(Call("c", "f", arguments),), finish="length")
    stream = b"".join(CODECS["messages"].encode_stream(Request("m", (), stream=True), reply))
    assert (b"content_block_stop" in stream, b"max_tokens" in stream) == (closed, True)
