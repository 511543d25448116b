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

export function settings({ model, needs, profile }: Task) {
  const caching = needs.includes("prompt_caching");
  return {
    temperature: model.temperature,
    timeout: model.timeout ? { stepMs: model.timeout * 1000 } : undefined,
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
