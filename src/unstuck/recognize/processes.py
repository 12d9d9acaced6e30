"""Calls that address a process which an earlier call left running."""

from collections.abc import Mapping
from typing import Any

from unstuck.recognize.names import CODE_KEYS, COMMAND_KEYS, first_text, folded, table
from unstuck.recognize.roles import polls_by_name

ONLY_PROCESS = "main"
"""The handle of a server's one unnamed process."""

_HANDLES = (
    *("pid", "processid", "shellid", "bashid", "taskid", "bgcommandid", "commandid", "jobid"),
    *("terminalid", "paneid", "sessionid"),
)
_SIGNALS = ("statuscheck", "sendspecials", "sendascii")
_TYPED = ("input", "chars", "text", "keys", "data", "stdin")
_RUNS = (*COMMAND_KEYS, *CODE_KEYS, "buffername")
_KEY_NAMES = table("C-c C-d C-z ^C Enter Escape")
_NO_INPUT = " \r\n\x03\x04\x1a"


def handle_in(fields: Mapping[str, Any]) -> str:
    """The process that these folded arguments, or a result's fields, name."""
    for key in _HANDLES:
        if isinstance(fields.get(key), str | int) and fields[key] != "":
            return str(fields[key])
    unnamed = any(fields.get(key) for key in (*_SIGNALS, "sendtext"))
    return ONLY_PROCESS if unnamed or fields.get("type") == "status_check" else ""


def typed_in(fields: Mapping[str, Any]) -> str:
    """The text that the call types into a process, unless that only interrupts it."""
    batch = fields.get("operations")
    each = [folded(op) for op in batch if isinstance(op, Mapping)] if type(batch) is list else []
    text = "\n".join(filter(None, map(_typed, (fields, *each))))
    only_interrupts = not text.strip(_NO_INPUT) or _KEY_NAMES.issuperset(text.split())
    return "" if only_interrupts else text


def _typed(fields: Mapping[str, Any]) -> str:
    if isinstance(keys := fields.get("keys"), list):
        return " ".join(map(str, keys))
    return first_text(fields, (key for key in fields if key.endswith(_TYPED))) or ""


def polls(tool: str, fields: Mapping[str, Any]) -> bool:
    """Whether the call only waits for a process, reads from it or interrupts it."""
    if typed_in(fields) or any(fields.get(key) for key in _RUNS):
        return False
    if any(key.startswith("cell") for key in fields):  # A kernel's handle may come with it.
        return False
    return bool(handle_in(fields)) or polls_by_name(tool)
