"""How the gate's words are put into a tool's result."""

import json
from typing import Any

from unstuck.proxy.protocol import Json, list_at, object_at, text_at
from unstuck.proxy.wire.messages import Message

_NOTICE_KEY = "unstuck"


def text_result(text: str, *, is_error: bool) -> Json:
    return {"content": [_text_block(text)], "isError": is_error}


def add_notice(holder: Json, notice: str, *, in_structured_content: bool) -> None:
    """Put a notice first in the `result` or `error` of `holder`: a reply, or a finished task."""
    if isinstance(error := holder.get("error"), dict):
        error["message"] = notice + text_at(error, "message")
    elif isinstance(result := holder.get("result"), dict):
        blocks, structured = list_at(result, "content"), result.get("structuredContent")
        if not blocks and structured is not None:
            # Clients show structured content when there is no text, and now there will be some.
            blocks = [_text_block(json.dumps(structured, ensure_ascii=False))]
        result["content"] = [_text_block(notice), *blocks]
        if in_structured_content and isinstance(structured, dict):
            key = _NOTICE_KEY
            while key in structured:
                key += "_"
            result["structuredContent"] = {key: notice, **structured}


def admit_notices(reply: Message) -> Message:
    """A tool list whose output schemas allow the key that `add_notice` may add."""
    if not any("outputSchema" in object_at(tool) for tool in list_at(reply.result, "tools")):
        return reply
    body = reply.copy()
    for tool in body["result"]["tools"]:
        for schema in _schemas_of_the_whole(object_at(tool, "outputSchema")):
            for limit in ("maxProperties", "propertyNames"):
                schema.pop(limit, None)
            others = (
                schema.get(it, {}) for it in ("additionalProperties", "unevaluatedProperties")
            )
            if any(it not in (True, {}) for it in others):
                own = object_at(schema, "properties")
                schema["properties"] = {_NOTICE_KEY: {"type": "string"}} | own
    return reply if body == reply.body else Message(body)


def _schemas_of_the_whole(root: Json) -> list[Json]:
    """The root, and the schemas that apply to the same value: its branches and references."""
    found = {id(root): root}
    waiting = [root]
    while waiting:
        schema = waiting.pop()
        parts: list[Any] = [
            it for key in ("allOf", "anyOf", "oneOf") for it in list_at(schema, key)
        ]
        parts += schema.get("then"), schema.get("else")
        if (reference := text_at(schema, "$ref")).startswith("#/"):
            parts.append(object_at(root, *reference.split("/")[1:]))
        new = {id(it): it for it in parts if isinstance(it, dict) and id(it) not in found}
        found |= new
        waiting += new.values()
    return list(found.values())


def _text_block(text: str) -> Json:
    return {"type": "text", "text": text}
