"""Java and Kotlin: their compilers, JUnit, Maven and Gradle."""

from unstuck.recognize.errors.rules import PLACE, Rewrite, Rule, Toolchain

JAVA = Toolchain(
    "java",
    ("java",),
    rules=(
        Rule(
            "javac",
            "diagnostic",
            rf"\s*(?:\[ERROR\] |\[javac\] )?{PLACE}(?<=[\d\]])(?:: error:|(?<=\])) (?P<message>.+)",
            holds=(".java:",),
            detail=r"(?:\[\w+\])?\s+((?:[Ss]ymbol|符号|シンボル) *:.*)",
            block=r"(?:\[\w+\])? {2,3}[^\W\d]+ *:",
        ),
        Rule(
            "surefire section",
            "failed_test",
            r"(?:\[ERROR\] )?(?!Tests run)(?P<test>\S+)(?: --)? +Time elapsed: .*<<< ",
            holds=("<<< ",),
        ),
        Rule(
            "surefire list",
            "listed_test",
            r"\[ERROR\] {3}(?P<test>\w+\.\w+)\S* (?:» )?(?P<message>.*)",
            starts="[",
        ),
        Rule("junit 4", "failed_test", r"\d+\) (?P<test>\w+(?:\[.*\])?\([\w.$]+\))$", starts=")"),
        Rule("junit 5", "failed_test", r" +JUnit \w+:(?P<test>\S.*)", starts="JUnit"),
        Rule("junit method", "failed_test", r"--- (?P<test>[\w.$]+::\w+)$", starts="-"),
        Rule("none failing", "passed", r"There (?:are|were) 0 failing test", starts="There"),
        Rule(
            "some failing",
            "failed",
            r"There (?:are|were) (?P<failed>\d{1,9}) failing",
            starts="There",
        ),
        Rule("gradle test", "failed_test", r"(?P<test>\S+ > .+) FAILED$", holds=(" FAILED",)),
        Rule(
            "maven notice",
            "noise",
            r"\[ERROR\](?: *$| (?:COMPILATION|Failures:|Errors:|Tests run|To see|Re-run|For more|"
            r"After corr|Please refer|See |-> |\[Help| +mvn|"
            r"Failed to execute goal .*(?:Compilation failure|test failures)))",
            starts="[",
        ),
        Rule(
            "maven goal",
            "labelled",
            r"\[ERROR\] Failed to execute goal (?:\S+ \(\S+\) )?on project \S+ (?P<message>.+)",
            starts="[",
            category="build",
        ),
        Rule(
            "gradle notice",
            "noise",
            r"\* What went wrong:\n.*\n> (?:There were failing|Compilation)",
            starts="*",
            block=".",
        ),
        Rule("gradle cause", "cause", r" {3,}> (?P<message>[A-Z][a-z]+ [a-z]+ .*)", starts=">"),
        Rule(
            "gradle",
            "labelled",
            r"\* What went wrong:",
            starts="*",
            below=".",
            detail=r"\s*> (.*)",
            block=r"> ",
            category="build",
        ),
    ),
    rewrites=(
        Rewrite(
            "module of a class", r" \([\w.$]+ (?:and [\w.$]+ are|is) in .*", "", (" of loader",)
        ),
        Rewrite("unnamed local", r"<local\d+>", "<local>", ("<local",)),
    ),
)

KOTLIN = Toolchain(
    "kotlin",
    ("kt", "kts"),
    rules=(
        Rule(
            "kotlinc",
            "diagnostic",
            r"e: (?P<file>\S+?\.kts?):? ?\(?(?P<line>\d+[:,] ?\d+)\)?:? (?P<message>.+)",
            starts="e:",
        ),
    ),
)
