"""GitHub Copilot CLI's hooks.

Its payloads come in camelCase, or in snake_case when a hook is registered under Claude Code's
event names. Neither kind has a call id, and the first doesn't name its event.
"""

import json
import os
import re
import zlib
from collections.abc import Iterator, Mapping
from typing import Any

from unstuck.calls import Call, Caller, Outcome, Reply, Role
from unstuck.clients.events import Calling, Context, Event, Payload, Prompted, Returned, Spawned
from unstuck.clients.reading import (
    json_object,
    persons_words,
    saved_output,
    server_call,
    server_outcome,
    text_field,
)

_BUILT_IN_ROLES: Mapping[str, Role] = {
    **{
        f"{verb}{shell}": "shell"
        for shell in ("bash", "powershell")
        for verb in ("", "read_", "write_", "stop_")
    },
    "edit": "edit",
    "create": "edit",
    "apply_patch": "edit",
    "web_search": "search",
    "web_fetch": "fetch",
}
_OWN_TOOL_NAMES = {
    "Bash": "bash",
    "Edit": "edit",
    "Write": "create",
    "WebSearch": "web_search",
    "WebFetch": "web_fetch",
}
_OWN_KEYS = {
    "session_id": "sessionId",
    "parent_agent_id": "parentAgentId",
    "tool_name": "toolName",
    "tool_input": "toolArgs",
    "tool_result": "toolResult",
    "result_type": "resultType",
    "text_result_for_llm": "textResultForLlm",
}
_AUTOPILOT = "You have not yet marked the task as complete"
"""How the prompt begins with which Copilot keeps its agent going."""


def read_caller(payload: Payload) -> Caller:
    return Caller(text_field(payload, "cwd"), text_field(_camel(payload), "sessionId"), "copilot")


def read_events(payload: Payload, context: Context) -> Iterator[Event]:
    payload = _camel(payload)
    if "sessionId" not in payload:
        raise ValueError("it names no session")
    if parent := text_field(payload, "parentAgentId"):
        yield Spawned(text_field(payload, "sessionId"), parent)
    if "prompt" in payload:
        words = persons_words(text_field(payload, "prompt"))
        if words and not (parent or words.startswith(_AUTOPILOT)):
            yield Prompted(words)
    elif "toolArgs" in payload and (call := _read_call(payload, context)):
        if "error" in payload:
            yield Returned(call, _read_outcome(call, text_field(payload, "error"), failed=True))
        elif "toolResult" in payload:
            result = _camel(payload["toolResult"])
            kind, text = result.get("resultType"), text_field(result, "textResultForLlm")
            if kind not in ("denied", "rejected"):
                yield Returned(call, _read_outcome(call, text, failed=kind == "failure"))
        else:
            yield Calling(call)


def write_reply(payload: Payload, reply: Reply) -> str:
    lines = []
    # The CLI shows progress lines to its user. VS Code reads the same hook files, but would take
    # a second line for broken JSON.
    if reply.for_person and os.environ.get("COPILOT_CLI"):
        lines.append({"type": "progress", "message": reply.for_person})
    if reply.refusal:
        lines.append({"permissionDecision": "deny", "permissionDecisionReason": reply.refusal})
    elif reply.notice:
        lines.append({"additionalContext": reply.notice})
    return "\n".join(map(json.dumps, lines))


def _camel(record: Payload) -> Payload:
    return {_OWN_KEYS.get(key, key): value for key, value in record.items()}


def _read_call(payload: Payload, context: Context) -> Call | None:
    name, arguments = text_field(payload, "toolName"), payload["toolArgs"]
    name = _OWN_TOOL_NAMES.get(name, name)
    if isinstance(arguments, str):
        arguments = json_object(arguments) or {"patch": arguments}
    if name in _BUILT_IN_ROLES:
        # The model rewords its description freely, and the call is still the same.
        arguments = {key: value for key, value in arguments.items() if key != "description"}
        name = "apply_patch" if "patch" in arguments else name
        return Call(name, _BUILT_IN_ROLES[name], arguments, True, _call_id(payload, arguments))
    if "-" in name:
        return server_call(name, arguments, _call_id(payload, arguments), context.role_overrides)
    return None


def _call_id(payload: Payload, arguments: Any) -> str:
    """Every hook that is run for one event gets the same moment, in one of two notations."""
    moment = payload.get("timestamp")
    if isinstance(moment, str):
        from datetime import datetime

        moment = round(datetime.fromisoformat(moment).timestamp() * 1000)
    if moment is None:
        return ""
    return f"{payload['sessionId']}:{moment}:{zlib.crc32(json.dumps(arguments).encode()):x}"


def _read_outcome(call: Call, text: str, *, failed: bool) -> Outcome:
    spilled = re.match(r"Output too large[^\n]{0,80}? Saved to: ([^\n]+)", text)
    whole = saved_output(spilled[1]) if spilled else ""
    if not call.built_in:
        result = re.sub(r"\AMCP server '[^']*': ", "", whole or text)
        return server_outcome(call, result, failed=failed)
    if failed or call.role != "shell":
        return Outcome(whole or text, is_error=failed)
    # Remarks about the sandbox may follow the status line, and the output may quote another.
    statuses = list(re.finditer(r"<[a-z ]{0,48}shellId: ([^\s>]{1,80}+)([^>\n]{0,400}+)>", text))
    if not statuses:
        return Outcome(whole or text)
    shell, state = statuses[-1][1].removesuffix("."), statuses[-1][2]
    output = whole or text[: statuses[-1].start()]
    if exited := re.fullmatch(r" completed with exit code (-?\d{1,10})", state):
        return Outcome(output, int(exited[1]), process=shell)
    # Without an exit code, the command is still running or was stopped: neither is a result.
    return Outcome(output, running=True, process=shell)
