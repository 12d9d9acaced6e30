"""A shell call in Cursor's payloads."""

import json
from typing import Any

from unstuck.clients.self_test import ShellCall


def before(call: ShellCall) -> dict[str, Any]:
    return {
        "hook_event_name": "preToolUse",
        "conversation_id": call.conversation,
        "cursor_version": "3",
        "workspace_roots": [call.directory],
        "tool_name": "Shell",
        "tool_input": {"command": call.command},
        "tool_use_id": call.id,
    }


def after(call: ShellCall, error: str) -> dict[str, Any]:
    if error:
        failure = {"error_message": error, "failure_type": "error"}
        return before(call) | {"hook_event_name": "postToolUseFailure", **failure}
    output = json.dumps({"exitCode": 0, "stdout": ""})
    return before(call) | {"hook_event_name": "postToolUse", "tool_output": output}


def denies(reply: Any) -> bool:
    return bool(reply["permission"] == "deny")
