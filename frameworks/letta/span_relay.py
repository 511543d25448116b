"""Turns on the server's own tracing. It exports by gRPC alone, and the harness collects by HTTP."""

# It runs in the server's environment, whose packages the adapter's lacks.
# mypy: disable-error-code="import-not-found, import-untyped"

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any
from urllib.request import Request, urlopen

import grpc
from letta.settings import settings
from opentelemetry import trace

SERVICE = "opentelemetry.proto.collector.trace.v1.TraceService"


@contextmanager
def trace_to(url: str, app: Any) -> Iterator[None]:
    """Letta reads its settings as it is imported, so its application is made again."""
    relay, port = _relay(url)
    settings.otel_exporter_otlp_endpoint = f"http://127.0.0.1:{port}"
    settings.disable_tracing = False
    app.app = app.create_application()

    def flush() -> None:
        """The server is killed when its trial ends, so it would not flush by itself."""
        provider: Any = trace.get_tracer_provider()
        provider.force_flush()

    app.app.add_api_route("/flush-spans", flush, methods=["POST"])
    yield
    relay.stop(None)


def _relay(url: str) -> tuple[grpc.Server, int]:
    """An export is the same bytes by either transport."""

    def export(body: bytes, _: object) -> bytes:
        with urlopen(Request(url, body, {"Content-Type": "application/x-protobuf"})) as reply:
            return bytes(reply.read())

    methods = {"Export": grpc.unary_unary_rpc_method_handler(export)}
    relay = grpc.server(
        ThreadPoolExecutor(1),
        [grpc.method_handlers_generic_handler(SERVICE, methods)],
        options=[("grpc.max_receive_message_length", -1)],
    )
    port = relay.add_insecure_port("127.0.0.1:0")
    relay.start()
    return relay, port
