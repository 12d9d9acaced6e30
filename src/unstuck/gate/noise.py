"""Error lines that a project prints whether or not anything is wrong, such as at every start."""

from msgspec import Struct

from unstuck.gate.state import Conversation, keep_recent, merged
from unstuck.observe.observation import CheckRun
from unstuck.recognize.errors.report import Error

_NAME = "same-error noise"
_ERRORS_KEPT = 20


class _Memory(Struct):
    noise: list[str] = []
    outlived: dict[str, str] = {}
    """For an error that a program went on from, the error that then ended it."""


def learn(conversation: Conversation, run: CheckRun) -> None:
    """An error is noise once a command has passed despite it, or failed for two other reasons."""
    noise = [error.fingerprint for error in run.report.harmless]
    for error in _outlived(run):
        outlived, main = _memory(conversation).outlived, run.report.errors[0].fingerprint
        if outlived.get(error.fingerprint, main) != main:
            noise.append(error.fingerprint)
        keep_recent(outlived, error.fingerprint, main, _ERRORS_KEPT)
    if noise:
        memory = _memory(conversation)
        memory.noise = merged(memory.noise, noise, _ERRORS_KEPT)


def noise_in(conversation: Conversation, run: CheckRun) -> set[str]:
    """A crash that ends this run is its failure, however harmless it was in another."""
    if _NAME not in conversation.loops:
        return set()
    errors = run.report.errors[run.snapshot.ends_on_crash :] + run.report.later
    return {error.fingerprint for error in errors}.intersection(_memory(conversation).noise)


def _outlived(run: CheckRun) -> list[Error]:
    errors = run.report.errors[:_ERRORS_KEPT]
    if not errors or errors[0].evidence in ("test", "diagnostic"):
        return []
    return [error for error in errors if error.line < errors[0].line]


def _memory(conversation: Conversation) -> _Memory:
    return conversation.memory(_NAME, _Memory)
