"""Never green: four changes to one spot, and the check fails in another way after each."""

from collections.abc import Iterator

from msgspec import Struct

from unstuck.decisions import Wording
from unstuck.gate.changes import puts_back_earlier_version, real_changes
from unstuck.gate.context import Context
from unstuck.gate.loops.signals import Advice, Loop, Signal
from unstuck.gate.state import Conversation, keep_recent
from unstuck.observe.observation import CheckRun, Event, Written
from unstuck.recognize.comparison.edits import read_edit
from unstuck.recognize.comparison.tokens import Digests, members
from unstuck.recognize.digests import digest

NAME = "never-green"
_CHANGES = 4
_CHECKS_KEPT = 4
_LINES_KEPT = 24
_ADVICE = (
    "{} has failed after each of four changes to the same spot, with a different error each time "
    "and no gain. Stop trying variants. Print the real input and types at that spot, or read the "
    "documentation of what you call there, and then make one change."
)


class _Streak(Struct):
    """A check's failing runs since it last did better than before."""

    errors: str
    fewest_errors: int
    most_passed: int
    change_number: int
    at: float
    changes: int = 0
    written: list[Digests] = []
    """The lines that those changes wrote."""
    removed_since: list[Digests] = []
    added_since: list[Digests] = []


class _Memory(Struct):
    checks: dict[str, _Streak] = {}


def watch(conversation: Conversation, event: Event, context: Context) -> Iterator[Signal]:
    if isinstance(event, Written) and event.change.kind == "code":
        _note_edit(conversation.memory(NAME, _Memory), event)
    elif isinstance(event, CheckRun):
        checks, key = conversation.memory(NAME, _Memory).checks, " ".join(event.check.identities)
        last = checks.pop(key, None)
        if event.passed:
            return
        streak = keep_recent(checks, key, _go_on(conversation, last, event, context), _CHECKS_KEPT)
        if streak.changes >= _CHANGES:
            reason = "a check failed differently after four changes to one spot"
            wording = Wording(_ADVICE, (event.check.text,))
            yield Advice(reason, wording, key, event.report.errors[0].fingerprint, event.check.text)


def _note_edit(memory: _Memory, written: Written) -> None:
    if not (memory.checks and written.removed):
        return
    edit = read_edit(written.removed, written.added)
    for streak in memory.checks.values():
        streak.removed_since = [*streak.removed_since, *edit.removed][-_LINES_KEPT:]
        streak.added_since = [*streak.added_since, *edit.added][-_LINES_KEPT:]


def _go_on(
    conversation: Conversation, last: _Streak | None, run: CheckRun, context: Context
) -> _Streak:
    report = run.report
    errors = digest(" ".join(sorted(error.fingerprint for error in report.errors)))
    count, passed = sum(error.places for error in report.errors), report.passed or 0
    streak = _Streak(errors, count, passed, conversation.change_count, context.now)
    if last is None or context.has_expired(last.at):
        return streak
    fix = real_changes(conversation, last.change_number)
    if not fix:
        return last
    if count < last.fewest_errors or passed > last.most_passed:
        return streak
    streak.fewest_errors, streak.most_passed = last.fewest_errors, last.most_passed
    if _rewrites(last.removed_since, last.written) or puts_back_earlier_version(conversation, fix):
        # An error that stays is the same-error rule's to count.
        streak.changes = last.changes + (errors != last.errors)
        streak.written = [*last.written, *last.added_since][-_LINES_KEPT:]
    else:
        streak.changes, streak.written = 1, last.added_since
    return streak


def _rewrites(removed: list[Digests], written: list[Digests]) -> bool:
    """An edit may hold a part of a line, so one line's words need only be among the other's."""
    old, new = [members(line) for line in written], [members(line) for line in removed]
    return any(len(a & b) >= 2 and (a <= b or b <= a) for a in old for b in new)


LOOP = Loop(NAME, watch)
