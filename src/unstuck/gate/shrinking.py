"""Cutting a reproducer down, where keeping the error is the goal."""

from msgspec import Struct

from unstuck.gate.changes import is_scratch
from unstuck.gate.state import Conversation, keep_recent, merged
from unstuck.observe.observation import Change, Written
from unstuck.recognize.comparison.edits import line_digests, only_deletes
from unstuck.recognize.file_names import is_named_like_reproducer

_NAME = "same-error shrinking"
_FILES_KEPT = 3


class _Memory(Struct):
    deletions: list[str] = []
    """The changes that only took lines out."""
    files: dict[str, str | None] = {}
    """The lines of each file that was written whole, as digests."""


def record_edit(conversation: Conversation, written: Written) -> None:
    change = written.change
    is_new = bool(change.content) and change.path in conversation.files
    is_new = is_new and conversation.files[change.path].created
    if change.kind != "code" or not (is_new or _is_throwaway(conversation, change.path)):
        return
    memory = conversation.memory(_NAME, _Memory)
    before, after = line_digests(written.removed), line_digests(written.added)
    if change.content:
        before = memory.files.get(change.path)
        keep_recent(memory.files, change.path, after, _FILES_KEPT)
    if only_deletes(before, after):
        memory.deletions = merged(memory.deletions, [_key(change)])


def only_shrinks(conversation: Conversation, fix: list[Change]) -> bool:
    if _NAME not in conversation.loops:
        return False
    deletions = conversation.memory(_NAME, _Memory).deletions
    return all(_key(c) in deletions and _is_throwaway(conversation, c.path) for c in fix)


def _is_throwaway(conversation: Conversation, path: str) -> bool:
    return is_scratch(conversation, path) or is_named_like_reproducer(path)


def _key(change: Change) -> str:
    return f"{change.before} {change.after}"
