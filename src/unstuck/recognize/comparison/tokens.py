"""Text as digests so short that they give nothing away, yet tell a few hundred words apart."""

from collections.abc import Iterable
from zlib import crc32

from unstuck.recognize.errors.rules import Pattern

_SOURCE_READ = 400
_SOURCE_TOKENS = 40
_SOURCE_TOKEN = Pattern(r"\w+")

Digests = str
"""Digests of five hex digits, joined by spaces."""


def short_digest(text: str) -> str:
    return f"{crc32(text.encode(errors='surrogatepass')) & 0xFFFFF:05x}"


def digests_of(texts: Iterable[str], limit: int) -> Digests:
    """Of the first `limit` different texts, in their order."""
    return " ".join(map(short_digest, list(dict.fromkeys(texts))[:limit]))


def members(*lists: Digests) -> set[str]:
    return set(" ".join(lists).split())


def source_tokens(line: str) -> Digests:
    words = _SOURCE_TOKEN.regex.findall(line[:_SOURCE_READ].lower())
    return digests_of((word.removesuffix("s") for word in words), _SOURCE_TOKENS)
