"""GitHub Copilot CLI."""

from unstuck.clients.events import Payload

BORROWS_HOOKS_OF = ("claude",)  # those in a project's `.claude/settings.json`


def sent(payload: Payload) -> bool:
    return "timestamp" in payload and "transcript_path" not in payload
