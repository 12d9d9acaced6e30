"""A shell call in Qwen Code's payloads."""

from typing import Any

from unstuck.clients.self_test import ShellCall


def before(call: ShellCall) -> dict[str, Any]:
    return {
        "hook_event_name": "PreToolUse",
        "session_id": call.conversation,
        "cwd": call.directory,
        "tool_name": "run_shell_command",
        "tool_input": {"command": call.command},
        "tool_use_id": call.id,
    }


def after(call: ShellCall, error: str) -> dict[str, Any]:
    text = (
        f"Command: {call.command}\nDirectory: (root)\nOutput: {error or '(empty)'}\n"
        f"Error: (none)\nExit Code: {1 if error else 0}\nSignal: (none)"
    )
    if error:
        return before(call) | {"hook_event_name": "PostToolUseFailure", "error": text}
    return before(call) | {"hook_event_name": "PostToolUse", "tool_response": {"llmContent": text}}


def denies(reply: Any) -> bool:
    return bool(reply["hookSpecificOutput"]["permissionDecision"] == "deny")
