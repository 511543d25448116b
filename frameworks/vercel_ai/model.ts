/** The provider for each wire, and the settings of a call. */

import { createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAI } from "@ai-sdk/openai";
import type { LanguageModelUsage } from "ai";
import type { Model, Task, Usage } from "#arena";

export function connect({ wire, name, baseUrl, apiKey }: Model) {
  if (wire === "messages") return createAnthropic({ baseURL: `${baseUrl}/v1`, apiKey })(name);
  const openai = createOpenAI({ baseURL: baseUrl, apiKey });
  return wire === "chat" ? openai.chat(name) : openai(name);
}

export function settings({ model, needs, profile, tools, tracing }: Task) {
  const limits = tools.flatMap(({ name, timeout }) =>
    timeout ? [[`${name}Ms`, timeout * 1000]] : [],
  );
  const caching = needs.includes("prompt_caching");
  return {
    temperature: model.temperature,
    timeout: { stepMs: model.timeout && model.timeout * 1000, tools: Object.fromEntries(limits) },
    telemetry: tracing?.redact ? { recordInputs: false, recordOutputs: false } : undefined,
    providerOptions: {
      anthropic: caching ? { cacheControl: { type: "ephemeral" } } : {},
      openai: profile === "tuned" ? { strictJsonSchema: false } : {},
    },
  };
}

export function usageOf(usage: LanguageModelUsage): Usage {
  return {
    promptTokens: usage.inputTokens ?? 0,
    completionTokens: usage.outputTokens ?? 0,
    cachedTokens: usage.inputTokenDetails.cacheReadTokens,
  };
}
