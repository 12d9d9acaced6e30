"""PowerShell's error blocks, in any human language. Both layouts wrap the message."""

from itertools import takewhile

from unstuck.recognize.errors.rules import Pattern, Rule, Toolchain

_BLOCK_LINES = 12
_POSITION = Pattern(r"\S.*:\d+ \S+ ?: ?\d+$")
_MESSAGE = Pattern(r" +\| (?![ ~]+$)(.*)")


def _message_above(lines: list[str], index: int) -> str:
    """Windows PowerShell: the message is below the underlined source, or above its position."""
    above = lines[max(0, index - _BLOCK_LINES) : index][::-1]
    message = list(takewhile(_is_message, above))
    if not message:
        position = next((n for n, line in enumerate(above) if _POSITION.regex.match(line)), -1)
        message = list(takewhile(_is_message, above[position + 1 :]))
        # What the script printed may stand directly above. The message starts `Get-Item : `.
        first = next((n for n, line in enumerate(message) if " : " in line), 0)
        del message[first + 1 :]
    return " ".join(map(str.strip, reversed(message)))


def _is_message(line: str) -> bool:
    return bool(line) and not line.lstrip().startswith("+ ") and not _POSITION.regex.match(line)


def _message_below(lines: list[str], index: int) -> str:
    """PowerShell 7: the message stands in the margin, below the underlined source."""
    block = takewhile(lambda line: "|" in line, lines[index + 1 : index + _BLOCK_LINES])
    return " ".join(match[1].strip() for match in map(_MESSAGE.regex.match, block) if match)


POWERSHELL = Toolchain(
    "powershell",
    ("ps1", "psm1"),
    rules=(
        Rule(
            "powershell",
            "crash",
            r"(?P<subject>\S+):(?: (?P<file>.+):(?P<line>\d+))?\n\w+ \|\n",
            starts=":",
            reader=_message_below,
            block=r"[\w ]+\|",
        ),
        # It dresses up as an error whatever another program writes to stderr.
        Rule(
            "another program's stderr",
            "noise",
            r" +\+ CategoryInfo.*:String\) \[\], Remote",
            starts="+",
        ),
        Rule(
            "windows powershell",
            "crash",
            r" +\+ CategoryInfo +:",
            starts="+",
            reader=_message_above,
        ),
        Rule("error's id", "noise", r" +\+ FullyQualifiedErrorId", starts="+"),
        Rule(
            "cmdlet",
            "labelled",
            r"(?P<subject>(?:Get|Set|New|Remove|Copy|Move|Invoke|Import|Start|Stop|Write|Convert"
            r"\w*|Test|Join|Select|Resolve|Add)-[A-Z]\w+): (?P<message>\S+ \S+ .+)",
            starts=":",
        ),
    ),
)
