"""How VS Code treats an MCP server."""

from unstuck.clients.quirks import ClientQuirks

QUIRKS = ClientQuirks(
    mcp_names=("Visual Studio Code", "Visual Studio Code - Insiders", "code-server"),
    conversation_key="vscode.conversationId",
)
