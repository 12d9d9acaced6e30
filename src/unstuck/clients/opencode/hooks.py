"""OpenCode, through `plugin.js`, which passes on its hooks' arguments as they are.

A payload is an event, or a hook's `input` and `output`. The plugin adds only `directory`.
"""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from unstuck.calls import Call, Caller, Outcome, Reply, Role
from unstuck.clients.events import Calling, Context, Event, Payload, Prompted, Returned, Spawned
from unstuck.clients.reading import (
    content_text,
    persons_words,
    server_call,
    server_outcome,
    shell_arguments,
    text_field,
)

_BUILT_IN_ROLES: Mapping[str, Role] = {
    "bash": "shell",
    "edit": "edit",
    "write": "edit",
    "apply_patch": "edit",
    "websearch": "search",
    "webfetch": "fetch",
}
_NEVER_FINISHED = ("The user rejected permission", "The user has specified", "Tool execution abort")


def read_caller(payload: Payload) -> Caller:
    session = payload.get("properties") or payload["input"]
    return Caller(text_field(payload, "directory"), text_field(session, "sessionID"), "opencode")


def read_events(payload: Payload, context: Context) -> Iterator[Event]:
    if "properties" in payload:
        yield from _read_bus_event(payload, context)
        return
    given, output = payload["input"], payload["output"]
    if "parts" in output:  # chat.message
        typed = [part for part in output["parts"] if not part.get("synthetic")]
        words = persons_words(content_text(typed))
        if words and not context.recall(f"subagent:{given['sessionID']}"):
            yield Prompted(words)
    elif "args" in given:  # tool.execute.after
        call = _read_call(given, given["args"], payload, context)
        if call and (outcome := _read_outcome(call, output)):
            yield Returned(call, outcome)
    elif call := _read_call(given, output["args"], payload, context):
        yield Calling(call)


def write_reply(payload: Payload, reply: Reply) -> str:
    fields = {
        "refusal": reply.refusal,
        "notice": reply.notice,
        "toast": reply.for_person,
        "abort": reply.end_turn,
    }
    said = {name: value for name, value in fields.items() if value}
    return json.dumps(said) if said else ""


def _read_bus_event(payload: Payload, context: Context) -> Iterator[Event]:
    properties = payload["properties"]
    if payload["type"] == "session.created":
        session = properties["info"]
        yield Spawned(text_field(session, "id"), text_field(session, "parentID"))
        context.remember(f"subagent:{session['id']}", "yes")
        return
    # A call that fails gets no `tool.execute.after`.
    part = properties["part"]
    error = text_field(part["state"], "error")
    call = _read_call(part, part["state"]["input"], payload, context)
    if call and not error.startswith(_NEVER_FINISHED):
        if call.built_in:
            yield Returned(call, Outcome(error, is_error=True))
        else:
            yield Returned(call, server_outcome(call, error, failed=True))


def _read_call(use: Payload, arguments: Any, payload: Payload, context: Context) -> Call | None:
    name, call_id = use["tool"], f"{use['sessionID']}:{use['callID']}"
    if name == "bash":
        directory = text_field(arguments, "workdir")
        base = text_field(payload, "directory")
        arguments = shell_arguments(arguments["command"], directory, base)
    if name in _BUILT_IN_ROLES:
        return Call(name, _BUILT_IN_ROLES[name], dict(arguments), built_in=True, id=call_id)
    return server_call(name, arguments, call_id, context.role_overrides) if "_" in name else None


def _read_outcome(call: Call, output: Payload) -> Outcome | None:
    if not call.built_in:
        return server_outcome(call, output if "content" in output else output.get("output"))
    if call.role != "shell":
        # An edit's text goes on with a language server's complaints, which are no test run.
        return Outcome("")
    text, _, remarks = text_field(output, "output").partition("\n\n<shell_metadata>")
    if "User aborted" in remarks:
        return None
    exit_code = output["metadata"].get("exit")
    return Outcome(text.removeprefix("(no output)"), exit_code, is_error=exit_code is None)
