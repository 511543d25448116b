/** Spans from the SDK's OpenTelemetry integration. */

import { OpenTelemetry } from "@ai-sdk/otel";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { BatchSpanProcessor, NodeTracerProvider } from "@opentelemetry/sdk-trace-node";
import { registerTelemetry } from "ai";
import type { Ending, Task } from "#arena";
import * as adapter from "./adapter.ts";

export async function run(task: Task): Promise<Ending> {
  const exporter = new OTLPTraceExporter({ url: task.tracing?.endpoint });
  const provider = new NodeTracerProvider({ spanProcessors: [new BatchSpanProcessor(exporter)] });
  provider.register();
  // @ts-expect-error The package is typed against an earlier release of the SDK.
  registerTelemetry(new OpenTelemetry());
  const telemetry = task.tracing?.redact ? { recordInputs: false, recordOutputs: false } : {};
  try {
    return await adapter.run(adapter.build(task, { telemetry }), task);
  } finally {
    await provider.shutdown();
  }
}
