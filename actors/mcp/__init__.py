"""The owner's MCP servers: one actor for each, with the official SDK in a worker."""
