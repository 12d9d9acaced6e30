"""Which of the names that exist are nearest to one that doesn't."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher

ALIKE = 0.8
"""From this `likeness` up, two names are spellings of one idea."""
_NEAR = 0.55
_OFFERED = 5
_FEW = 15
_START = 4
_LONGEST_NAME = 60


def nearest(missing: str, names: Iterable[str]) -> tuple[str, ...]:
    """A new name may look nothing like the old one, so when there are few, all are given."""
    public = [
        name
        for name in dict.fromkeys(names)
        if len(name) <= _LONGEST_NAME and (not name.startswith("_") or missing.startswith("_"))
    ]
    if len(public) <= _FEW:
        return tuple(sorted(public, key=lambda name: -likeness(missing, name)))
    # Most names share next to nothing with it, which is quicker to see than how alike they are.
    pairs = _pairs(missing)
    scores = {name: likeness(missing, name) for name in public if pairs & _pairs(name)}
    ranked = sorted(scores, key=lambda name: -scores[name])[:_OFFERED]
    return tuple(name for name in ranked if scores[name] >= _NEAR)


def likeness(one: str, other: str) -> float:
    """From 0 to 1, by spelling, and by words in any order: `assertIsEqual` and `equal_assert`."""
    first, second = _words(one), _words(other)
    spelling = SequenceMatcher(None, "".join(first), "".join(second)).ratio()
    shared = sum(any(_same_stem(word, each) for each in second) for word in first)
    if not shared and len(one) > _START and one[:_START].lower() == other[:_START].lower():
        return max(spelling, _NEAR)  # `textsize` and `textbbox`
    if not shared:
        return spelling if spelling >= ALIKE else spelling * 0.85
    return max(spelling, 0.45 + 0.25 * shared / max(len(first), len(second)) + 0.3 * spelling)


def _same_stem(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    return short == long or (len(short) >= 3 and long.startswith(short))


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", name)]


def _pairs(name: str) -> set[str]:
    name = name.lower()
    return {name[at : at + 2] for at in range(max(len(name) - 1, 1))}
