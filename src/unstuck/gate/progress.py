"""Whether a check that still fails is doing better than it ever has."""

from msgspec import Struct
from msgspec.structs import replace

from unstuck.gate.changes import names_file
from unstuck.gate.state import CheckRecord, Conversation, Problem, keep_recent, merged
from unstuck.observe.observation import Change, Check
from unstuck.recognize.errors.report import Error, Report

_CHECKS_KEPT = 30
_PARTIAL = " |"
_FINGERPRINTS_KEPT = 500
_RUNS_KEPT = 6
_SHORT = 5
"""Digits of a fingerprint that tell it from the others in one output."""


class Progress(Struct, frozen=True):
    with_fewer_others: frozenset[str] = frozenset()
    """The problems that the check has never shown with so little else. Another one is gone."""
    is_mending: bool = False
    """A problem has left the check's output for the first time, and none took its place."""
    cleared_a_file: bool = False
    """One has left for the first time, and the changed file that held it has no error left."""
    lost_tests: bool = False
    """Tests were deleted or skipped, so what has left the output proves nothing."""
    more_tests_pass: bool = False
    left_behind: frozenset[str] = frozenset()
    """The problems that were there before, and still are, while other tests got better."""
    in_fewer_places: frozenset[str] = frozenset()


def record_key(check: Check, *, partial: bool = False) -> str:
    """A part of an output is only compared with other parts: beside a whole one it looks better."""
    return " ".join(check.identities) + _PARTIAL * partial


def record_run(
    conversation: Conversation, check: Check, report: Report, change_number: int
) -> Progress:
    partial = report.summary is None and (check.filtered or report.partial)
    key = record_key(check, partial=partial)
    record = conversation.checks.get(key) or _first_record(conversation, report, partial)
    keep_recent(conversation.checks, key, record, _CHECKS_KEPT)

    before, now = set(record.shown), {error.fingerprint for error in report.errors}
    newly_gone = before - now - set(record.gone)
    more_pass = bool(before) and (report.passed or 0) > (record.most_passed or 0)
    if change_number == conversation.reverted_at_change:
        record.earlier_runs = []  # What fails after a revert is not of the agent's breaking.
    unrelieved = _record_company(record, now)
    relieved = now - unrelieved if newly_gone else set()
    had_tests = record.shown_tests
    changes = conversation.changes_between(record.change_number, change_number)
    lost_tests = record.shown_tests and any(change.drops_test for change in changes)
    fewest = record.fewest_places
    fewer = {e.fingerprint for e in report.errors if e.places < fewest.get(e.fingerprint, 0)}

    for error in report.errors:
        places = min(error.places, fewest.get(error.fingerprint, error.places))
        keep_recent(fewest, error.fingerprint, places, _FINGERPRINTS_KEPT)
    record.shown, record.shown_tests = sorted(now), any(error.test for error in report.errors)
    record.gone = [*record.gone, *sorted(newly_gone)][-_FINGERPRINTS_KEPT:]
    record.most_passed = max(report.passed or 0, record.most_passed or 0)
    record.tests_run, record.change_number = tests_run(report), change_number
    if lost_tests and not more_pass:
        return Progress(lost_tests=True)
    return Progress(
        with_fewer_others=frozenset(relieved),
        is_mending=bool(newly_gone) and now < before,
        cleared_a_file=_cleared_a_file(conversation, newly_gone, report, changes),
        more_tests_pass=more_pass,
        left_behind=frozenset(before & (now if more_pass else relieved if had_tests else set())),
        in_fewer_places=frozenset(fewer),
    )


def _cleared_a_file(
    conversation: Conversation, gone: set[str], report: Report, changes: list[Change]
) -> bool:
    problems = filter(None, map(conversation.problems.get, gone))
    had_errors = {file for problem in problems for file in problem.files}
    cleared = had_errors.difference(*(error.files for error in report.errors))
    return any(names_file(cleared, change.path) for change in changes)


def _record_company(record: CheckRecord, now: set[str]) -> set[str]:
    """The problems that an earlier run showed with no more than `now` has.

    For those, whatever has gone since is only what the agent broke meanwhile.
    """
    short = {fingerprint[:_SHORT]: fingerprint for fingerprint in now}
    earlier = (set(run.split()) for run in record.earlier_runs)
    unrelieved = {short[each] for run in earlier if run <= short.keys() for each in run}
    record.earlier_runs = merged(record.earlier_runs, [" ".join(sorted(short))], _RUNS_KEPT)
    return unrelieved


def record_move(
    conversation: Conversation, problem: Problem, error: Error, fix: list[Change]
) -> bool:
    """Whether the error has left, for the first time, a file or function that `fix` changed.

    A tool that stops at its first error shows work done place by place only as such a move.
    """
    if not error.files or problem.test:
        return False
    changed = [file for file in problem.files if names_file((c.path for c in fix), file)]
    left = [file for file in changed if not names_file(error.files, file)]
    if changed and problem.site and error.site not in ("", problem.site):
        left.append(problem.site)
    new = set(left) - set(problem.places_left)
    problem.places_left = merged(problem.places_left, left)
    if not new:
        return False
    for record in conversation.checks.values():
        if error.fingerprint in record.fewest_places:
            record.fewest_places[error.fingerprint] = error.places  # its best was in the old place
    return True


def _first_record(conversation: Conversation, report: Report, partial: bool) -> CheckRecord:
    """A new spelling of a check goes on from the last run that looks like the same one."""
    for key, other in reversed(conversation.checks.items()):
        comparable = other.tests_run == tests_run(report) and (
            key.endswith(_PARTIAL) or not partial
        )
        if comparable and any(error.fingerprint in other.shown for error in report.errors):
            return replace(other, fewest_places=dict(other.fewest_places))
    return CheckRecord()


def tests_run(report: Report) -> int | None:
    if report.passed is None and report.failed is None:
        return None
    return (report.passed or 0) + (report.failed or 0)
