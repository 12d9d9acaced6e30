"""The lines that earlier rules took for an output's error, and may have stored in its name."""

from unstuck.recognize.errors import wording
from unstuck.recognize.errors.guessing import LAST_LINES
from unstuck.recognize.errors.report import Error

_LINES_KEPT = 6


def former_lines(lines: list[str], main: Error) -> tuple[str, ...]:
    """Its first line without the rest, or a header or footer that is the same for any error."""
    former = lines[main.line - 1 : main.line + (main.evidence == "hint")]
    if main.evidence not in ("test", "diagnostic", "crash"):
        former += filter(_was_taken_for_an_error, reversed(lines[-LAST_LINES:]))
    return tuple(line.strip() for line in former[:_LINES_KEPT])


def _was_taken_for_an_error(line: str) -> bool:
    if wording.stamp(line) == "passed":
        return bool(wording.alarm(line.rpartition("...")[0]))
    is_alarming_footer = wording.is_footer(line) and bool(wording.alarm(line))
    return is_alarming_footer or line.startswith("Traceback (") or wording.counts_faults(line)
