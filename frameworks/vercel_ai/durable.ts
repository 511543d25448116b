/** Runs the workflow on the Local World, which keeps its log in files and needs no server. */

import { readFileSync } from "node:fs";
import { createWorld } from "@workflow/world-local";
import type { ModelMessage } from "ai";
import { getRun, start } from "workflow/api";
import { setWorld } from "workflow/runtime";
import type { Ending, Task } from "#arena";

type Turn = { text: string; messages: ModelMessage[] };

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
    const [latest] = (await world.runs.list({ pagination: { sortOrder: "desc" } })).data;
    let turn = await (latest ? getRun<Turn>(latest.runId).returnValue : ask(task, [], task.input));
    if (task.message !== undefined) turn = await ask(task, turn.messages, task.message);
    return { answer: turn.text };
  } finally {
    await world.close?.();
  }
}

async function ask(task: Task, history: ModelMessage[], content: string): Promise<Turn> {
  const messages = [...history, { role: "user", content }];
  const job = await start<unknown[], Turn>(workflows["workflows/agent.ts"].agentWorkflow, [
    task,
    messages,
  ]);
  return job.returnValue;
}
