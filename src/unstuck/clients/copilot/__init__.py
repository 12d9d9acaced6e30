"""GitHub Copilot CLI."""

from unstuck.clients.events import Payload

# Those in a project's `.claude/settings.json`, and those beside its own.
BORROWS_HOOKS_OF = ("claude", "vscode")


def sent(payload: Payload) -> bool:
    return "timestamp" in payload and payload.keys().isdisjoint(("transcript_path", "tool_use_id"))
