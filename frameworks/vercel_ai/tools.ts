/** An arena's tools as the SDK's. */

import { type ContentPart, jsonSchema, type ModelMessage, type ToolSet, tool } from "ai";
import type { callTool, Pending, Task, Tool } from "#arena";
import { zodFor } from "./typed.ts";

export function declare(tools: Tool[], call: typeof callTool): ToolSet {
  const declared = tools.map((each) => [
    each.name,
    tool({
      description: each.description,
      inputSchema: each.route === "typed" ? zodFor(each.parameters) : jsonSchema(each.parameters),
      // A time limit only aborts the signal, which the tool must pass on to its request.
      execute: (input, { toolCallId, context, abortSignal }) =>
        call(each, input, toolCallId, context, each.timeout ? abortSignal : undefined),
    }),
  ]);
  return Object.fromEntries(declared);
}

/** Each tool is given its own context. */
export function contexts({ tools, context }: Task) {
  return context && Object.fromEntries(tools.map((each) => [each.name, context]));
}

export function gates({ tools, mcp }: Task) {
  const gated = mcp?.gated ?? tools.filter((each) => each.approval).map((each) => each.name);
  return Object.fromEntries(gated.map((name) => [name, "user-approval" as const]));
}

/** A request that a rule has answered is automatic, and waits for nobody. */
export function pending(content: ContentPart<ToolSet>[]): Pending[] {
  return content.flatMap((part) =>
    part.type === "tool-approval-request" && !part.isAutomatic
      ? [{ id: part.approvalId, name: part.toolCall.toolName, arguments: part.toolCall.input }]
      : [],
  );
}

/** What a later leg adds to the conversation: decisions, or the user's next words. */
export function additions({ decisions, message }: Task): ModelMessage[] {
  if (message !== undefined) return [{ role: "user", content: message }];
  const content = decisions?.map(({ id, approve, reason }) => ({
    type: "tool-approval-response" as const,
    approvalId: id,
    approved: approve,
    reason: reason || undefined,
  }));
  return content?.length ? [{ role: "tool", content }] : [];
}
