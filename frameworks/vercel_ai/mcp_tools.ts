/** Tools from an MCP server. */

import { createMCPClient } from "@ai-sdk/mcp";
import { Experimental_StdioMCPTransport } from "@ai-sdk/mcp/mcp-stdio";
import type { Ending, Task } from "#arena";
import * as adapter from "./adapter.ts";

export async function run(task: Task): Promise<Ending> {
  const { url, command = "", args } = task.mcp ?? {};
  const client = await createMCPClient({
    transport: url ? { type: "http", url } : new Experimental_StdioMCPTransport({ command, args }),
  });
  try {
    // @ts-expect-error The package is typed against an earlier release of the SDK.
    return await adapter.run(adapter.build(task, { tools: await client.tools() }), task);
  } finally {
    await client.close();
  }
}
