"""What the gate did, counted from the log."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from datetime import date, timedelta
from typing import Any, Literal, NamedTuple, get_args

from unstuck.guard.overview import timestamp
from unstuck.reports.blocks import ENDINGS, NEXT_FIXES, WITHOUT_A_NEXT_FIX, Block, Ending, NextFix
from unstuck.reports.loops import ADVICE, REFUSALS, Loop, find_loops
from unstuck.store.log import Entry

Action = Literal["blocks", "warnings", "advice", "refusals"]
"""A warning is a block that warn mode didn't enforce."""
Tally = Counter[Action]

ACTIONS: tuple[Action, ...] = get_args(Action)
_UNKNOWN = "unknown"


def monday_of(day: date) -> date:
    return day - timedelta(days=day.weekday())


_GROUPINGS: dict[str, Callable[[Entry], str]] = {
    "rule": lambda entry: entry.rule,
    "project": lambda entry: entry.project,
    "client": lambda entry: entry.client,
}


class Activity(NamedTuple):
    project: str | None
    """None for every project."""
    since: float
    until: float
    errors_seen: int
    total: Tally
    by_day: dict[date, Tally]
    groups: dict[str, dict[str, Tally]]
    """By `week`, `rule`, `project` and `client`; then by the name of one."""
    blocks: list[Block]
    """The enforced ones, oldest first."""
    wrong_blocks: list[Block]
    """Warnings too, since warn mode is where people try the gate out."""
    loops: list[Loop]

    @property
    def days(self) -> int:
        return round((self.until - self.since) / timedelta(days=1).total_seconds())

    @property
    def endings(self) -> dict[Ending, Counter[NextFix | None]]:
        """For each way in which a block can end, what came of the next fix."""
        endings: dict[Ending, Counter[NextFix | None]] = {each: Counter() for each in ENDINGS}
        for block in self.blocks:
            endings[block.ending][block.next_fix] += 1
        return endings


def count_activity(
    log: list[Entry],
    project: str | None,
    since: float,
    now: float,
    lifetime: Callable[[str], float],
) -> Activity:
    """Give it the whole log: a block may have begun before `since`, and is then not counted."""
    loops = find_loops(log, now, lifetime)
    blocks = [block for loop in loops for block in loop.blocks if block.began.at >= since]
    blocks.sort(key=lambda block: block.began.id)
    recent = [entry for entry in log if entry.at >= since]
    total: Tally = Counter()
    by_day: dict[date, Tally] = defaultdict(Counter)
    groups: dict[str, dict[str, Tally]] = {by: defaultdict(Counter) for by in _GROUPINGS}
    for action, entry in _actions(blocks, recent):
        total[action] += 1
        by_day[date.fromtimestamp(entry.at)][action] += 1
        for by, name_of in _GROUPINGS.items():
            groups[by][name_of(entry) or _UNKNOWN][action] += 1
    weeks: dict[str, Tally] = defaultdict(Counter)
    for day in sorted(by_day):
        weeks[monday_of(day).isoformat()] += by_day[day]
    return Activity(
        *(project, since, now),
        errors_seen=sum(entry.kind == "failure" for entry in recent),
        total=total,
        by_day=by_day,
        groups={"week": weeks, **{by: _busiest_first(group) for by, group in groups.items()}},
        blocks=[block for block in blocks if block.enforced],
        wrong_blocks=[block for block in blocks if block.marked_wrong],
        loops=[loop for loop in loops if loop.entries[-1].at >= since],
    )


def activity_fields(activity: Activity) -> dict[str, Any]:
    def counts(tally: Tally) -> dict[str, int]:
        return {action: tally[action] for action in ACTIONS}

    return {
        "project": activity.project,
        "since": timestamp(activity.since),
        "until": timestamp(activity.until),
        "errors_seen": activity.errors_seen,
        "total": {**counts(activity.total), "marked_wrong": len(activity.wrong_blocks)},
        **{
            f"by_{by}": {name: counts(tally) for name, tally in group.items()}
            for by, group in activity.groups.items()
        },
        "endings": {ending: fixes.total() for ending, fixes in activity.endings.items()},
        "next_fix": {
            ending: {outcome: fixes[outcome] for outcome in NEXT_FIXES}
            for ending, fixes in activity.endings.items()
            if ending not in WITHOUT_A_NEXT_FIX
        },
        "blocks": [_block_fields(block) for block in activity.blocks],
    }


def _block_fields(block: Block) -> dict[str, Any]:
    began = block.began
    return {
        "began": timestamp(began.at),
        "ended": None if block.ended_at is None else timestamp(block.ended_at),
        "project": began.project,
        "conversation": began.conversation_id,
        "client": began.client or None,
        "rule": began.rule or None,
        "error": began.detail,
        "fingerprints": block.fingerprints,
        "ending": block.ending,
        "next_fix": block.next_fix,
        "marked_wrong": block.marked_wrong,
    }


def _actions(blocks: Iterable[Block], entries: Iterable[Entry]) -> Iterator[tuple[Action, Entry]]:
    for block in blocks:
        yield "blocks" if block.enforced else "warnings", block.began
    for entry in entries:
        if entry.kind in ADVICE:
            yield "advice", entry
        elif entry.kind in REFUSALS:
            yield "refusals", entry


def _busiest_first(group: dict[str, Tally]) -> dict[str, Tally]:
    return dict(sorted(group.items(), key=lambda item: [-item[1][each] for each in ACTIONS]))
