"""Knowing an error again when its stored fingerprint was made by another version's rules."""

import re
from functools import lru_cache

FINGERPRINT_VERSION = 2
"""Raise it in any release whose rules give an error another fingerprint than before."""
_WRAP_WIDTH = 40


def is_same_message(stored: str, seen: str) -> bool:
    """Whether today's rules read two error lines as one error."""
    fewer, more = sorted((_words(stored), _words(seen)), key=len)
    # A bare `AssertionError` could be any. The words also spare most pairs the cost of a reading.
    if len(fewer) < 2 or not fewer <= more:
        return False
    if _is_start_of(stored, seen) or _is_start_of(seen, stored):
        return True
    return stored == seen or _fingerprint_today(stored) == _fingerprint_today(seen)


def _is_start_of(part: str, whole: str) -> bool:
    """A sentence that was wrapped, of which one version read the first line alone."""
    breaks_off = len(part) >= _WRAP_WIDTH and (part[-1].isalpha() or part[-1] in ",:")
    return breaks_off and whole.startswith(f"{part} ") and whole[len(part) + 1 :][:1].isalpha()


@lru_cache(maxsize=1024)
def _words(message: str) -> frozenset[str]:
    """Without folders, and without the last word of a line that was cut short."""
    text = re.sub(r"[^\s'\"(]*[/\\]|\S*…$", "", message)
    return frozenset(re.findall(r"[^\W\d]{2,}", text))


@lru_cache(maxsize=1024)
def _fingerprint_today(message: str) -> str:
    from unstuck.recognize.errors import read_signature  # slow to import, and seldom needed

    return read_signature(message).fingerprint
