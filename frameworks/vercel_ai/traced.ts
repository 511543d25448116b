/** Spans from the SDK's OpenTelemetry integration. */

import { OpenTelemetry } from "@ai-sdk/otel";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { BatchSpanProcessor, NodeTracerProvider } from "@opentelemetry/sdk-trace-node";
import { registerTelemetry } from "ai";

let provider: NodeTracerProvider | undefined;

/** Registers once in a process, which may serve several legs. `close` sends what is held. */
export function trace(url: string) {
  if (!provider) {
    const spanProcessors = [new BatchSpanProcessor(new OTLPTraceExporter({ url }))];
    provider = new NodeTracerProvider({ spanProcessors });
    provider.register();
    // @ts-expect-error The package is typed against an earlier release of the SDK.
    registerTelemetry(new OpenTelemetry());
  }
  return { close: async () => provider?.forceFlush() };
}
