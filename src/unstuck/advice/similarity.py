"""How alike the descriptions of two fixes are."""

import re

from unstuck.recognize.words import COMMON_WORDS, split_words

SIMILAR = 0.55
"""From this `similarity` up, a fix repeats an earlier one."""

_EXAMINED = 2000
_FILE_NAME = r"(?<![\w./-])[\w./-]*\w\.[a-z]{1,4}(?![\w.(/-])"


def similarity(a: str, b: str) -> float:
    """The Jaccard overlap of two texts' words, from 0 to 1.

    Having touched the same file is no likeness, so a file that both name is left out.
    """
    a, b = a[:_EXAMINED], b[:_EXAMINED]
    files = set(re.findall(_FILE_NAME, a)) & set(re.findall(_FILE_NAME, b))
    first, second = _words(a, files), _words(b, files)
    if not (first and second):
        return float(a == b != "")
    return len(first & second) / len(first | second)


def _words(text: str, left_out: set[str]) -> set[str]:
    text = re.sub(_FILE_NAME, lambda name: "" if name[0] in left_out else name[0], text)
    # Most Chinese and Japanese words are two characters long.
    return {word.casefold() for word in split_words(text, span=2)} - COMMON_WORDS
