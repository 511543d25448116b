/** Runs the workflow on the Local World, which keeps its log in files and needs no server. */

import { readFileSync } from "node:fs";
import { createWorld } from "@workflow/world-local";
import { getRun, start } from "workflow/api";
import { setWorld } from "workflow/runtime";
import type { Ending, Task } from "#arena";

/** What `workflow build` wrote. */
const BUILT = new URL(".well-known/workflow/v1/", import.meta.url);
const { POST } = await import(new URL("flow.mjs", BUILT).href);
const { workflows } = JSON.parse(readFileSync(new URL("manifest.json", BUILT), "utf8"));

export async function run(task: Task): Promise<Ending> {
  const world = createWorld({ dataDir: task.stateDir });
  world.registerHandler("__wkf_workflow_", POST);
  setWorld(world);
  await world.start?.(); // It queues any run that a dead process left unfinished.
  try {
    const [earlier] = (await world.runs.list()).data;
    const { agentWorkflow } = workflows["workflows/agent.ts"];
    const job = earlier ? getRun(earlier.runId) : await start(agentWorkflow, [task]);
    return { answer: await job.returnValue };
  } finally {
    await world.close?.();
  }
}
