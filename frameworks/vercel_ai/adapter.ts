/** The Vercel AI SDK: a `ToolLoopAgent`, to which each feature adds its settings. */

import {
  type AgentCallParameters,
  isStepCount,
  Output,
  pruneMessages,
  ToolLoopAgent,
  type ToolLoopAgentSettings,
  type ToolSet,
} from "ai";
import {
  callTool,
  cancelSignal,
  type Ending,
  type Fields,
  firstText,
  Stopped,
  type Task,
} from "#arena";
import { connect, settings, usageOf } from "./model.ts";
import { contexts, declare, gates, pending } from "./tools.ts";
import { zodFor } from "./typed.ts";

export type Settings = ToolLoopAgentSettings<never, ToolSet, Fields, Output.Output>;
export type Call = AgentCallParameters<never, ToolSet, Fields>;
export type Result = Awaited<ReturnType<typeof drive>>;
type Agent = ToolLoopAgent<never, ToolSet, Fields, Output.Output>;
type Built = { agent: Agent; opened: { close(): Promise<void> }[] };

export async function build(task: Task): Promise<Built> {
  const opened: Built["opened"] = [];
  const common: Partial<Settings> = { ...settings(task), stopWhen: isStepCount(task.stepLimit) };
  let tools = declare(task.tools, callTool);
  if (task.tracing) opened.push((await import("./traced.ts")).trace(task.tracing.endpoint));
  if (task.mcp) {
    const client = await (await import("./mcp_tools.ts")).open(task.mcp);
    opened.push(client);
    tools = (await client.tools()) as ToolSet;
  }
  if (task.compaction) {
    const toolCalls = `before-last-${task.compaction.maxMessages}-messages` as const;
    common.prepareStep = ({ messages }) => ({ messages: pruneMessages({ messages, toolCalls }) });
  }
  if (task.needs.includes("approval")) common.toolApproval = gates(task);
  const governance = task.rules?.length ? await import("./governance.ts") : undefined;
  if (governance) tools = { ...tools, ...declare(governance.bounded(task), callTool) };

  const make = (instructions: string, own: ToolSet, output?: Output.Output): Agent =>
    new ToolLoopAgent({
      model: connect(task.model),
      instructions: instructions || undefined,
      tools: own,
      toolsContext: contexts(task),
      output,
      ...common,
      ...governance?.rules(task, Object.keys(own)),
    } as Settings);

  const output = task.outputSchema && Output.object({ schema: zodFor(task.outputSchema) });
  if (!task.team) return { agent: make(task.systemPrompt, tools, output), opened };
  const lead = (await import("./teams.ts")).leader(task.team, tools, make);
  return { agent: make(lead.instructions, lead.tools, output), opened };
}

export async function run({ agent, opened }: Built, task: Task): Promise<Ending> {
  const send = (call: Call) => drive(agent, { ...call, abortSignal: cancelSignal(task) }, task);
  try {
    const result = task.needs.some((need) => need === "approval" || need === "conversation")
      ? await (await import("./sessions.ts")).converse(send, task)
      : await send({ prompt: task.input });
    const paused = pending(await result.content);
    if (paused.length) return { paused };
    // Each agent counts its own tokens, so a team has no figure for the whole run.
    const usage = task.team ? undefined : usageOf(await result.usage);
    return { answer: await (task.outputSchema ? result.output : result.text), usage };
  } finally {
    await Promise.all(opened.map((each) => each.close()));
  }
}

async function drive(agent: Agent, call: Call, task: Task) {
  if (!task.model.stream) return agent.generate(call);

  const result = await agent.stream(call);
  let awaited = task.needs.includes("text_streaming");
  for await (const part of result.stream) {
    // A stream reports its failures as parts, and does not throw.
    if (part.type === "error") throw part.error;
    if (part.type === "abort") throw new Stopped(`aborted: ${part.reason}`);
    if (part.type === "text-delta" && awaited) {
      awaited = false;
      await firstText(task);
    }
  }
  return result;
}
