/** A `WorkflowAgent`, whose model calls and tool calls are each a stored step. */

import { WorkflowAgent } from "@ai-sdk/workflow";
import { isStepCount, type ModelMessage } from "ai";
import { callTool, type Task } from "#arena";
import { connect } from "../model.ts";
import { declare } from "../tools.ts";

// A model crosses into a step only if the build registers its class. The build passes over a
// package that does not depend on `workflow`, unless it is imported by its path.
import "../node_modules/@ai-sdk/anthropic/dist/index.js";
import "../node_modules/@ai-sdk/openai/dist/index.js";

async function toolStep(...call: Parameters<typeof callTool>) {
  "use step";
  return callTool(...call);
}

export async function agentWorkflow(task: Task, messages: ModelMessage[]) {
  "use workflow";
  const agent = new WorkflowAgent({
    model: connect(task.model),
    instructions: task.systemPrompt || undefined,
    // @ts-expect-error The package is typed against an earlier release of the SDK.
    tools: declare(task.tools, toolStep),
    temperature: task.model.temperature,
    stopWhen: isStepCount(task.stepLimit),
  });
  const { text, responseMessages } = await agent.generate({ messages });
  return { text, messages: [...messages, ...responseMessages] };
}
