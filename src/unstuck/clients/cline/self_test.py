"""A shell call in the payloads of Cline's plugin."""

from typing import Any

from unstuck.clients.self_test import ShellCall


def before(call: ShellCall) -> dict[str, Any]:
    use = {"toolCallId": call.id, "toolName": "run_commands", "input": {"commands": [call.command]}}
    session = {"sessionId": call.conversation, "cwd": call.directory}
    return {"hookName": "beforeTool", **session, "toolCall": use}


def after(call: ShellCall, error: str) -> dict[str, Any]:
    text = f"[Command exited with code 1]\n{error}" if error else ""
    output = [{"query": call.command, "result": text, "success": not error}]
    return before(call) | {"hookName": "afterTool", "result": {"output": output}}


def denies(reply: Any) -> bool:
    return bool(reply["skip"])
