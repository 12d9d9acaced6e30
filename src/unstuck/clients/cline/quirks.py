"""How Cline treats an MCP server."""

from unstuck.clients.quirks import ClientQuirks

QUIRKS = ClientQuirks(
    mcp_names=("@cline/core",),
    ignores_list_changes=True,
    starts_servers_elsewhere=True,  # its daemon stays in the first project that it served
)
