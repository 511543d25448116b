"""An item's tools, from an MCP server."""
