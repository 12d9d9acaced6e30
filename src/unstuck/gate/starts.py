"""When each call in flight began. A subagent may make a fix while another's check is running."""

from msgspec import Struct

from unstuck.gate.state import Conversation, keep_recent
from unstuck.observe.observation import CheckRun, Request

_NAME = "same-error starts"
_CALLS_KEPT = 20


class _Memory(Struct):
    started: dict[str, int] = {}
    """By a call's retry key, how many changes had been made when it last began."""


def record_start(conversation: Conversation, request: Request) -> None:
    if conversation.problems and not request.only_reads:
        started = conversation.memory(_NAME, _Memory).started
        keep_recent(started, request.keys.retry, conversation.change_count, _CALLS_KEPT)


def record_end(conversation: Conversation, key: str) -> None:
    if _NAME in conversation.loops:
        conversation.memory(_NAME, _Memory).started.pop(key, None)


def changes_before(conversation: Conversation, run: CheckRun) -> int:
    """How many changes had been made when `run` began."""
    if run.change_number is not None:
        return run.change_number
    started = conversation.memory(_NAME, _Memory).started if _NAME in conversation.loops else {}
    return started.get(run.call, conversation.change_count)
