"""A shell call in VS Code's payloads."""

from typing import Any

from unstuck.clients.self_test import ShellCall


def before(call: ShellCall) -> dict[str, Any]:
    return {
        "timestamp": "2026-01-01T00:00:00.000Z",
        "hook_event_name": "PreToolUse",
        "session_id": call.conversation,
        "transcript_path": f"GitHub.copilot-chat/transcripts/{call.conversation}.jsonl",
        "cwd": call.directory,
        "tool_name": "run_in_terminal",
        "tool_input": {"command": call.command, "mode": "sync"},
        "tool_use_id": f"{call.id}__vscode-{call.step}",
    }


def after(call: ShellCall, error: str) -> dict[str, Any]:
    response = error or "\n\nCommand produced no output"
    return before(call) | {"hook_event_name": "PostToolUse", "tool_response": response}


def denies(reply: Any) -> bool:
    return bool(reply["hookSpecificOutput"]["permissionDecision"] == "deny")
