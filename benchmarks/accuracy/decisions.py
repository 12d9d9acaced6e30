"""Whether the gate counts a fix: for each pair of labelled outputs, run, edit and run again.

Run `python -m benchmarks.accuracy.decisions [FILE...]` to print the figures and the mistakes.
"""

import json
import sys
from collections import defaultdict
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from benchmarks.accuracy.errors import DATA, Share
from unstuck.calls import Call, Outcome
from unstuck.gate.rules import Rules
from unstuck.replay.player import play
from unstuck.replay.runs import Exchange, Run

# Each pair is a whole replay, so the three largest files are scored only when they are named.
FILES = [f for f in sorted(DATA.glob("*.jsonl")) if f.stem not in ("listed", "unlisted", "varied")]

# The labels don't say what was edited, so the gate has to decide by the outputs alone.
_EDIT = Exchange(
    Call("edit", "edit", {"path": "src/main.c", "old_string": "a = 1", "new_string": "a = 2"}),
    Outcome("Edited."),
)


class Decisions(NamedTuple):
    failed_fixes_counted: Share
    """Of the pairs that show one problem."""
    good_fixes_counted: Share
    """Of the pairs that show two problems of one family."""
    mistakes: list[str]


def is_counted(before: dict, after: dict) -> bool:
    playback = play(Run("pair", [_ran(before), _EDIT, _ran(after)]), Rules())
    return playback.first("failed fix") is not None


def measure(path: Path) -> Decisions:
    families = defaultdict(list)
    for row in map(json.loads, path.read_bytes().splitlines()):
        if row["problem"]:
            families[row["family"]].append(row)
    pairs = {True: 0, False: 0}
    counts = {True: 0, False: 0}
    mistakes = []
    for rows in families.values():
        for before, after in combinations(rows, 2):
            same = before["problem"] == after["problem"]
            counted = is_counted(before, after)
            pairs[same] += 1
            counts[same] += counted
            if counted != same:
                mistakes.append(f"{'missed' if same else 'counted'} {before['id']} {after['id']}")
    return Decisions(Share(counts[True], pairs[True]), Share(counts[False], pairs[False]), mistakes)


def show(name: str, decisions: Decisions) -> None:
    print(name)
    print(f"  failed fixes counted  {decisions.failed_fixes_counted}")
    print(f"  good fixes counted    {decisions.good_fixes_counted}")
    for mistake in [] if "held_out" in name else decisions.mistakes:
        print(f"    {mistake}")


def _ran(row: dict) -> Exchange:
    call = Call("shell", "shell", {"command": row["command"]})
    return Exchange(call, Outcome(row["output"], row["exit_code"]))


if __name__ == "__main__":
    for file in map(Path, sys.argv[1:] or FILES):
        show(file.stem, measure(file))
