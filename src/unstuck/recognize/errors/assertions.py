"""What stays the same about a failed assertion while its wrong value changes.

An assertion is known by what it expects, since its line and its source may both be edited. The
actual value counts only if it is a status or an error code.
"""

from typing import NamedTuple

from unstuck.recognize.errors.rules import Pattern, Rewrite

EXPECTED_PREFIX = 12
"""Runners shorten long values, each verbosity differently, but all keep this much."""

# The ways of saying it on one line, each behind its cues. `words` tell two assertions apart.
_COMPARISONS = [
    (cues.split("|"), Pattern(source))
    for cues, source in (
        (" in ", r"assert (?P<expected>'[^']*'|\S+) (?:not )?in (?P<actual>.*)"),
        ("assert ", r"assert (?P<left>.+?) (?:[=!<>]=|[<>]|is not|is) (?P<right>.+)"),
        ("assert ", r"assert (?:not .+|False|None|0|''|\[\]|\{\})$"),
        (" found in ", r"(?P<expected>.+?) (?:not|unexpectedly) found in (?P<actual>.*)"),
        (" contain ", r"(?P<actual>'.*') (?:does not|should not) contain (?P<expected>.+)"),
        (
            "Failed asserting",
            r"Failed asserting that (?!two )(?P<actual>.+?) (?P<words>matches expected|contains|"
            r"equals|is(?: \w+ (?:to|than))?) (?P<expected>.+)",
        ),
        (
            " to ",
            # What should have been called is a mock's name, not a wrong value.
            r"[Ee]xpected:? (?!values to|.* called\b)(?P<actual>.+?) to "
            r"(?P<words>(?:(?!but )[a-z]++ (?!but ))*+)"
            r"(?P<expected>.*?)(?: //.*|,? but .*)?$",
        ),
        (
            "xpect|want",
            r"(?>(?P<words>.*?)\b(?:[Ee]xpect(?:ed|ing)|want(?:ed)?)\b):? ?"
            r"(?P<expected>.*?)[,;]? (?:but )?"
            r"(?:but was|got|found|received|actual|saw|have)\b:? ?(?P<actual>.*)",
        ),
        (
            "xpect|want|should be",
            r"(?>(?P<words>.*?)(?:\b[Gg]ot\b:?| =| returned| was| is)) ?(?P<actual>.*?)[,;]? "
            r"\(?(?:but )?(?:want(?:ed)?|expected|should be)\b:? ?(?P<expected>.*)",
        ),
        ("= ", r"(?:\w+ differ: )?(?P<left>.+?) (?:!==?|==) (?P<right>.+?)(?: : .*)?$"),
        (" not ", r"(?P<left>.+?) (?:is not|not \w+ than(?: or equal to)?) (?P<right>.+)"),
        ("got", r"(?P<words>.*?)\bgot\b:? (?P<actual>.*)"),
    )
]
# The ways of saying it on lines of their own.
_LABELLED = Pattern(
    r"(?i)[E#]?\s*(?:(?P<expected>expected|right|want)"
    r"|received|actual|left|got|but was|obtained|which is)"
    r"(?: [a-z]+){0,3} *: +(?P<value>.*[^,])"
)
_GOT_A_VALUE = Pattern(r"\bgot[:= ]+(?:[-$]?\d|[\[{]|['\"](?:\w+ )*[\w.-]+['\"])")
_IS_A_NUMBER = Pattern(
    r"\b(?:is|was|returned) -?[\d.]+[,;]? \(?(?:but )?(?:want|expected|should be)"
)
_UNEQUAL = Pattern(r"\s*(?P<actual>\S+) !== (?P<expected>\S+)$")
_COMPUTED = Pattern(r"E?\s+\+ +(?:where|and) +(.+?) = ")
_LITERAL_FIRST = Pattern(r"assert\w*!?[ (]\s*(?:-?[\d.]+|'[^']*'|\"[^\"]*\")\s*(?:,|==)")
_SOURCE = Pattern(r">? *(?:\d+ \| *)?((?:\w+\.)?(?:assert|expect)\w*[ (].*)")

