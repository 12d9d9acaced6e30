"""How VS Code treats an MCP server."""

from unstuck.clients.quirks import ClientQuirks

QUIRKS = ClientQuirks(
    mcp_names=("Visual Studio Code*", "code-server"),
    conversation_key="vscode.conversationId",
    starts_servers_elsewhere=True,  # the user's servers start in the home folder
)
