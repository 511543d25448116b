/** The Vercel AI SDK: a `ToolLoopAgent` with typed tools. */

import {
  isStepCount,
  type ModelMessage,
  Output,
  ToolLoopAgent,
  type ToolLoopAgentSettings,
  type ToolSet,
} from "ai";
import { callTool, type Ending, type Fields, firstText, Stopped, type Task } from "#arena";
import { connect, settings, usageOf } from "./model.ts";
import { contexts, declare } from "./tools.ts";
import { zodFor } from "./typed.ts";

type Settings = ToolLoopAgentSettings<never, ToolSet, Fields, Output.Output>;
type Agent = ToolLoopAgent<never, ToolSet, Fields, Output.Output>;
type Result = Awaited<ReturnType<typeof drive>>;

export function build(task: Task, more: Partial<Settings> = {}): Agent {
  return new ToolLoopAgent({
    model: connect(task.model),
    instructions: task.systemPrompt || undefined,
    tools: declare(task.tools, callTool),
    toolsContext: contexts(task),
    output: task.outputSchema && Output.object({ schema: zodFor(task.outputSchema) }),
    stopWhen: isStepCount(task.stepLimit),
    ...settings(task),
    ...more,
  } as Settings);
}

export async function run(agent: Agent, task: Task): Promise<Ending> {
  return answer(await drive(agent, [{ role: "user", content: task.input }], task), task);
}

export async function drive(agent: Agent, messages: ModelMessage[], task: Task) {
  if (!task.model.stream) return agent.generate({ messages });

  const result = await agent.stream({ messages });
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

export async function answer(result: Result, task: Task): Promise<Ending> {
  const value = task.outputSchema ? result.output : result.text;
  return { answer: await value, usage: usageOf(await result.usage) };
}
