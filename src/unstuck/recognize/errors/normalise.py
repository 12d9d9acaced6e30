"""Taking out of an error whatever can change while the problem stays the same."""

from functools import lru_cache

from unstuck.recognize.errors import quantities
from unstuck.recognize.errors.languages import LINE_WORDS
from unstuck.recognize.errors.rules import Rewrite
from unstuck.recognize.errors.toolchains import TOOLCHAINS

MESSAGE_LIMIT = 400

_DIGITS = tuple("0123456789")
_NUMBER_AFTER_COLON = tuple(f":{digit}" for digit in _DIGITS)
_COUNTED = (
    *("pid", "process", "thread", "goroutine", "worker", "child", "seed", "attempt"),
    *("index", "length", "len", "size", "capacity", "range"),
)
_SEGMENT = r"[\w.@~+$%-]"
_FOLDER = rf"(?:/{_SEGMENT}++(?=/))++/[\w-]++/?+(?![\w/-]|\.\w)"

_QUOTE_MARKS = '\u2018\u2019\u201c\u201d`"'
QUOTES = Rewrite("quotes", f"[{_QUOTE_MARKS}]", "'", tuple(_QUOTE_MARKS))

# Order matters: each rule sees what the ones before it left.
REWRITES = (
    QUOTES,
    Rewrite(
        "label",
        r"^(?i:(?:uncaught |fatal )?(?:error|fatal|panic)(?: ?: | (?=\[?[A-Z]+[\d_])))+",
        "",
        ("rror", "RROR", "atal", "anic"),
    ),
    Rewrite(
        "wrapping class",
        r"(?i)^(?:[\w.$ ]{1,80}exception: )+(?=[\w.$]+(?:exception|error): )",
        "",
        ("xception: ", "XCEPTION: "),
    ),
    # What is suggested depends on the names that happen to be in scope.
    Rewrite("suggestion", r"(?i)[.;,]? \(?(?:did you mean|perhaps you meant).*", "", ("ou mean",)),
    # A linter's formats differ in how, and whether, they name the rule.
    Rewrite(
        "rule's name",
        r" [\[(](?:[a-z]++(?:-[a-z]++)++[\])]|[\w/-]++\) \[error\])$",
        "",
        (" [", " ("),
    ),
    *(rewrite for each in TOOLCHAINS for rewrite in each.rewrites),
    Rewrite(
        "order of a set",
        r"(?<=\{)'[^']*+'(?:, '[^']*+')++(?=\})",
        lambda items: ", ".join(sorted(items[0].split(", "))),
        ("{'",),
    ),
    # The rest of an address stays: a 404 from another route is another problem.
    Rewrite("query string", r"(?<=[\w/])\?[\w%.-]+=[^\s']*", "", ("?",)),
    # Where something was looked for, such as the project's own folder, says nothing of what.
    Rewrite(
        "folder looked in",
        r"(?:(?<=\bin)|(?<=\bfrom)|(?<=\bunder)|(?<=\bwithin)|(?<=source directory))"
        rf" '?{_FOLDER}'?|(?<= )\('?{_FOLDER}'?\)",
        "",
        (" /", "'/", "(/"),
    ),
    Rewrite(
        "name in the temporary folder",
        r"(?<=/tmp/)(?=[\w.-]{0,80}?(?:\d{4}|[a-z\d][A-Z]|\d[a-z]|[_-]\w{8}\b))[\w-]++(?![\w.-]*/)",
        "temporary",
        ("/tmp/",),
    ),
    # Only the last part of a file's path stays. `lodash/fp` and `@scope/name` are no such paths.
    Rewrite(
        "directories",
        r"(?<![\w.@~+$%/\\:<>-])(?<!GET )(?<!POST )(?<!PUT )(?!/api/)"
        r"(?:(?:file://|[A-Za-z]:|\.\.?|~|@)?[/\\]++"
        rf"(?:{_SEGMENT}++[/\\]++(?=[\w.@])(?!\d++(?![\w./\\-])))*+"
        rf"|(?:{_SEGMENT}++[/\\]++)++(?={_SEGMENT}*\.[A-Za-z]\w{{0,7}}(?![\w/-])))(?=[\w.@<])",
        "",
        ("/", "\\"),
    ),
    Rewrite(
        "missing folder",
        r"(?<![\w./-])(?!\d)(?:[\w.-]++/)++(?=[\w.])",
        "",
        ("o such file", "irectory", "folder"),
    ),
    Rewrite(
        "temporary name",
        r"(?<![a-zA-Z])(?:tmp|temp)[._-]?(?=\w*\d|\w{8}\b)(?!late|orar)\w{6,}|\bcc\w{6}\.o\b",
        "<temporary>",
        ("tmp", "temp", ".o"),
    ),
)

