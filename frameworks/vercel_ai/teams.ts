/** Subagents: an agent whose tools each run another. */

import { type ToolSet, tool } from "ai";
import { z } from "zod";
import { callTool, type Ending, type Role, type Task } from "#arena";
import * as adapter from "./adapter.ts";
import { declare } from "./tools.ts";

export async function run(task: Task): Promise<Ending> {
  const [first, ...others] = task.team?.roles ?? [];

  function agent(role: Role, more: ToolSet = {}) {
    const own = task.tools.filter((each) => role.tools.includes(each.name));
    const tools = { ...declare(own, callTool), ...more };
    return adapter.build(task, { instructions: role.instructions, tools });
  }

  const subagents = others.map((role) => [
    role.name,
    tool({
      description: role.description,
      inputSchema: z.object({ task: z.string() }),
      execute: async ({ task: prompt }, { abortSignal }) =>
        (await agent(role).generate({ prompt, abortSignal })).text,
    }),
  ]);
  const ending = await adapter.run(agent(first, Object.fromEntries(subagents)), task);
  // Each agent counts its own tokens, so there is no figure for the whole run.
  return { ...ending, usage: undefined };
}
