/** What an adapter imports as "#arena". The classes in arena/adapter say what each field means. */

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };
export type Fields = { [key: string]: Json };

export interface Model {
  baseUrl: string;
  apiKey: string;
  name: string;
  wire: "chat" | "responses" | "messages" | "gemini" | "bedrock";
  stream: boolean;
  temperature?: number;
  /** In seconds. */
  timeout?: number;
}

export interface Tool {
  name: string;
  description: string;
  parameters: Fields;
  url: string;
  approval: boolean;
  effect: boolean;
  idempotent: boolean;
  route: "typed" | "schema";
  result: "text" | "json";
  /** In seconds. */
  timeout?: number;
}

export interface Pending {
  id: string;
  name: string;
  arguments: unknown;
}

export interface Decision {
  id: string;
  approve: boolean;
  arguments?: Fields;
  reason?: string;
}

export interface Rule {
  kind: "forbid" | "first" | "after" | "branch" | "limit" | "terminal" | "required" | "bound";
  tool: string;
  prior?: string;
  next?: Record<string, string>;
  times?: number;
  argument?: string;
  maximum?: number;
}

export interface Role {
  name: string;
  description: string;
  instructions: string;
  /** Names among the task's tools. */
  tools: string[];
}

/** Plain data, so that it can be stored, or handed to a workflow. */
export interface Task {
  systemPrompt: string;
  input: string;
  model: Model;
  tools: Tool[];
  stateDir: string;
  session: string;
  stepLimit: number;
  profile: "stock" | "tuned";
  /** The ids of the settings that are on: all under `tuned`, or those of `stock+ID`. */
  settings?: string[];
  needs: string[];
  resume: boolean;
  harnessUrl: string;
  decisions?: Decision[];
  message?: string;
  outputSchema?: Fields;
  context?: Fields;
  fallback?: Model;
  rules?: Rule[];
  team?: { style: "pipeline" | "handoff" | "agent_as_tool"; roles: Role[] };
  mcp?: { url?: string; command?: string; args?: string[]; gated?: string[] };
  compaction?: { by: "trimming" | "summary"; maxMessages: number; maxTokens: number };
  tracing?: { endpoint: string; redact?: boolean };
  memory?: {
    user: string;
    embeddingUrl: string;
    action?: "chat" | "erase" | "inspect";
    query?: string;
    lifetime?: number;
  };
  skills?: string;
  codeSeconds?: number;
  variant?: string;
}

export interface Usage {
  promptTokens: number;
  completionTokens: number;
  cachedTokens?: number;
}

export type Ending =
  { answer: unknown; usage?: Usage } | { paused: Pending[] } | { serving: string };

/** The tool itself failed. Let the framework meet it, as it would any tool's exception. */
export class ToolError extends Error {
  override name = "ToolError";
}

/** The framework reported a failure through a status or a flag instead of throwing. */
export class Stopped extends Error {}

/** The framework has no way to do this task. Prefer declaring that in the manifest. */
export class Unsupported extends Error {}

let running: AbortController | undefined;

/** Is aborted if the user cancels this leg. Hand it to the framework. */
export function cancelSignal(task: Task): AbortSignal | undefined {
  if (!task.needs.includes("cancellation")) return undefined;
  const leg = new AbortController();
  running = leg;
  post<{ cancel: boolean }>(`${task.harnessUrl}/cancel`, {}).then(
    (reply) => reply.cancel && leg.abort(),
    () => {}, // The trial has ended.
  );
  return leg.signal;
}

/** Runs the tool. `callId`, `context` and `signal` must be what the framework gave it. */
export async function callTool(
  tool: Tool,
  input: unknown,
  callId?: string,
  context?: unknown,
  signal?: AbortSignal,
) {
  const body = { arguments: input, call_id: callId, context, listening: Boolean(running) };
  type Reply = ({ result: string } | { error: string }) & { cancel?: boolean };
  const reply = await post<Reply>(tool.url, body, signal);
  if (reply.cancel) running?.abort();
  if ("error" in reply) throw new ToolError(reply.error);
  return tool.result === "json" ? (JSON.parse(reply.result) as Json) : reply.result;
}

/** Waits for the approver, for a framework whose gate is a blocking hook. */
export function ask(task: Task, call: Pending): Promise<Decision> {
  return post(`${task.harnessUrl}/ask`, call);
}

/** Says that the framework has streamed text to its caller. The harness notes the time. */
export async function firstText(task: Task): Promise<void> {
  await post(`${task.harnessUrl}/text`, {});
}

/** Never retried: a repeat could be a second effect. */
async function post<Reply>(url: string, body: unknown, signal?: AbortSignal): Promise<Reply> {
  const response = await fetch(url, { method: "POST", body: JSON.stringify(body), signal });
  return (await response.json()) as Reply;
}
