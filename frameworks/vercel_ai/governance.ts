/** Rules on tools: `toolApproval` for a call, `stopWhen` for the end, and Zod for a bound. */

import { hasToolCall, isStepCount } from "ai";
import type { Rule, Task, Tool } from "#arena";
import type { Settings } from "./adapter.ts";
import { gates } from "./tools.ts";

export function rules(task: Task, names: string[]): Partial<Settings> {
  const rules = task.rules ?? [];
  const toolsOf = (kind: Rule["kind"]) => rules.filter((r) => r.kind === kind).map((r) => r.tool);
  const [admitted, ran]: string[][] = [[], []];
  let due: string | undefined;

  function objection({ kind, tool, prior = "", times = 0 }: Rule, name: string) {
    const calls = admitted.filter((each) => each === name).length;
    if (kind === "first" && tool !== name && !ran.includes(tool)) return `call ${tool} first`;
    if (kind === "after" && tool === name && !ran.includes(prior)) return `call ${prior} first`;
    if (kind === "branch" && due && due !== name) return `call ${due} next`;
    if (kind === "limit" && tool === name && calls >= times) return `the limit is ${times} calls`;
  }

  return {
    activeTools: names.filter((name) => !toolsOf("forbid").includes(name)),
    stopWhen: [isStepCount(task.stepLimit), ...toolsOf("terminal").map((n) => hasToolCall(n))],
    toolApproval: ({ toolCall: { toolName } }) => {
      const reason = rules.map((rule) => objection(rule, toolName)).find(Boolean);
      if (reason) return { type: "denied", reason };
      admitted.push(toolName);
      return gates(task)[toolName];
    },
    onToolExecutionEnd: ({ toolCall: { toolName }, toolOutput }) => {
      if (toolOutput.type !== "tool-result") return;
      ran.push(toolName);
      const own = rules.find((rule) => rule.kind === "branch" && rule.tool === toolName);
      due = own?.next?.[String(toolOutput.output)];
    },
  };
}

export function bounded({ tools, rules = [] }: Task): Tool[] {
  return tools.map((tool) => {
    const parameters = structuredClone(tool.parameters);
    for (const { kind, tool: name, argument = "", maximum } of rules) {
      if (kind === "bound" && name === tool.name) {
        Object(parameters.properties)[argument].maximum = maximum;
      }
    }
    return { ...tool, parameters };
  });
}
