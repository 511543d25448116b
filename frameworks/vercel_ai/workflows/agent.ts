/** A `WorkflowAgent`, whose model calls and tool calls are each a stored step. */

import { WorkflowAgent } from "@ai-sdk/workflow";
import { isStepCount, type ModelMessage, type ToolSet } from "ai";
import { callTool, type Fields, type Task, type Tool } from "#arena";
import { open, type Server } from "../mcp_tools.ts";
import { connect } from "../model.ts";
import { leader } from "../teams.ts";
import { declare, gates, pending } from "../tools.ts";

// A model crosses into a step only if the build registers its class. The build passes over a
// package that does not depend on `workflow`, unless it is imported by its path.
import "../node_modules/@ai-sdk/anthropic/dist/index.js";
import "../node_modules/@ai-sdk/openai/dist/index.js";

async function toolStep(...call: Parameters<typeof callTool>) {
  "use step";
  return callTool(...call);
}

/** A client cannot cross from one step to the next, so each opens its own. */
async function listStep(server: Server) {
  "use step";
  const client = await open(server);
  const { tools } = await client.listTools().finally(() => client.close());
  return tools.map(
    ({ name, description, inputSchema }) =>
      ({ name, description, parameters: inputSchema }) as Tool,
  );
}

async function mcpStep(server: Server, name: string, input: unknown) {
  "use step";
  const client = await open(server);
  const result = client.callTool({ name, arguments: input as Fields });
  return (await result.finally(() => client.close())) as Fields;
}

export async function agentWorkflow(task: Task, messages: ModelMessage[]) {
  "use workflow";
  const { mcp, team } = task;
  const all = mcp
    ? declare(await listStep(mcp), ({ name }, input) => mcpStep(mcp, name, input))
    : declare(task.tools, toolStep);
  // This release of WorkflowAgent has no `toolApproval`.
  for (const name of Object.keys(gates(task))) all[name].needsApproval = true;
  const make = (instructions: string, tools: ToolSet) =>
    new WorkflowAgent({
      model: connect(task.model),
      instructions: instructions || undefined,
      // @ts-expect-error The package is typed against an earlier release of the SDK.
      tools,
      temperature: task.model.temperature,
      stopWhen: isStepCount(task.stepLimit),
    });
  const lead = team ? leader(team, all, make) : { instructions: task.systemPrompt, tools: all };
  const agent = make(lead.instructions, lead.tools);
  if (task.model.stream) {
    const result = await agent.stream({ messages });
    // An error in the model's stream is returned, and not thrown.
    if ("error" in result) throw result.error;
    const { text = "", content = [] } = result.steps.at(-1) ?? {};
    return { text, paused: pending(content), messages: result.messages };
  }
  const { text, content, responseMessages } = await agent.generate({ messages });
  return { text, paused: pending(content), messages: [...messages, ...responseMessages] };
}
