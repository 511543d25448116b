"""Amazon Bedrock's Converse."""

import re

from arena.wire import sse
from arena.wire.bedrock import framing, reply, request
from arena.wire.codec import PLAIN_OUTPUT, Carrier, Codec, Provider

CODEC = Codec(
    provider=Provider(
        name="bedrock_converse",
        origin="https://bedrock-runtime.us-west-2.amazonaws.com",
        base_path="",
        url_variable="AWS_ENDPOINT_URL_BEDROCK_RUNTIME",
        key_variable="AWS_BEARER_TOKEN_BEDROCK",
        key_headers=lambda key: {"authorization": f"Bearer {key}"},
        write_error=reply.write_error,
        model="global.anthropic.claude-sonnet-4-6",
        reasoning_model="global.anthropic.claude-sonnet-4-6",
        fallback_model="global.anthropic.claude-haiku-4-5-20251001-v1:0",
        client_keys=("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"),
        wait_header="x-amz-retry-after",
        own_paths="/model/",
    ),
    path="/model/{model}/converse",
    stream_path="/model/{model}/converse-stream",
    paths=re.compile(r"/model/(?P<model>.+)/converse(?P<stream>-stream)?"),
    places={
        "temperature": "inferenceConfig",
        "maxTokens": "inferenceConfig",
        "tools": "toolConfig",
        "thinking": "additionalModelRequestFields",
    },
    quirks={},
    read_request=request.read_request,
    plain_request=lambda prompt, tool: (
        {"messages": [{"role": "user", "content": [{"text": prompt}]}], "maxTokens": PLAIN_OUTPUT},
        {"toolSpec": {"name": tool.name, "inputSchema": {"json": tool.parameters}}},
    ),
    write_reply=reply.write_reply,
    write_events=reply.write_events,
    write_frames=sse.typed_frames,
    decode_reply=reply.decode_reply,
    last_events=("metadata",),
    carrier=Carrier(framing.CONTENT_TYPE, framing.pack, framing.Unpacker),
)
