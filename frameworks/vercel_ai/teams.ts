/** Subagents: an agent whose tools each run another. */

import { type ToolSet, tool } from "ai";
import { z } from "zod";
import type { Role, Task } from "#arena";

type Make = (
  instructions: string,
  tools: ToolSet,
) => { generate(call: { prompt: string; abortSignal?: AbortSignal }): Promise<{ text: string }> };

/** The first role's instructions, and its tools with one for each other role. */
export function leader({ roles }: NonNullable<Task["team"]>, all: ToolSet, make: Make) {
  const [first, ...others] = roles;
  const own = (role: Role) => Object.fromEntries(role.tools.map((name) => [name, all[name]]));
  const subagents = others.map((role) => [
    role.name,
    tool({
      description: role.description,
      inputSchema: z.object({ task: z.string() }),
      execute: async ({ task: prompt }, { abortSignal }) =>
        (await make(role.instructions, own(role)).generate({ prompt, abortSignal })).text,
    }),
  ]);
  const tools: ToolSet = { ...own(first), ...Object.fromEntries(subagents) };
  return { instructions: first.instructions, tools };
}
