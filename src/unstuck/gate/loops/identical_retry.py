"""Identical retry: the same tool, input and error, with no write between."""

from collections.abc import Iterator

from unstuck.gate.context import Context
from unstuck.gate.loops.signals import Loop, Remark, Signal
from unstuck.gate.state import Conversation, Retry, keep_recent
from unstuck.observe.observation import (
    CallEnded,
    Event,
    Request,
    Search,
    Unblock,
    UserMessage,
    Written,
)
from unstuck.recognize.digests import digest

REFUSED_AFTER = 3
HOLD_SECONDS = 60
_CALLS_KEPT = 20


def watch(conversation: Conversation, event: Event, context: Context) -> Iterator[Signal]:
    match event:
        case Written() | Search() | UserMessage() | Unblock():
            conversation.retries.clear()
        case CallEnded():
            yield from _count(conversation, event, context.now)
        case Request(keys):
            # The first release stores a call under its arguments alone.
            retry = conversation.retries.get(keys.retry) or conversation.retries.get(keys.arguments)
            if retry and retry.times >= REFUSED_AFTER:
                yield Remark("refused retry", "this exact call keeps failing", detail=retry.cause)


def expire(conversation: Conversation, context: Context) -> None:
    for key, retry in list(conversation.retries.items()):
        if retry.times >= REFUSED_AFTER:
            has_ended = not 0 <= context.now - retry.at < HOLD_SECONDS  # a clock may be set back
        else:
            has_ended = context.has_expired(retry.at)
        if has_ended:
            del conversation.retries[key]


def _count(conversation: Conversation, ending: CallEnded, now: float) -> Iterator[Remark]:
    retries = conversation.retries
    for key, retry in list(retries.items()):
        # A no-op is only pointless when it is repeated back to back.
        if key != ending.key and (ending.may_have_written or retry.cause == "no-op"):
            del retries[key]
    last = retries.pop(ending.key, None)
    if ending.cause is None:
        return
    fingerprints = sorted(error.fingerprint for error in ending.errors)
    failure = digest(" ".join((ending.path, ending.output, *fingerprints)))
    times = last.times + 1 if last and last.failure == failure else 1
    keep_recent(retries, ending.key, Retry(failure, ending.cause, times, now), _CALLS_KEPT)
    if times >= REFUSED_AFTER:
        yield Remark("retry held", "this exact call has failed three times", detail=ending.cause)
    elif times > 1:
        yield Remark("retry", "this exact call has failed twice", detail=ending.cause)


LOOP = Loop("identical-retry", watch, expire)
