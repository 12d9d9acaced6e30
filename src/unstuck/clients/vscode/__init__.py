"""GitHub Copilot's agent in VS Code."""

from unstuck.clients.events import Payload

BORROWS_HOOKS_OF = ("copilot", "claude")  # Claude Code's only with `chat.useClaudeHooks`


def sent(payload: Payload) -> bool:
    transcript, call_id = str(payload.get("transcript_path")), str(payload.get("tool_use_id"))
    return "copilot-chat" in transcript.lower() or "__vscode-" in call_id
