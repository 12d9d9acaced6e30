"""What is kept of an edit: enough to tell its echo in an output from a change in the failure."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from unstuck.recognize.comparison.tokens import Digests, digests_of, members, source_tokens
from unstuck.recognize.comparison.words import first_word
from unstuck.recognize.errors.rules import Pattern
from unstuck.recognize.statements import is_debug_output, may_hold_debug

_LINES_KEPT = 12
"""Of each side of an edit."""
_LINES_COMPARED = 300
_LONGEST_PRINT = 400
_LITERAL = Pattern(r"""["'`]([^"'`{$%\\]+)""")


class Edited(NamedTuple):
    """The lines that were changed, each as its tokens."""

    removed: tuple[Digests, ...] = ()
    added: tuple[Digests, ...] = ()
    labels: Digests = ""
    """The first word of each text that the added or removed lines print."""


def read_edit(removed: str, added: str) -> Edited:
    old, new = _lines(removed), _lines(added)
    gone = [line for line in old if line not in new]
    come = [line for line in new if line not in old]
    printing = (line[:_LONGEST_PRINT] for line in come + gone if may_hold_debug(line))
    prints = filter(is_debug_output, islice(printing, _LINES_KEPT))
    labels = (first_word(text[1]) for text in map(_LITERAL.regex.search, prints) if text)
    return Edited(
        tuple(map(source_tokens, gone[:_LINES_KEPT])),
        tuple(map(source_tokens, come[:_LINES_KEPT])),
        " ".join(filter(None, labels)),
    )


def joined(edits: Sequence[Edited]) -> Edited:
    return Edited(
        tuple(line for edit in edits for line in edit.removed),
        tuple(line for edit in edits for line in edit.added),
        " ".join(edit.labels for edit in edits),
    )


def line_digests(text: str) -> Digests | None:
    """None for a text that is too long to follow line by line."""
    lines = _lines(text)
    return digests_of(lines, _LINES_COMPARED) if len(lines) <= _LINES_COMPARED else None


def only_deletes(before: Digests | None, after: Digests | None) -> bool:
    """Takes the `line_digests` of a text before and after an edit."""
    return before is not None and after is not None and members(after) < members(before)


def _lines(text: str) -> dict[str, None]:
    return dict.fromkeys(filter(None, map(str.strip, text.splitlines())))
