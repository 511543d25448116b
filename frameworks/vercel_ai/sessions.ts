/** The SDK keeps no conversation: the caller stores the messages, and adds decisions to them. */

import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { ModelMessage } from "ai";
import type { Ending, Task } from "#arena";
import { answer, build, drive } from "./adapter.ts";
import { gates } from "./tools.ts";

export async function run(task: Task): Promise<Ending> {
  const file = join(task.stateDir, "messages.json");
  const messages: ModelMessage[] =
    task.resume && existsSync(file)
      ? JSON.parse(readFileSync(file, "utf8"))
      : [{ role: "user", content: task.input }];
  if (task.decisions) {
    const content = task.decisions.map(({ id, approve, reason }) => ({
      type: "tool-approval-response" as const,
      approvalId: id,
      approved: approve,
      reason: reason || undefined,
    }));
    messages.push({ role: "tool", content });
  }
  if (task.message !== undefined) messages.push({ role: "user", content: task.message });

  const result = await drive(build(task, { toolApproval: gates(task) }), messages, task);
  writeFileSync(file, JSON.stringify([...messages, ...(await result.responseMessages)]));

  const paused = (await result.content)
    .filter((part) => part.type === "tool-approval-request")
    .map(({ approvalId, toolCall }) => ({
      id: approvalId,
      name: toolCall.toolName,
      arguments: toolCall.input,
    }));
  return paused.length ? { paused } : answer(result, task);
}
