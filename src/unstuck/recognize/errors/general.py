"""Shapes that errors and failing tests take in any toolchain. Tried after a toolchain's own."""

from unstuck.recognize.errors.rules import FILE, PLACE, Rewrite, Rule

_CROSSES = "✖✕✗✘\N{MULTIPLICATION SIGN}"
_CLASS = r"(?:[\w$]++(?:\.|::|\\)){0,12}+(?:[A-Z_]\w*?)?(?:Error|Exception|Failure|Fault)\w*+"
_LABEL = (
    r"(?i:(?P<subject>(?:syntax|parse|type|runtime) error)"
    r"|(?:[a-z]+ ){0,2}(?:error|fatal|panic|exception)|critical|err|abort)"
)
_CODE = r"(?:[ \[(]{1,2}(?P<code>[A-Za-z-]{0,8}\d[\w-]*+|(?<=\[)[\w-]++)[\])]?)?"
_FIELD = r'"?[=:] ?"?(?P<{}>(?<=")(?:[^"\\]|\\.)++|[^\s"]++)'

MARGINS = (
    Rewrite("container log", r"(?m)^[\w.-]{1,60}[-_]\d{1,3} {1,30}\| ", "", ("-1 ", "_1 ")),
    Rewrite("image build step", r"(?m)^#\d{1,3} \d{1,5}\.\d{1,3} ", "", ("\n#",)),
    Rewrite(
        "monorepo task",
        r"(?m)^(?:[\w@/.-]{1,60}:|[\w.-]{1,40}/[\w./-]{1,60} )(?:build|test|lint|typecheck): ",
        "",
        ("build: ", "test: ", "lint: ", "check: "),
    ),
    Rewrite("task label", r"(?m)^\[(?!error|warn|info|cause)[a-z\d][\w:-]{0,40}\] ", "", ("\n[",)),
    Rewrite("box", r"(?m)^│ ?", "", ("\n│",)),
    Rewrite("ci clock", r"(?m)^(?:[^\t\n]{1,80}\t){0,2}\d{4}-[\d-]{5}T[\d:.]{16}Z ", "", ("Z ",)),
)

