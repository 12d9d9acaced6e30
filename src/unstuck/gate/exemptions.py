"""The reasons why a problem that is seen again is no failed fix. When in doubt, it is none."""

from collections.abc import Callable
from typing import NamedTuple

from unstuck.gate import changes
from unstuck.gate.progress import Progress
from unstuck.gate.state import Problem
from unstuck.observe.observation import Change, Check
from unstuck.recognize.errors.report import Error


class Recurrence(NamedTuple):
    """A problem is seen again."""

    problem: Problem
    """As it was at its last sighting."""
    error: Error
    check: Check
    fix: list[Change]
    """The changes since then that could have cured it."""
    progress: Progress
    left_its_place: bool


class Exemption(NamedTuple):
    reason: str
    applies: Callable[[Recurrence], bool]


def _is_between_git_commands(seen: Recurrence) -> bool:
    """Work goes on between pushes, and none of it is meant to cure a missing remote."""
    return seen.check.program == "git" and not seen.problem.files and not _alters_environment(seen)


def _is_another_inline_script(seen: Recurrence) -> bool:
    """If `python -c A` and `python -c B` raise one error, the edits between were other work."""
    is_the_same = seen.check.identities[-1] in seen.problem.shown_by
    return seen.check.inline and not (seen.error.files or is_the_same or _alters_environment(seen))


def _is_beside_other_work(seen: Recurrence) -> bool:
    return seen.problem.background and not changes.is_aimed_at(seen.problem, seen.check, seen.fix)


def _alters_environment(seen: Recurrence) -> bool:
    return any(change.kind == "environment" for change in seen.fix)


EXEMPTIONS = (
    Exemption("nothing that could fix it was changed", lambda seen: not seen.fix),
    Exemption("edits between git commands are other work", _is_between_git_commands),
    Exemption("another problem is gone", lambda seen: seen.progress.another_is_gone),
    Exemption("more tests pass than ever", lambda seen: seen.progress.more_tests_pass),
    Exemption(
        "it is in fewer places than ever",
        lambda seen: seen.error.fingerprint in seen.progress.in_fewer_places,
    ),
    Exemption("it has left the file or function that was fixed", lambda seen: seen.left_its_place),
    Exemption("it is another one-off script", _is_another_inline_script),
    Exemption("the work is elsewhere", _is_beside_other_work),
)


def exemption_for(seen: Recurrence) -> str:
    """The reason of the first exemption that applies; empty if the fix has failed."""
    return next((each.reason for each in EXEMPTIONS if each.applies(seen)), "")
