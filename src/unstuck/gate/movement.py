"""The second witness: whether a check's failure has moved since its last run."""

from msgspec import Struct

from unstuck.gate.state import Conversation, keep_recent
from unstuck.observe.observation import Check, CheckRun, Written
from unstuck.recognize.comparison.edits import Edited, joined, read_edit
from unstuck.recognize.comparison.history import History, Movement, compare

_NAME = "same-error movement"
_CHECKS_KEPT = 8
_EDITS_KEPT = 8
_PROBLEMS_KEPT = 5
_LABELS_KEPT = 40


class _Runs(Struct, frozen=True):
    """One check's failing runs."""

    history: History = History()
    shown: tuple[str, ...] = ()
    """The first fingerprints in the last of them."""
    state: str = ""
    """A digest of its words."""
    change_number: int = 0


class _Memory(Struct):
    checks: dict[str, _Runs] = {}
    edits: list[tuple[int, Edited]] = []
    """The latest changes, by their numbers."""
    labels: str = ""
    """How the debug output that the agent has added begins."""


def record_edit(conversation: Conversation, written: Written) -> None:
    if not conversation.problems or written.change.kind not in ("code", "debug"):
        return
    memory, edit = _memory(conversation), read_edit(written.removed, written.added)
    labels = dict.fromkeys(f"{memory.labels} {edit.labels}".split())
    memory.labels = " ".join(list(labels)[-_LABELS_KEPT:])
    if written.change.kind == "code":
        numbered = (conversation.change_count, edit._replace(labels=""))
        memory.edits = [*memory.edits[1 - _EDITS_KEPT :], numbered]


def record_run(conversation: Conversation, run: CheckRun, change_number: int) -> Movement:
    memory = _memory(conversation)
    last = _last_runs(memory, run) or _Runs()
    since = [edit for number, edit in memory.edits if last.change_number < number <= change_number]
    edited = joined(since)._replace(labels=memory.labels)
    movement, history = compare(last.history, run.snapshot, edited)
    shown = tuple(error.fingerprint for error in run.report.errors[:_PROBLEMS_KEPT])
    runs = _Runs(history, shown, run.snapshot.words.state, max(change_number, last.change_number))
    keep_recent(memory.checks, _key(run.check), runs, _CHECKS_KEPT)
    return movement


def repeats_last_failure(conversation: Conversation, run: CheckRun) -> bool:
    """It reports the same problems as a run that failed, in the very same words."""
    last = _last_runs(_memory(conversation), run)
    same_words = last is not None and last.state == run.snapshot.words.state
    return same_words and all(e.fingerprint in conversation.problems for e in run.report.errors)


def forget(conversation: Conversation, passed: Check | None = None) -> None:
    """Drops the runs of a check that has `passed`, and those whose problems are all gone."""
    if _NAME not in conversation.loops:
        return
    memory = _memory(conversation)
    for key, runs in list(memory.checks.items()):
        if conversation.problems.keys().isdisjoint(runs.shown) or (passed and key == _key(passed)):
            del memory.checks[key]
    if not memory.checks:
        del conversation.loops[_NAME]


def _last_runs(memory: _Memory, run: CheckRun) -> _Runs | None:
    """A new spelling of a check goes on from the last run that showed one of its problems."""
    shown = {error.fingerprint for error in run.report.errors}
    related = (runs for runs in reversed(memory.checks.values()) if shown.intersection(runs.shown))
    return memory.checks.get(_key(run.check)) or next(related, None)


def _key(check: Check) -> str:
    return " ".join(check.identities)


def _memory(conversation: Conversation) -> _Memory:
    return conversation.memory(_NAME, _Memory)
