"""A shell call in Codex CLI's payloads."""

from typing import Any

from unstuck.clients.self_test import ShellCall


def before(call: ShellCall) -> dict[str, Any]:
    return {
        "hook_event_name": "PreToolUse",
        "session_id": call.conversation,
        "cwd": call.directory,
        "tool_name": "Bash",
        "tool_input": {"command": call.command},
        "tool_use_id": call.id,
    }


def after(call: ShellCall, error: str) -> dict[str, Any]:
    return before(call) | {"hook_event_name": "PostToolUse", "tool_response": error}


def denies(reply: Any) -> bool:
    return bool(reply["hookSpecificOutput"]["permissionDecision"] == "deny")
