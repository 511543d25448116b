/** Runs the workflow on the Local World, which keeps its log in files and needs no server. */

import { readFileSync } from "node:fs";
import { createWorld } from "@workflow/world-local";
import type { ModelMessage } from "ai";
import { getRun, start } from "workflow/api";
import { setWorld } from "workflow/runtime";
import { type Ending, type Pending, type Task, Unsupported } from "#arena";
import { additions } from "./tools.ts";

type Turn = { text: string; paused: Pending[]; messages: ModelMessage[] };

/** What `workflow build` wrote. */
const BUILT = new URL(".well-known/workflow/v1/", import.meta.url);
const { POST } = await import(new URL("flow.mjs", BUILT).href);
const { workflows } = JSON.parse(readFileSync(new URL("manifest.json", BUILT), "utf8"));

export async function run(task: Task): Promise<Ending> {
  const spans = task.tracing && (await import("./traced.ts")).trace(task.tracing.endpoint, true);
  const world = createWorld({ dataDir: task.stateDir });
  world.registerHandler("__wkf_workflow_", POST);
  setWorld(world);
  await world.start?.(); // It queues any run that a dead process left unfinished.
  try {
    const [latest] = (await world.runs.list({ pagination: { sortOrder: "desc" } })).data;
    let turn = await (latest
      ? getRun<Turn>(latest.runId).returnValue
      : ask(task, [{ role: "user", content: task.input }]));
    if (task.message !== undefined && turn.paused.length) {
      throw new Unsupported("our adapter holds no message behind a recovered turn that pauses");
    }
    const added = additions(task);
    if (added.length) turn = await ask(task, [...turn.messages, ...added]);
    return turn.paused.length ? { paused: turn.paused } : { answer: turn.text };
  } finally {
    await world.close?.();
    await spans?.close();
  }
}

async function ask(task: Task, messages: ModelMessage[]): Promise<Turn> {
  const { agentWorkflow } = workflows["workflows/agent.ts"];
  return (await start<unknown[], Turn>(agentWorkflow, [task, messages])).returnValue;
}
