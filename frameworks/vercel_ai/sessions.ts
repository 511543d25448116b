/** The SDK keeps no conversation: the caller stores the messages, and adds decisions to them. */

import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { ModelMessage } from "ai";
import type { Task } from "#arena";
import type { Call, Result } from "./adapter.ts";
import { additions } from "./tools.ts";

export async function converse(send: (call: Call) => Promise<Result>, task: Task) {
  const file = join(task.stateDir, "messages.json");
  const earlier: ModelMessage[] =
    task.resume && existsSync(file)
      ? JSON.parse(readFileSync(file, "utf8"))
      : [{ role: "user", content: task.input }];
  const messages = [...earlier, ...additions(task)];
  // A run that is aborted or fails has no result, and leaves only the steps that had ended.
  let replies: ModelMessage[] = [];
  try {
    const result = await send({
      messages,
      onStepEnd: ({ response }) => void replies.push(...response.messages),
    });
    replies = await result.responseMessages;
    return result;
  } finally {
    writeFileSync(file, JSON.stringify([...messages, ...replies]));
  }
}