# These follow, on text with a digit in it. Small numbers stay unless a rule knows what they are.
NUMBER_REWRITES = (
    Rewrite("uuid", r"\b[0-9a-fA-F]{8}-[0-9a-fA-F]{3}[-0-9a-fA-F.]{4,}", "<uuid>", ("-",)),
    Rewrite(
        "request id",
        r"(?i)((?:request|trace|correlation)[ _-]?id\W{1,4})[\w-]+",
        r"\1<id>",
        ("equest", "race", "orrelation"),
    ),
    Rewrite(
        "time",
        r"\b\d{4}[-/]\d\d[-/]\d\d[T ][\d:.,]{5,}(?:Z|[+-]\d\d:?\d\d)?"
        r"|\b[A-Z][a-z]{2},? (?:\w{3} \d\d?|\d\d? \w{3} \d{4}) [\d:]{8}(?: \d{4})?"
        r"|\b\d\d:\d\d:\d\d(?:[.,]\d+)?",
        "<time>",
        _NUMBER_AFTER_COLON,
    ),
    # Up to the last of a logger's fields: a clock, a level, a process, a thread, its own place.
    Rewrite(
        "log prefix",
        r"^(?:[IWEF]\d{4} <time> +\d+ \S+\] |\W{0,2}(?:[\w,]++ ){0,2}<time>\]?:? |\[ *\d+\.\d+\] )"
        r"(?:(?:\[[^\]]{1,60}\]:?|\(?\d++\)?:?|[A-Z]{3,8}:?|[-|]++"
        r"|[\w.]++(?= \d{3,}+ \d{3,}+ )) )*+",
        "",
        ("<time>", "["),
    ),
    # Ports that the system hands out. A well-known port says which service is down.
    Rewrite(
        "passing port",
        r"(?:(?<=[\w\]]:)|(?<=port[ =]))(?:3[2-9]|[4-6]\d)\d{3}\b",
        "<port>",
        (":3", ":4", ":5", ":6", "port"),
    ),
    Rewrite("stack frame", r" at (?:(?:async|new) )?\S+ ?\([^()]*:\d+\).*", "", (" at ",)),
    Rewrite(
        "place in a file",
        r" (?:in|at|from) [\w-]++\.[a-z]{1,6}(?::\d{1,3})+\b|(?::\d+){2}\b|\(\d+[,:] ?\d+\)"
        r"|(?:^| at )\d+:\d+\b|(?<=[A-Za-z]):\d{1,3}(?=: )"
        r"|(?<![\w./-])([\w.-]+\.(?!com:|org:|net:|io:|dev:|local:)[a-z][a-z\d]{0,5})"
        r"(?:(?::\d+)+|(?:: \d+|\(\d+\))(?=:)| \d+:[\d-]+)",
        r"\1",
        (*_NUMBER_AFTER_COLON, *(digit + after for digit in _DIGITS for after in "):")),
    ),
    Rewrite(
        "position in short",
        r"\b(?:[LlPpCc]|[Ll]n)(?: ?: ?| )\d++|(?<= )@ ?\d++\b|^\d{1,2}(?=: )|^\d++(?= \|)"
        r"|[\[<]\d++:\d++[\]>]|\bL\d++[:,]?C\d++\b|#L\d++(?:-L?\d++)?"
        r"|\b(?:[Ll]ine|[Rr]ow)[ _]?(?:no|nr|num|number)\W{1,3}\d++",
        "",
    ),
    Rewrite(
        "position in another language",
        rf"(?i)\b(?:{'|'.join(LINE_WORDS)})(?: ?: ?| )\d++|第? ?\d++ ?(?:行目?|列)",
        "",
        tuple(word[1:] or word for word in LINE_WORDS),
    ),
    Rewrite(
        "position",
        r"(?: (?:in|at) \S+(?: on)?)? ?\b"
        r"(?i:lines?|col|column|char|characters?|position|pos|offset|row|byte(?! 0x))"
        r"[ :=#]{1,2}\d+(?:[-:]\d+)?",
        "",
        ("ine", "col", "Col", "char", "pos", "offset", "row", "byte"),
    ),
    Rewrite("measure", r"(?s).+", lambda whole: quantities.without_measure(whole[0])),
    Rewrite("count", r"(?s).+", lambda whole: quantities.without_counts(whole[0])),
    # Eight digits from 0x8 or 0xC up are a Windows error code.
    Rewrite("address", r"\b0x(?![8cC][0-9a-fA-F]{7}\b)[0-9a-fA-F]{5,}", "<address>", ("0x",)),
    Rewrite("object id", r"(?<=[\w;])@[0-9a-f]{5,8}\b", "@<id>", ("@",)),
    Rewrite(
        "random suffix",
        r"(?<=[a-z][-_])(?:\d{6,}|(?=[a-f]*\d)[0-9a-f]{8,}\b)"
        r"|(?<=[a-z]-)(?=\w*[A-Z])(?=\w*[a-z])(?=\w*\d)\w{6}\b",
        "<n>",
        ("-", "_"),
    ),
    Rewrite(
        "hash or long number",
        r"(?<![\w.])(?:(?=[a-f]*\d)[0-9a-f]{7,}+(?!\w)(?:\.\d+)?"
        r"|[0-9A-F]{12,}\b|\d+\.\d{4,}+(?!\w))",
        "<n>",
    ),
    Rewrite(
        "process id",
        r"(?<=\w\[)\d{3,}(?=\]:)|(?<= by )\d{3,}\b",
        "<n>",
        ("]:", " by "),
    ),
    Rewrite(
        "duration or size",
        r"(?<![\w.])(?:\d+[hm])*\d+(?:\.\d+)? ?"
        r"(?:[nµum]?s|secs?|(?:milli)?seconds?|minutes?|[kKMG]i?B|bytes)\b",
        "<n>",
        ("s", "B", "minute"),
    ),
    Rewrite(
        "counter",
        rf"(?i)\b({'|'.join(_COUNTED)})((?: is| of)?[ ':=#\[(-]{{1,3}})\d+",
        r"\1\2<n>",
        ("pid", "PID", "len", "Len", *(word[1:] for word in _COUNTED if len(word) > 3)),
    ),
)


def normalise(text: str, applied: list[str]) -> str:
    """Rewrite one message, adding to `applied` the name of each rule that changed it."""
    normalised, names = _normalised(text[:MESSAGE_LIMIT])
    applied += names
    return normalised


@lru_cache(maxsize=512)  # The same few errors come back run after run.
def _normalised(text: str) -> tuple[str, tuple[str, ...]]:
    text = " ".join(text.split())
    if text.isalpha() or (text.isdigit() and len(text) < 7):
        return text, ()
    applied: list[str] = []
    text = _rewritten(text, REWRITES, applied)
    if any(map(text.__contains__, _DIGITS)):
        text = _rewritten(text, NUMBER_REWRITES, applied)
    return " ".join(text.split()).strip(".:, "), tuple(applied)


def _rewritten(text: str, rewrites: tuple[Rewrite, ...], applied: list[str]) -> str:
    """As `Rewrite.apply` for each in turn, without paying for a call where no cue is present."""
    for rewrite in rewrites:
        for cue in rewrite.holds:
            if cue in text:
                if (rewritten := rewrite.regex.sub(rewrite.to, text)) != text:
                    applied.append(rewrite.name)
                    text = rewritten
                break
    return text
