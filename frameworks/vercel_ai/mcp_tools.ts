/** A client for an MCP server. */

import { createMCPClient } from "@ai-sdk/mcp";
import { Experimental_StdioMCPTransport } from "@ai-sdk/mcp/mcp-stdio";
import type { Task } from "#arena";

export type Server = NonNullable<Task["mcp"]>;

export function open({ url, command = "", args }: Server) {
  return createMCPClient({
    transport: url ? { type: "http", url } : new Experimental_StdioMCPTransport({ command, args }),
  });
}
