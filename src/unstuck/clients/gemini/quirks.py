"""How Gemini CLI treats an MCP server."""

from unstuck.clients.quirks import ClientQuirks

QUIRKS = ClientQuirks(mcp_names=("gemini-cli-mcp-client",))
