"""A shell call in Gemini CLI's payloads."""

from typing import Any

from unstuck.clients.self_test import ShellCall


def before(call: ShellCall) -> dict[str, Any]:
    return {
        "hook_event_name": "BeforeTool",
        "session_id": call.conversation,
        "timestamp": call.step,
        "cwd": call.directory,
        "tool_name": "run_shell_command",
        "tool_input": {"command": call.command},
    }


def after(call: ShellCall, error: str) -> dict[str, Any]:
    text = f"Output: {error}\nExit Code: 1" if error else "Output: (empty)"
    return before(call) | {"hook_event_name": "AfterTool", "tool_response": {"llmContent": text}}


def denies(reply: Any) -> bool:
    return bool(reply["decision"] == "deny")
