"""A block between two marker lines, in a text that is otherwise someone else's.

People write between the markers too. A line there that is not one of `our_lines` is kept.
"""

import re
from collections.abc import Collection

from unstuck.setup import SetupError

BEGIN = "<!-- unstuck:begin -->"
END = "<!-- unstuck:end -->"
_MARKER = re.compile(rf"^({BEGIN}|{END})[ \t\r]*(?:\n|\Z)", re.MULTILINE)


def put_block(text: str, body: str, our_lines: Collection[str]) -> str:
    if span := find_block(text):
        theirs = _their_lines(text[slice(*span)], our_lines)
        return f"{text[: span[0]]}{BEGIN}\n{body}{theirs}{END}\n{text[span[1] :]}"
    block = f"{BEGIN}\n{body}{END}\n"
    if text and not text.endswith("\n"):
        text += "\n"
    return f"{text}\n{block}" if text else block


def remove_block(text: str, our_lines: Collection[str]) -> str:
    if not (span := find_block(text)):
        return text
    before = text[: span[0]]
    after = _their_lines(text[slice(*span)], our_lines) + text[span[1] :]
    # The blank line above the block came with it, unless it now parts two paragraphs.
    if before.endswith("\n\n") and after[:1] in ("", "\n"):
        before = before[:-1]
    return before + after


def find_block(text: str) -> tuple[int, int] | None:
    markers = list(_MARKER.finditer(text))
    if not markers:
        return None
    if [marker[1] for marker in markers] != [BEGIN, END]:
        line = text.count("\n", 0, markers[-1].start()) + 1
        raise SetupError(f"line {line}: there should be one {BEGIN} line, then one {END} line")
    return markers[0].start(), markers[1].end()


def _their_lines(block: str, our_lines: Collection[str]) -> str:
    """With the blank lines that follow a line of theirs."""
    kept: list[str] = []
    is_theirs = False
    for line in block.splitlines(keepends=True)[1:-1]:
        if line.strip():
            is_theirs = line.rstrip() not in our_lines
        if is_theirs:
            kept.append(line)
    return "".join(kept)
