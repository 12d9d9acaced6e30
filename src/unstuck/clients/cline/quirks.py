"""How Cline treats an MCP server."""

from unstuck.clients.quirks import ClientQuirks

QUIRKS = ClientQuirks(mcp_names=("@cline/core",), ignores_list_changes=True)
