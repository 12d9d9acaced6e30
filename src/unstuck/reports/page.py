"""A report as one HTML file. It loads nothing and runs no script."""

import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from datetime import date, timedelta
from itertools import groupby
from typing import Any, NamedTuple

import jinja2

from unstuck.observe.statements import storable
from unstuck.reports import words
from unstuck.reports.activity import Activity, Tally, monday_of
from unstuck.reports.blocks import ENDINGS, NEXT_FIXES
from unstuck.reports.history import History
from unstuck.reports.loops import Loop
from unstuck.store.log import Entry

_LOOPS_SHOWN = 60
_MOMENTS_AT_EACH_END = 30
_ERRORS_SHOWN = 15
_MOST_BARS = 45


class Period(NamedTuple):
    name: str
    days: int
    """At least."""
    start_of: Callable[[date], date]


_PERIODS = (
    Period("day", 1, lambda day: day),
    Period("week", 7, monday_of),
    Period("month", 28, lambda day: day.replace(day=1)),
)


class Chart(NamedTuple):
    period: str
    bars: dict[date, Tally]
    highest: int


class Moment(NamedTuple):
    """A decision, or several alike in a row."""

    entry: Entry
    times: int


def activity_page(activity: Activity) -> str:
    first, last = date.fromtimestamp(activity.since), date.fromtimestamp(activity.until)
    loops = sorted(activity.loops, key=lambda loop: (bool(loop.blocks), loop.turning_point.id))
    return _render(
        "activity.html",
        activity=activity,
        chart=_chart(activity.by_day, first, last),
        loops=loops[::-1][:_LOOPS_SHOWN],
    )


def history_page(history: History) -> str:
    days = history.by_day
    return _render(
        "history.html",
        history=history,
        chart=_chart(days, min(days), max(days)) if days else None,
        recurring=history.recurring_errors(_ERRORS_SHOWN),
    )


def _chart(by_day: Mapping[date, Tally], first: date, last: date) -> Chart:
    span = (last - first).days + 1
    period = next((each for each in _PERIODS if span <= each.days * _MOST_BARS), _PERIODS[-1])
    bars: dict[date, Tally] = {}
    for days_back in reversed(range(min(span, period.days * _MOST_BARS))):
        day = last - timedelta(days=days_back)
        bars.setdefault(period.start_of(day), Counter()).update(by_day.get(day, ()))
    highest = max(bar["blocks"] + bar["warnings"] + bar["advice"] for bar in bars.values())
    return Chart(period.name, bars, max(highest, 1))


def _moments(loop: Loop) -> Sequence[Moment | int]:
    """A number stands for that many moments left out of the middle."""
    alike = groupby(loop.entries, lambda entry: (entry.kind, entry.reason, entry.detail))
    moments = [Moment(first, 1 + len(rest)) for first, *rest in (group for _, group in alike)]
    left_out = len(moments) - 2 * _MOMENTS_AT_EACH_END
    if left_out > 0:
        return [*moments[:_MOMENTS_AT_EACH_END], left_out, *moments[-_MOMENTS_AT_EACH_END:]]
    return moments


def _render(template: str, **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["foreign"] = lambda text: storable(text, 500)
    environment.filters["clock"] = lambda at: time.strftime("%H:%M", time.localtime(at))
    environment.globals |= {
        "words": words,
        "moments": _moments,
        "ENDINGS": ENDINGS,
        "NEXT_FIXES": NEXT_FIXES,
    }
    return environment.get_template(template).render(values)
