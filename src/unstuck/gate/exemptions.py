"""The reasons why a problem that is seen again is no failed fix. When in doubt, it is none."""

import re
from collections.abc import Callable

from msgspec import Struct

from unstuck.gate import changes
from unstuck.gate.progress import Progress
from unstuck.gate.state import Problem
from unstuck.observe.observation import Change, Check
from unstuck.recognize.comparison.history import Movement
from unstuck.recognize.errors.report import Error, Report

_CD_ERROR = r"(?i)(?:[^\s:]+: ?){0,2}(?:cd|pushd|set-location) ?:"


class Recurrence(Struct, frozen=True):
    """A problem is seen again."""

    problem: Problem
    """As it was at its last sighting."""
    error: Error
    check: Check
    report: Report
    fix: list[Change]
    """The changes since then that could have cured it."""
    progress: Progress
    left_its_place: bool
    movement: Movement
    """What the comparison of this run with the last one found."""
    is_noise: bool
    only_shrinks: bool
    """The fix only took lines out of a reproducer."""
    began_before_a_change: bool


class Exemption(Struct, frozen=True):
    reason: str
    applies: Callable[[Recurrence], bool]


def _is_between_git_commands(seen: Recurrence) -> bool:
    """Work goes on between pushes, and none of it is meant to cure a missing remote."""
    is_a_hooks = seen.problem.files or seen.report.summary or seen.report.admits_failure
    are_both_git = seen.check.program == seen.problem.program == "git"
    return are_both_git and not (is_a_hooks or _alters_environment(seen))


def _is_another_inline_script(seen: Recurrence) -> bool:
    """If `python -c A` and `python -c B` raise one error, the edits between were other work."""
    is_the_same = seen.check.identities[-1] in seen.problem.shown_by
    return seen.check.inline and not (seen.error.files or is_the_same or _alters_environment(seen))


def _is_another_bad_cd(seen: Recurrence) -> bool:
    """`cd web && lint` fails as `cd web && test` did, and neither has run."""
    is_the_same = seen.problem.shown_by[-1:] == [seen.check.identities[-1]]
    return bool(re.match(_CD_ERROR, seen.error.message)) and not is_the_same


def _mends_elsewhere(seen: Recurrence) -> bool:
    """Mending is no movement. But a refactoring works down what it broke beside an old failure."""
    is_elsewhere = not changes.is_aimed_at(seen.problem, seen.check, seen.fix)
    is_finding = seen.error.evidence == "diagnostic" and bool(seen.error.files)
    # A compiler lists only its first findings, so others take the place of those that were mended.
    is_mending = seen.progress.is_mending or (is_finding and seen.progress.cleared_a_file)
    return is_mending and is_elsewhere and (is_finding or len(seen.report.errors) > 1)


def _has_moved(movement: Movement) -> Callable[[Recurrence], bool]:
    return lambda seen: seen.movement == movement and not seen.progress.lost_tests


def _is_beside_other_work(seen: Recurrence) -> bool:
    return seen.problem.background and not changes.is_aimed_at(seen.problem, seen.check, seen.fix)


def _alters_environment(seen: Recurrence) -> bool:
    return any(change.kind == "environment" for change in seen.fix)


EXEMPTIONS = (
    Exemption(
        "the call began before the fix was made",
        lambda seen: seen.began_before_a_change and not seen.fix,
    ),
    Exemption("nothing that could fix it was changed", lambda seen: not seen.fix),
    Exemption("edits between git commands are other work", _is_between_git_commands),
    Exemption("it also shows when it does no harm", lambda seen: seen.is_noise),
    Exemption("it is a bad cd before another command", _is_another_bad_cd),
    Exemption("lines were only deleted from a reproducer", lambda seen: seen.only_shrinks),
    Exemption(
        "another problem is gone",
        lambda seen: seen.error.fingerprint in seen.progress.with_fewer_others,
    ),
    Exemption("more tests pass than ever", lambda seen: seen.progress.more_tests_pass),
    Exemption(
        "it is in fewer places than ever",
        lambda seen: seen.error.fingerprint in seen.progress.in_fewer_places,
    ),
    Exemption("it has left the file or function that was fixed", lambda seen: seen.left_its_place),
    Exemption("the output has lost a finding", _has_moved("lost a finding")),
    Exemption("the failure is reported in other words", _has_moved("other words")),
    Exemption("a measure in the error is at a new best", _has_moved("new best")),
    Exemption("it went on to another statement", _has_moved("next statement")),
    Exemption("the fix mended another problem, elsewhere", _mends_elsewhere),
    Exemption("it is another one-off script", _is_another_inline_script),
    Exemption("the work is elsewhere", _is_beside_other_work),
)


def exemption_for(seen: Recurrence) -> str:
    """The reason of the first exemption that applies; empty if the fix has failed."""
    return next((each.reason for each in EXEMPTIONS if each.applies(seen)), "")
