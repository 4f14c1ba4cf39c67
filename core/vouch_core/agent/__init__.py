"""The agent loop: hooks, session capture, wiring into Claude Code, and the MCP server."""
