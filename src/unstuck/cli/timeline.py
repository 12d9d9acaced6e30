"""How the gate's decisions read in `log` and `replay`."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from rich.text import Text

from unstuck.advice.person import SHORT_FINGERPRINT
from unstuck.decisions import Decision
from unstuck.recognize.text import one_line
from unstuck.store.log import Entry

_ALIKE_SHOWN = 5
_LABELS = {
    "lifted unverified": "lifted",
    "lifted without a search": "lifted",
    "still blocked": "message",
    "fix allowed": "message",
    "refused retry": "refused",
    "refused release": "refused",
    "edits rejected": "notice",
    "retry": "notice",
    "retry held": "notice",
    "search failed": "search",
}
_DETAILS = {
    "lifted": "after a search. {}",
    "lifted unverified": "UNVERIFIED: no search was seen. {}",
    "lifted without a search": "without a search, after a probe. {}",
    "refused retry": "an identical retry ({})",
    "refused release": "the agent tried to lift the gate itself",
    "edits rejected": "three edits rejected: {}",
    "retry": "an identical retry ({})",
    "retry held": "a third identical failure ({}); that call is held",
    "search failed": "(failed) {}",
    "escalated": "refused too often in a row; told to stop",
}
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
            yield _line(when, kind, decision.fingerprint, _describe(decision))
        if len(alike) > _ALIKE_SHOWN:
            yield _line(when, kind, "", f"and {len(alike) - _ALIKE_SHOWN} more")


def _describe(decision: Decision | Entry) -> str:
    if decision.kind in ("not counted", "advice", "reminder"):
        return ": ".join(filter(None, (decision.reason, decision.detail)))
    return _DETAILS.get(decision.kind, "{}").format(decision.detail)


def _line(when: str, kind: str, fingerprint: str, text: str) -> Text:
    label = _LABELS.get(kind, kind)
    return Text.assemble(
        (f"{when}  ", "dim"),
        (f"{label:<11}  ", _STYLES.get(label, "")),
        (f"{fingerprint[:SHORT_FINGERPRINT]:<{SHORT_FINGERPRINT}}  ", "dim"),
        one_line(text, 500),
    )