_CLASS = Rewrite("class", r"^[\w.]*(?:Assertion|Comparison|Expectation)\w*(?: \[\w+\])?:? *", "")
_NUMBER = Rewrite("number", r"(?<![\w.])(?![45]\d\d\b)-?\d++(?:\.\d++)?+(?!\.\d)", "<n>")
_HTTP_STATUS = Pattern(r"\b(?:20[0-6]|30[1-8]|4[0-2]\d|431|451|50\d)\W*$")
_ERROR_CODE = Pattern(r"\W*(?:E[A-Z]{4,}|[A-Z]+(?:_[A-Z]+)+|[A-Z]{1,4}\d{3,5})\W*$")
_STATUS_WORDS = ("status", "returncode", "exit", "errno", "_code", ".code", "code ", "rrorcode")
_NO_ERROR = ("no err", "nil", "success", "no exception")
_ANY_CONDITION = ("", "true", "false")


class Essence(NamedTuple):
    words: str
    expected: str
    actual: str
    """Empty unless it counts."""
    source: str
    """Empty unless nothing else tells this assertion from the next: `assert False`."""


def is_assertion(message: str) -> bool:
    lower = message[:80].lower()
    return (
        "assert" in lower or "comparisonfailure" in lower or lower.startswith(("expect", "should"))
    )


def compares_values(message: str) -> bool:
    """A script's own check: `expected 10, got 7`. Not `expected str, got int`, a kind of error."""
    if not any(map(message.__contains__, ("xpect", "want", "should be"))):
        return False
    return bool(_GOT_A_VALUE.regex.search(message) or _IS_A_NUMBER.regex.search(message))


def essence(message: str, above: list[str], below: list[str]) -> Essence:
    """`message` is normalised; `above` and `below` are the lines around it, as printed."""
    words = _CLASS.apply(message)
    expected, actual = _labelled_values(below)
    if (parts := _compared(words, above, below)) is not None:
        words = parts.get("words", "")
        expected = expected or parts.get("expected", "")
        actual = actual or parts.get("actual", "")
    elif any(own := _labelled_values([words])) and (expected or actual):
        words, expected, actual = "", own[0] or expected, own[1] or actual
    expected = expected.strip("<>")
    context = " ".join((message, *above[-1:], *below[:2])).lower()
    says_nothing = expected.lower() in _ANY_CONDITION and (expected or not words)
    return Essence(
        _NUMBER.apply(words).strip(" :,"),
        expected,
        actual if actual and _counts(expected, actual, context) else "",
        _source(above, below) if says_nothing else "",
    )


def _compared(words: str, above: list[str], below: list[str]) -> dict[str, str] | None:
    """The parts of a comparison that is made on one line."""
    for cues, comparison in _COMPARISONS:
        if any(map(words.__contains__, cues)) and (match := comparison.regex.match(words)):
            parts = match.groupdict("")
            if "left" not in parts:
                return parts
            if _is_reversed(parts, above, below):
                return {"expected": parts["left"], "actual": parts["right"]}
            return {"expected": parts["right"], "actual": parts["left"]}
    return None


def _labelled_values(lines: list[str]) -> tuple[str, str]:
    expected = actual = ""
    for line in lines:
        if " !== " in line and (unequal := _UNEQUAL.regex.match(line)):
            return unequal["expected"], unequal["actual"]
        # A label has no dot, and the places in a stack have: most lines need no pattern.
        label, colon, _ = line.partition(":")
        if colon and "." not in label and (labelled := _LABELLED.regex.match(line)):
            if labelled["expected"]:
                expected = expected or labelled["value"]
            else:
                actual = actual or labelled["value"]
    return expected, actual


def _is_reversed(parts: dict[str, str], above: list[str], below: list[str]) -> bool:
    """Whether the author put the expected value first."""
    explained = (_COMPUTED.regex.match(line) for line in below if " = " in line)
    if computed := [match[1] for match in explained if match]:
        return parts["right"] in computed and parts["left"] not in computed
    return any(map(_LITERAL_FIRST.regex.search, above))


def _counts(expected: str, actual: str, context: str) -> bool:
    if actual.strip("<>'\"-").isdigit():
        statuses = _HTTP_STATUS.regex.search(actual) and _HTTP_STATUS.regex.search(expected)
        return bool(statuses) or any(map(context.__contains__, _STATUS_WORDS))
    is_error = any(map(expected.lower().__contains__, _NO_ERROR))
    return is_error or bool(_ERROR_CODE.regex.match(actual))


def _source(above: list[str], below: list[str]) -> str:
    echoed = (*reversed(above), *(line for line in below if line.lstrip().startswith("> ")))
    return next((match[1] for line in echoed if (match := _SOURCE.regex.match(line.strip()))), "")
