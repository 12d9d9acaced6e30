"""How GitHub Copilot CLI treats an MCP server."""

from unstuck.clients.quirks import ClientQuirks

QUIRKS = ClientQuirks(
    mcp_names=("copilot-cli",),
    conversation_variable="COPILOT_AGENT_SESSION_ID",
    falls_back_to_initialize=True,
)
