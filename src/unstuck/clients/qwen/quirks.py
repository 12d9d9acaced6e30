"""How Qwen Code treats an MCP server."""

from unstuck.clients.quirks import ClientQuirks

QUIRKS = ClientQuirks(
    mcp_names=("qwen-cli-mcp-client*",),  # it adds the server's name
    conversation_variable="QWEN_CODE_SESSION_ID",
)