RULES = (
    Rule(
        "success in words",
        "passed",
        r"(?:OK|PASS|Result: PASS)(?:$| \(|, but )|Success: no issues|All (?:checks|tests) "
        r"(?:passed|successful)|(?:\[INFO\] )?(?:BUILD SUCCESS|Build succeeded)",
        starts="OK OK, PASS Result: Success: All BUILD Build",
        holds=("] BUILD",),
    ),
    Rule(
        "failure in words",
        "failed",
        r"Result: FAIL|(?:\[INFO\] |FAILURE: |✗ )?(?i:build fail(?:ed|ure))(?:\.?$| in | with an)",
        starts="Result: BUILD Build FAILURE: ✗",
        holds=("] BUILD",),
    ),
    Rule(
        "count of errors",
        "failed",
        r"Found [1-9]\d* errors?\b|error: .* due to (?:\d+ )?previous error|\d+ errors? generated",
        starts="Found error:",
        holds=(" generated",),
    ),
    Rule("expected failure", "noise", r"\s*not ok .*# (?:TODO|SKIP)", starts="not"),
    Rule("tap", "failed_test", r"\s*not ok \d+ (?:- )?(?P<test>.+)", starts="not"),
    Rule("tap pass", "boundary", r"\s*ok \d|\s*[✓✔√]", starts="ok ✓ ✔ √"),
    Rule(
        "marked error",
        "labelled",
        rf"\s*[{_CROSSES}X] \[ERROR\] (?P<message>.+)",
        starts=" ".join(_CROSSES + "X"),
    ),
    Rule(
        "crossed test",
        "possible_test",
        rf"\s*[{_CROSSES}] (?!\d+ problem|Build failed|.*did not run|.*\n\s*╭)"
        r"(?:\S+\.\w+ > )?(?P<test>.+)",
        starts=" ".join(_CROSSES),
    ),
    Rule(
        "dotted test",
        "listed_test",
        r"\s*(?P<test>\S.*?) \.\.\.+ ?FAIL(?:ED)?\b",
        holds=(". FAIL",),
    ),
    Rule(
        "named test",
        "listed_test",
        r"\s*\[?FAIL(?:ED)?\]?:? +(?P<test>(?=\S*(?:test_|Test[A-Z]|_test))[\w.:-]*\w)"
        r":? (?:- )?(?P<message>.+)",
        starts="FAIL FAIL: FAILED FAILED:",
        holds=("[FAIL",),
    ),
    Rule(
        "flagged test",
        "failed_test",
        r"\s*(?:\[ *FAIL(?:ED)? *\]|FAIL(?:ED)?) +(?P<test>\"[^\"]+\"|[A-Za-z_][\w:]*)$",
        starts="FAIL FAILED [",
    ),
    Rule("numbered test", "possible_test", r" {0,4}\d+\) (?P<test>\S.*)", starts=")"),
    Rule("coded remark", "labelled", r"\s*\^[-^~]* (?P<message>[A-Z]+\d{3,}\b.+)", starts="^"),
    Rule("pointer", "pointer", rf" *(?:-->|┌─|╭─\[|,-\[) ?{PLACE}", starts="- ┌ ╭ ,"),
    Rule(
        "cause",
        "cause",
        r"\s*(?:Caused by:?|\[cause\]:|--->|caused by:) ?(?P<message>.*)",
        starts="Caused caused [ -",
    ),
    Rule(
        "located error",
        "diagnostic",
        rf"\s*{PLACE}(?::| -| :)? {_LABEL}{_CODE}(?::| -|$) ?(?P<message>.*)",
        holds=(" error", ": Error", ") Error", " Fatal", " ERROR"),
    ),
    Rule(
        "linter's row",
        "diagnostic",
        rf"\s+(?P<line>\d+:\d+) +(?:[Ee]rror:?|[{_CROSSES}]) +(?P<message>.+?)(?:  +\S+)?$",
        holds=(" error", " Error", *_CROSSES),
    ),
    Rule(
        "exception",
        "crash",
        rf"\s*(?:{PLACE}: |Exception in thread \"[^\"]*\" |Unhandled [Ee]xception[.:] |"
        rf"(?:error: )?Uncaught (?:\(in promise\) )?|error: |\[(?=\w+Error: ))?"
        rf"(?P<message>(?!Error\b|Failure){_CLASS}(?: [\[(][\w ]+[\])])?(?: ?: .*|:?$))",
        holds=("rror", "xception", "Failure", "Fault"),
    ),
    Rule(
        "qualified exception",
        "crash",
        r"(?P<message>(?:[a-z_]\w*+\.){2,12}+[A-Z][a-z]+[A-Z][A-Za-z]++(?<!Warning): .+)",
        starts=":",
    ),
    Rule(
        "exception in brackets",
        "crash",
        r"\W*(?P<message>\([A-Z][\w.]*(?:Error|Exception)\) .+)",
        holds=("rror) ", "xception) "),
    ),
    Rule(
        "error that first says where",
        "labelled",
        r"(?:ERROR|Error|[A-Z]\w+ error)(?!.*: ).{0,60} (?:in|at) .*\w\.\w+[: ]\d[\d:-]*\)?\.?\n\S",
        starts="ERROR Error",
        holds=("ERROR[", " error "),
        below=".",
    ),
    Rule(
        "error in a call",
        "labelled",
        r"Error in .*? :(?P<message> .*|$)",
        starts="Error",
    ),
    Rule(
        "error while doing something",
        "labelled",
        r"(?P<message>(?:Error|Exception) (?:in|on|at|from|while|during|[a-z]+ing)\b[^:]*: .+)",
        starts="Error Exception",
    ),
    Rule(
        "labelled error",
        "labelled",
        rf"\s*(?:[*!✘✖❌]+ ?)?(?:[\w./+-]{{1,80}}(?: [a-z][\w-]*)?: )?(?:{_LABEL}{_CODE} ?[:!]|"
        r"\[(?:ERROR|FATAL|error)\]:?|(?:E:|FAIL(?:ED|URE)?:)(?= ))(?P<message> .*|$)",
        holds=("rror", "ERROR", "atal", "FATAL", "anic", "xception"),
        starts="E: FAIL: FAILED: FAILURE: CRITICAL: abort:",
    ),
    Rule(
        "located message",
        "diagnostic",
        rf"{FILE}(?<=[A-Za-z]):(?P<line>\d+:\d+): "
        r"(?!\[?(?i:warn|note|info|hint|help|remark|style)|\s)"
        r"(?:\[error\] )?(?P<message>.+)",
        starts=":",
    ),
    Rule(
        "interpreter's complaint",
        "complaint",
        rf"[a-z/.][\w./+-]*+: {PLACE}: +(?P<message>.+)",
        starts=":",
    ),
    Rule(
        "complaint about a line",
        "complaint",
        rf"\s*\"?{FILE}\"?,? line (?P<line>\d+)(?:, col\w* \d+)?: (?P<message>.+)",
        holds=(" line ",),
    ),
    Rule(
        "program's complaint",
        "complaint",
        rf"(?:{PLACE}|(?P<subject>[a-z/.][\w./+-]*+)(?: \(\w+\))?): (?P<message>.+)",
        starts=":",
        holds=("): ",),
    ),
    Rule(
        "log record",
        "logged",
        r"(?:(?:[\[\d]|.{0,24}\d\d:\d\d).{0,70}?[ \[]|)"
        r"(?:ERROR|FATAL|CRITICAL|SEVERE|(?<=\[)error(?=\]))\b[\]:| -]*+(?P<message>.+)",
        holds=("ERROR", "FATAL", "CRITICAL", "[error]"),
        starts="SEVERE:",
    ),
    Rule(
        "structured log record",
        "logged",
        r"(?=.*?\b(?:level|severity)\W{1,4}(?i:error|fatal))"
        rf"(?=.*?\b(?:msg|message){_FIELD.format('message')})"
        rf"(?:.*?\berr(?:or)?{_FIELD.format('subject')})?",
        holds=("level=", 'level":', 'severity":'),
    ),
)
