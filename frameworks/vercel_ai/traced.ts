/** Spans from the SDK's OpenTelemetry integration. */

import { OpenTelemetry, OpenTelemetryIdGenerator } from "@ai-sdk/otel";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { BatchSpanProcessor, NodeTracerProvider } from "@opentelemetry/sdk-trace-node";
import { registerTelemetry } from "ai";

let provider: NodeTracerProvider | undefined;

/** Registers once in a process, which may serve several legs. `close` sends what is held. */
export function trace(url: string, workflow = false) {
  if (!provider) {
    const spanProcessors = [new BatchSpanProcessor(new OTLPTraceExporter({ url }))];
    // With it, a workflow's spans are put together once its steps have run.
    const durable = workflow ? new OpenTelemetryIdGenerator() : undefined;
    provider = new NodeTracerProvider({ spanProcessors, idGenerator: durable, sampler: durable });
    provider.register();
    // @ts-expect-error The package is typed against an earlier release of the SDK.
    registerTelemetry(new OpenTelemetry({ durable }));
  }
  return { close: async () => provider?.forceFlush() };
}
