/** An arena's tools as the SDK's. */

import { jsonSchema, type ToolSet, tool } from "ai";
import type { callTool, Task, Tool } from "#arena";
import { zodFor } from "./typed.ts";

export function declare(tools: Tool[], call: typeof callTool): ToolSet {
  const declared = tools.map((each) => [
    each.name,
    tool({
      description: each.description,
      inputSchema: each.route === "typed" ? zodFor(each.parameters) : jsonSchema(each.parameters),
      execute: (input, { toolCallId, context }) => call(each, input, toolCallId, context),
    }),
  ]);
  return Object.fromEntries(declared);
}

/** Each tool is given its own context. */
export function contexts({ tools, context }: Task) {
  return context && Object.fromEntries(tools.map((each) => [each.name, context]));
}

export function gates({ tools }: Task) {
  const gated = tools.filter((each) => each.approval);
  return Object.fromEntries(gated.map((each) => [each.name, "user-approval" as const]));
}
