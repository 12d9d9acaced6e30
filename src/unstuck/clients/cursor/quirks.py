"""How Cursor treats an MCP server."""

from unstuck.clients.quirks import ClientQuirks

QUIRKS = ClientQuirks(mcp_names=("cursor-vscode*", "Cursor"), starts_servers_elsewhere=True)
