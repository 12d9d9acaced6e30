"""Foreign text inside the gate's words."""

from unstuck.calls import NOTICE_PREFIX
from unstuck.gate.state import Problem
from unstuck.recognize.text import one_line

_ERROR_WIDTH = 110


def quoted(text: str, limit: int) -> str:
    """Unable to close its quotes or to pass for the gate's own words."""
    line = one_line(text, limit).replace('"', "'").replace(NOTICE_PREFIX[:-1], "(unstuck")
    return f'"{line}"'


def named(problem: Problem) -> str:
    """The quoted error. A long test name gives way, so that there is room for what went wrong."""
    test, separator, rest = problem.error.partition(": ")
    if problem.test and separator and len(problem.error) > _ERROR_WIDTH and len(test) > 40:
        return quoted(f"…{test[-39:]}: {rest}", _ERROR_WIDTH)
    return quoted(problem.error, _ERROR_WIDTH)


def counted(problem: Problem) -> str:
    return "1 failed fix" if problem.total() == 1 else f"{problem.total()} failed fixes"
