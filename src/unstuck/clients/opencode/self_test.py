"""A shell call in OpenCode's payloads."""

from typing import Any

from unstuck.calls import REFUSAL_PREFIX
from unstuck.clients.self_test import ShellCall


def before(call: ShellCall) -> dict[str, Any]:
    return {
        "directory": call.directory,
        "input": {"tool": "bash", "sessionID": call.conversation, "callID": call.id},
        "output": {"args": {"command": call.command}},
    }


def after(call: ShellCall, error: str) -> dict[str, Any]:
    asked = before(call)
    return asked | {
        "input": asked["input"] | asked["output"],
        "output": {"output": error, "metadata": {"exit": 1 if error else 0}},
    }


def denies(reply: Any) -> bool:
    return bool(reply["refusal"].startswith(REFUSAL_PREFIX))
