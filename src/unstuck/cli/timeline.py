"""How the gate's decisions read in `log` and `replay`."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from rich.text import Text

from unstuck.advice.person import SHORT_FINGERPRINT
from unstuck.decisions import Decision
from unstuck.recognize.text import one_line
from unstuck.reports.words import describe, label_of
from unstuck.store.log import Entry

_ALIKE_SHOWN = 5
_STYLES = {
    "failed fix": "yellow",
    "notice": "yellow",
    "turned down": "yellow",
    "blocked": "bold red",
    "refused": "red",
    "escalated": "bold red",
    "fault": "bold red",
    "search": "cyan",
    "lifted": "green",
    "released": "green",
    "resolved": "green",
    "not counted": "dim",
    "advice": "yellow",
}


def timeline_lines(timeline: Iterable[tuple[str, Decision | Entry]]) -> Iterator[Text]:
    """Takes each decision with its time or step. Of many alike at once, only a few are shown."""
    for (when, kind, _), group in groupby(timeline, lambda at: (at[0], at[1].kind, at[1].reason)):
        alike = [decision for _, decision in group]
        for decision in alike[:_ALIKE_SHOWN]:
            yield _line(when, kind, decision.fingerprint, describe(decision))
        if len(alike) > _ALIKE_SHOWN:
            yield _line(when, kind, "", f"and {len(alike) - _ALIKE_SHOWN} more")


def _line(when: str, kind: str, fingerprint: str, text: str) -> Text:
    label = label_of(kind)
    return Text.assemble(
        (f"{when}  ", "dim"),
        (f"{label:<11}  ", _STYLES.get(label, "")),
        (f"{fingerprint[:SHORT_FINGERPRINT]:<{SHORT_FINGERPRINT}}  ", "dim"),
        one_line(text, 500),
    )
