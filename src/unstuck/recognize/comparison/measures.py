"""The numbers by which a failing run can be better than another, and how much better it must be."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

from unstuck.recognize.comparison import reporting
from unstuck.recognize.comparison.tokens import short_digest
from unstuck.recognize.errors import quantities, wording
from unstuck.recognize.errors.normalise import MESSAGE_LIMIT, normalise
from unstuck.recognize.errors.report import Error, Report
from unstuck.recognize.errors.rules import Pattern

_MEASURES_KEPT = 20
_LINES_BELOW = 8
_CLOSING_LINES = 30
_LARGEST = 1e12
"""A larger number is an id, and may be a secret."""

_COUNTED = Pattern(
    r"(?i)too (?:many|few)|\b(?:count|number of|complexity)\b|\blen\("
    r"|\d (?!is |was |exceeds|times)[a-z]+s\b"
)
_APPROXIMATE = Pattern(
    r"(?P<one>\S+) == (?P<other>\S+) ±|\((?P<gap>\S+) difference\)"
    r"|Received difference: +(?P<by>\S+)"
)
_LABELLED_LIMIT = Pattern(
    r"(?i)\s*expected:? +(?:[<>]=?|(?:less|greater) than|a value (?:less|greater))"
)
_INPUT_POSITION = Pattern(
    r"(?i)\b(?P<what>row|record|item|entry|offset|byte|case|step|iteration|batch|epoch|frame|page"
    r"|packet|chunk|token|message|event|input line)[ :=#]{1,3}(?P<at>\d{1,12})\b"
    r"|\.(?:csv|tsv|jsonl|ndjson|log|dat|txt)\W{1,3}(?:line )?(?P<in_file>\d{1,12})\b"
    r"|\b(?:line|position|char)[ :=#]{1,3}(?P<line>\d{1,12})\b"
)
_WHOLE_NUMBER = Pattern(r"\b\d{1,9}\b")
_ABOUT_SOURCE = Pattern(r"(?i)syntax|pars(?:e|ing)|\w\.(?!csv|tsv|jsonl|log|dat|txt)[a-z]{1,4}\b")

Scale = Literal["count", "size", "approximate", "line"]


class Measure(NamedTuple):
    name: str
    """A digest of what is measured."""
    scale: Scale
    distance: float
    """Lower is better."""
    value: float = 0.0
    """What was measured, where `distance` is how far that is from a limit."""

    def beats(self, best: "Measure") -> bool:
        gain = best.distance - self.distance
        if gain <= 0:
            return False
        if self.scale == "approximate":
            return self.distance <= best.distance / 10
        if self.scale == "line":
            # It may be a line of source after all, which an edit shifts by a few.
            return gain > 10
        enough = min(abs(best.distance), abs(best.value or best.distance)) / 10
        return self.scale == "count" or gain >= enough


def read_measures(lines: list[str], report: Report, is_whole: bool) -> tuple[Measure, ...]:
    found: dict[str, Measure] = {}
    for measure in _measures(lines, report, is_whole):
        if len(found) < _MEASURES_KEPT and abs(measure.distance) + abs(measure.value) < _LARGEST:
            found.setdefault(measure.name, measure)
    return tuple(found.values())


def _measures(lines: list[str], report: Report, is_whole: bool) -> Iterator[Measure]:
    for error in report.errors[: reporting.ERRORS_READ]:
        if error.line:
            yield from _named(error.fingerprint, _of_error(lines, error))
    main = report.errors[0]
    yield from _named(main.fingerprint, _of_diff(lines, main, is_whole))
    if "time-out" in main.rules:
        yield from _how_far_it_got(lines)
    if main.evidence in ("test", "diagnostic"):
        return  # A runner's own counts change with its flags, and the problems speak for them.
    findings = [line for line, surely in reporting.reporting_lines(lines, report) if surely]
    for line in findings[-_CLOSING_LINES:]:
        yield from _named(_shape(line), _of_line(line[:MESSAGE_LIMIT], may_be_input=False))
    for line in lines[-_CLOSING_LINES:]:
        if not wording.is_debug_output(line) or wording.alarm(line):
            yield from _named(_shape(line), _counts(line[:MESSAGE_LIMIT]))


def _named(subject: str, measures: Iterator[Measure]) -> Iterator[Measure]:
    return (each._replace(name=short_digest(f"{subject} {each.name}")) for each in measures)


def _shape(line: str) -> str:
    return "".join(c for c in line[:MESSAGE_LIMIT] if c.isalpha() and c != "s")


def _of_error(lines: list[str], error: Error) -> Iterator[Measure]:
    first = error.line - 1
    below = [line[:MESSAGE_LIMIT] for line in lines[first : first + _LINES_BELOW]]
    for line in below:
        if near := _APPROXIMATE.regex.search(line):
            numbers = [
                q.value for q in quantities.quantities(" ".join(filter(None, near.groups())))
            ]
            if numbers:
                yield Measure("gap", "approximate", abs(numbers[0] - sum(numbers[1:])))
            return
    for line, following in pairwise(below):
        if _LABELLED_LIMIT.regex.match(line):
            yield from _of_line(f"limit {line} {following}", may_be_input=False)
    own = reporting.own_lines(lines, error)
    may_be_input = error.evidence != "diagnostic"
    yield from _of_line(error.message, may_be_input)
    for index in own[1:]:
        if not lines[index].removeprefix("E ").lstrip().startswith(("+", "-", "?")):
            line = lines[index][:MESSAGE_LIMIT]
            yield from _named(_shape(line), _of_line(line, may_be_input=False))


def _of_line(line: str, may_be_input: bool) -> Iterator[Measure]:
    if pair := quantities.value_and_limit(line):
        one, other = pair
        is_count = one.is_whole and other.is_whole and _COUNTED.regex.search(line)
        distance = abs(one.value - other.value)
        yield Measure("limit", "count" if is_count else "size", distance, one.value)
    elif lone := quantities.lone_measure(line):
        quantity, higher_is_better = lone
        is_count = quantity.is_whole and _COUNTED.regex.search(line)
        distance = -quantity.value if higher_is_better else abs(quantity.value)
        yield Measure("size", "count" if is_count else "size", distance)
    yield from _counts(line)
    for found in _INPUT_POSITION.regex.finditer(line):
        if not found["line"]:
            if may_be_input or found["in_file"]:
                yield Measure(found["what"] or "", "count", -int(found["at"] or found["in_file"]))
        elif may_be_input and not _ABOUT_SOURCE.regex.search(line):
            yield Measure("line", "line", -int(found["line"]))


def _how_far_it_got(lines: list[str]) -> Iterator[Measure]:
    """The first number in the last thing that a stopped program said: `imported 4000 rows`."""
    said = (line[:MESSAGE_LIMIT] for line in reversed(lines[-_CLOSING_LINES:]))
    for line in said:
        if line and not (wording.is_debug_output(line) or "timed out" in line):
            if reached := _WHOLE_NUMBER.regex.search(normalise(line, [])):
                yield Measure(short_digest(_shape(line)), "size", -int(reached[0]))
            return


def _counts(line: str) -> Iterator[Measure]:
    for number, found in enumerate(quantities.COUNT.regex.finditer(line)):
        count = int(found["count"] or found["labelled"])
        is_bad = found["bad"] or found["bad_label"]
        yield Measure(f"count {number}", "count", count if is_bad else -count)


def _of_diff(lines: list[str], main: Error, is_whole: bool) -> Iterator[Measure]:
    diff = reporting.diff_lines(lines)
    # In a cut output, a diff is whole only between the error above it and the output's end.
    if not diff or not (is_whole or (main.line <= diff[0][0] and diff[-1][0] < len(lines) - 1)):
        return
    signs = Counter(sign for _, sign, _ in diff)
    if any("truncated" in line for line in lines[main.line : main.line + _CLOSING_LINES]):
        # The runner shows a fixed number of lines, so only its first side is sure to shrink.
        yield Measure("first side", "count", next(iter(signs.values())))
    else:
        yield Measure("diff", "count", signs.total())
