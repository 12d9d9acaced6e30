"""A shell call in GitHub Copilot CLI's payloads."""

from typing import Any

from unstuck.clients.self_test import ShellCall


def before(call: ShellCall) -> dict[str, Any]:
    return {
        "sessionId": call.conversation,
        "timestamp": call.step,
        "cwd": call.directory,
        "toolName": "bash",
        "toolArgs": {"command": call.command},
    }


def after(call: ShellCall, error: str) -> dict[str, Any]:
    text = f"{error}<shellId: {call.step} completed with exit code {1 if error else 0}>"
    return before(call) | {"toolResult": {"resultType": "success", "textResultForLlm": text}}


def denies(reply: Any) -> bool:
    return bool(reply["permissionDecision"] == "deny")
